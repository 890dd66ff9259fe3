#include <QTest>
#include <future>

#include "model/base/text/text.h"
#include "model/reading/remote/settings.h"
#include "tests/support/remote_model.h"

namespace loupe::test {

class ServersTest : public QObject {
  Q_OBJECT

  static constexpr const char* kSilence = "it sent nothing for";
  static constexpr double kLast = 512 * 512 - 1;

  static ModelPtr openCounting(const FakeHub& hub) {
    hub.files.write("model.safetensors", countingFile());
    return openModel(FakeHub::kAddress);
  }

  static bool sawToken(const LoopbackServer& server) {
    return std::ranges::any_of(server.requests(),
                               [](const HttpRequest& each) { return !each.header("authorization").empty(); });
  }

  /// What can go wrong with one reply, and what is said if it goes wrong every time.
  static std::vector<std::pair<std::function<void(HttpReply&)>, const char*>> passingFaults() {
    return {
        {[](HttpReply& reply) { reply = {429, {{"Retry-After", "2"}}}; },
         "too many requests; it was tried 6 times"},
        {[](HttpReply& reply) { reply = {429, {{"RateLimit", R"("api";r=0;t=3)"}}}; }, "too many requests"},
        {[](HttpReply& reply) { reply = {500}; }, "status 500"},
        {[](HttpReply& reply) { reply = {503, {}, "<html>busy</html>"}; }, "status 503"},
        {[](HttpReply& reply) { reply.sent = 1; }, "the connection was lost midway"},
        {[](HttpReply& reply) { reply.body.pop_back(); }, "it sent less than it said"},
        {[](HttpReply& reply) {
           reply.sent = 1;
           reply.stalls = true;
         },
         kSilence}};
  }

private slots:
  void aPassingFaultIsTriedAgain() {
    for (const auto& [spoil, cause] : passingFaults()) {
      FakeHub hub;
      const ModelPtr model = openCounting(hub);
      // Long enough for the sound reply on a busy machine.
      if (cause == kSilence) qputenv("HF_HUB_DOWNLOAD_TIMEOUT", "2");
      const size_t before = hub.storage.requests().size();
      hub.meddleWithStorage([spoil, faults = 0](const HttpRequest& /*request*/, HttpReply& reply) mutable {
        if (++faults <= 2) spoil(reply);
      });
      QCOMPARE(lastValueOf(*model), kLast);
      QVERIFY2(hub.storage.requests().size() >= before + 3, cause);
    }
  }

  void aLastingFaultIsNamedAndLeavesNothingBehind() {
    auto faults = passingFaults();
    faults.insert(
        faults.end(),
        {{[](HttpReply& reply) { reply = {429, {{"Retry-After", "3600"}}}; },
          "it asks to wait 3,600 seconds"},
         {[](HttpReply& reply) { reply.body += "more"; }, "another part of the file"},
         {[](HttpReply& reply) { reply.body.resize(9 << 20); }, "another part of the file"},
         {[](HttpReply& reply) { reply.headers["Content-Range"].replace(6, 1, "0"); },
          "it sent less than it said"},
         {[](HttpReply& reply) { reply.headers.erase("Content-Range"); }, "does not say which part"},
         {[](HttpReply& reply) { reply.headers["Content-Encoding"] = "gzip"; }, "compressed"},
         {[](HttpReply& reply) { reply.headers["ETag"] = "other"; }, "changed on its server"},
         {[](HttpReply& reply) { reply.headers["Content-Range"] += "0"; }, "changed on its server"},
         {[](HttpReply& reply) { reply = {200, {}, "<html>Sign in</html>"}; }, "changed on its server"},
         {[](HttpReply& reply) { reply = {403}; }, "does not allow access"}});
    for (const auto& [spoil, cause] : faults) {
      FakeHub hub;
      const ModelPtr model = openCounting(hub);
      readExactly(*openTensor(model->stored()->tensors.front()), {{200, 1}, {0, 1}});
      if (cause == kSilence) qputenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.1");
      hub.meddleWithStorage([spoil](const HttpRequest& /*request*/, HttpReply& reply) { spoil(reply); });
      QVERIFY_HAS(failureOf([&] { lastValueOf(*model); }), cause);
      hub.meddleWithStorage({});
      qunsetenv("HF_HUB_DOWNLOAD_TIMEOUT");
      QCOMPARE(lastValueOf(*model), kLast);
    }
  }

  void aServerThatIgnoresRangeServesOnlySmallFiles() {
    FakeHub hub;
    hub.meddleWithStorage([&](const HttpRequest& request, HttpReply& reply) {
      reply = replyWithFile(hub.files.path(request.target.substr(request.target.rfind('/') + 1)), {});
    });
    QCOMPARE(lastValueOf(*openCounting(hub)), kLast);
    writeHollowFile(hub.files, "large.safetensors", 512);
    QVERIFY_HAS(failureOf([&] { openModel(hub.storage.url("/plain/large.safetensors")); }),
                "does not send parts of a file");
  }

  void aFileThatChangesMidwayGivesNoValueOfTheNewOne() {
    FakeHub hub;
    const ModelPtr ofHub = openCounting(hub);
    const ModelPtr ofWeb = openModel(hub.storage.url("/plain/model.safetensors"));
    QTest::qSleep(20);
    hub.files.write("model.safetensors", countingFile(5));
    for (const ModelPtr& model : {ofHub, ofWeb})
      QVERIFY_HAS(failureOf([&] { lastValueOf(*model); }), "changed on its server");
    hub.restart();
    QCOMPARE(lastValueOf(*openModel(FakeHub::kAddress)), kLast + 5);
    QCOMPARE(lastValueOf(*openModel(hub.storage.url("/plain/model.safetensors"))), kLast + 5);
  }

  void aDateAloneDoesNotVouchForTheCache() {
    FakeHub hub;
    hub.meddleWithStorage([](const HttpRequest& /*request*/, HttpReply& reply) {
      reply.headers.erase("ETag");
      reply.headers["Last-Modified"] = "Thu, 01 Jan 1970 00:00:01 GMT";
    });
    std::string file = countingFile();
    hub.files.write("model.safetensors", file);
    QCOMPARE(lastValueOf(*openModel(hub.storage.url("/plain/model.safetensors"))), kLast);
    hub.files.write("model.safetensors", file.replace(file.size() - 4, 4, bytesOf(-1.0F)));
    hub.restart();
    QCOMPARE(lastValueOf(*openModel(hub.storage.url("/plain/model.safetensors"))), -1);
  }

  void aWebIndexLeadsToShardsOfAnyNameWithItsQuery() {
    FakeHub hub;
    hub.files.write("my model/a #1.safetensors", countingFile());
    hub.files.write(
        "my model/model.safetensors.index.json",
        fmt::format(R"({{"weight_map":{{"w":"{}","x":"locked.safetensors"}}}})", "a #1.safetensors"));
    hub.meddleWithStorage([](const HttpRequest& request, HttpReply& reply) {
      if (!request.target.ends_with("?key=a/b") || containsAny(request.target, "locked")) reply = {403};
    });
    const ModelPtr model = openModel(hub.storage.url("/plain/my model/model.safetensors.index.json?key=a/b"));
    QCOMPARE(lastValueOf(*model), kLast);
    QVERIFY_HAS(model->stored()->findings.at(0).message.c_str(), "does not allow access");
    QVERIFY(!containsAny(model->stored()->findings.at(0).message, "key="));
  }

  void anExpiredSignatureIsRenewedAtTheSameCommit() {
    FakeHub hub;
    const ModelPtr model = openCounting(hub);
    const std::string pinned = hub.commit();
    hub.push();
    hub.expireSignatures();
    QCOMPARE(lastValueOf(*model), kLast);
    QVERIFY(hub.storage.requests().back().target.starts_with("/signed-2/"));
    for (const HttpRequest& request : hub.hub.requests())
      QVERIFY2(request.method == "HEAD" || containsAny(request.target, pinned), request.target.c_str());
  }

  void cancelEndsAStallOrAWaitAtOnce() {
    for (const HttpReply& endless :
         {HttpReply{206, {}, "never", 0, true}, HttpReply{429, {{"Retry-After", "60"}}}}) {
      FakeHub hub;
      const ModelPtr model = openCounting(hub);
      // Neither would end before the test's own limit.
      qputenv("HF_HUB_DOWNLOAD_TIMEOUT", "100000");
      networkTuning().firstRetry = std::chrono::hours(1);
      hub.meddleWithStorage([&](const HttpRequest& /*request*/, HttpReply& reply) { reply = endless; });
      const size_t before = hub.storage.requests().size();
      std::stop_source stop;
      auto reading = std::async(std::launch::async, [&] { return lastValueOf(*model, stop.get_token()); });
      QTRY_VERIFY(hub.storage.requests().size() > before);
      QTest::qSleep(20);
      stop.request_stop();
      QVERIFY_THROWS_EXCEPTION(Cancelled, reading.get());
    }
  }

  void theTokenGoesToTheHubAlone() {
    FakeHub hub;
    qputenv("HF_TOKEN", "hf_secret");
    QCOMPARE(lastValueOf(*openCounting(hub)), kLast);
    QCOMPARE(lastValueOf(*openModel(hub.storage.url("/plain/model.safetensors"))), kLast);
    for (const HttpRequest& request : hub.hub.requests())
      QCOMPARE(request.header("authorization").c_str(), "Bearer hf_secret");
    QVERIFY(!sawToken(hub.storage));
  }

  void anotherHostGetsNoTokenAndCannotSendItBack() {
    FakeHub hub;
    qputenv("HF_TOKEN", "hf_secret");
    const LoopbackServer other([&](const HttpRequest& request) {
      if (request.target == "/page")
        return HttpReply{200, {{"Link", '<' + hub.hub.url("/steered") + ">; rel=next"}}, "[]"};
      return HttpReply{302, {{"Location", hub.hub.url("/steered")}}};
    });
    for (const bool byLink : {true, false}) {
      hub.meddleWithHub([&](const HttpRequest& request, HttpReply& reply) {
        if (request.target == "/steered") reply = {200, {}, "[]"};
        if (!request.target.starts_with("/api")) return;
        if (byLink)
          reply.headers["Link"] = '<' + other.url("/page") + R"(>; rel="next")";
        else
          reply = {307, {{"Location", other.url("/moved")}}};
      });
      hub.restart();
      failureOf([&] { openCounting(hub); });
    }
    QCOMPARE(other.requests().size(), 2U);
    QVERIFY(!sawToken(other));
    const std::vector<HttpRequest> requests = hub.hub.requests();
    QCOMPARE(std::ranges::count(requests, "/steered", &HttpRequest::target), 2);
    for (const HttpRequest& request : requests)
      QCOMPARE(request.header("authorization").empty(), request.target == "/steered");
  }

  void theTokenIsFoundAsHuggingFaceFindsIt() {
    const FakeHub hub;
    QCOMPARE(hubToken().c_str(), "");
    hub.home.write("hf/token", "\xEF\xBB\xBFhf_stored\r\n");
    QCOMPARE(hubToken().c_str(), "hf_stored");
    hub.home.write("hf/token", std::string("\xFF\xFEh\0f\0\r\0\n\0", 10));
    QCOMPARE(hubToken().c_str(), "hf");
    qputenv("HF_TOKEN_PATH", hub.home.write("elsewhere", "hf_named\n").c_str());
    QCOMPARE(hubToken().c_str(), "hf_named");
    qputenv("HUGGING_FACE_HUB_TOKEN", "hf_old");
    QCOMPARE(hubToken().c_str(), "hf_old");
    qputenv("HF_TOKEN", " hf_a\r\nb ");
    QCOMPARE(hubToken().c_str(), "hf_ab");
    qputenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "yes");
    QCOMPARE(hubToken().c_str(), "");
  }

  void refusalsAreToldApart() {
    struct Case {
      HttpReply reply;
      const char* token;
      const char* cause;
    };
    const std::vector<Case> cases{
        {{401, {{"X-Error-Code", "GatedRepo"}}},
         "",
         "is gated; ask for access on its page, and set HF_TOKEN"},
        {{403, {{"X-Error-Code", "GatedRepo"}}}, "hf_secret", "is gated, and your token has no access"},
        {{401}, "", "no such repository, or it is private; for a private one, set HF_TOKEN"},
        {{404, {{"X-Error-Code", "RepoNotFound"}}},
         "hf_secret",
         "or it is private and your token has no access"},
        {{401, {{"X-Error-Message", "Invalid credentials in Authorization header"}}},
         "hf_secret",
         "does not accept your token"},
        {{400, {{"X-Error-Message", "What is hf_secret?"}}},
         "hf_secret",
         "refuses the request (status 400)"}};
    for (const Case& each : cases) {
      FakeHub hub;
      qputenv("HF_TOKEN", each.token);
      hub.meddleWithHub([&](const HttpRequest& /*request*/, HttpReply& reply) { reply = each.reply; });
      const QString failure = failureOf([] { openModel(FakeHub::kAddress); });
      QVERIFY2(failure.contains(each.cause) && !failure.contains("hf_secret"), qPrintable(failure));
    }
    const FakeHub hub;
    QVERIFY_HAS(failureOf([] { openModel("hf://org/model@v9"); }), "no such revision");
    hub.files.write("model.safetensors", countingFile());
    QVERIFY_HAS(failureOf([] { openModel("hf://org/model/absent.gguf"); }), "no such file");
    QVERIFY_HAS(failureOf([&] { openModel(hub.storage.url("/plain/absent.gguf")); }),
                "does not have it (status 404)");
  }

  void aCertificateMustBeTrustedAndHttpsIsNotLeft() {
    SKIP_ON_WINDOWS("the server's certificate is made with OpenSSL, which is not built for Windows");
    FakeHub hub({}, true);
    QVERIFY_HAS(failureOf([&] { openCounting(hub); }), "its certificate is not trusted");
    QVERIFY(hub.hub.requests().empty());
    qputenv("SSL_CERT_FILE", hub.home.write("trusted.pem", hub.hub.certificate()).c_str());
    QVERIFY_HAS(failureOf([&] { openCounting(hub); }), "points from https to http");
    hub.meddleWithHub([&](const HttpRequest& request, HttpReply& reply) {
      if (request.target.starts_with("/api"))
        reply.headers["Link"] = '<' + hub.storage.url("/page") + ">; rel=next";
    });
    hub.restart();
    QVERIFY_HAS(failureOf([&] { openCounting(hub); }), "points from https to http");
    QVERIFY(hub.storage.requests().empty());
    hub.meddleWithHub([&](const HttpRequest& request, HttpReply& reply) {
      if (reply.status == 302) reply = replyWithFile(hub.files.path("model.safetensors"), request);
    });
    QCOMPARE(lastValueOf(*openModel(FakeHub::kAddress)), kLast);
  }

  void aRedirectStaysWithHttpAndEnds() {
    FakeHub hub;
    const std::string local = hub.files.write("model.safetensors", countingFile());
    for (const auto& [location, cause] :
         {std::pair{"file://" + local, "not http or https"}, {"/plain/again", "redirects in a circle"}}) {
      hub.meddleWithStorage([location](const HttpRequest& /*request*/, HttpReply& reply) {
        reply = {302, {{"Location", location}}};
      });
      QVERIFY_HAS(failureOf([&] { openModel(hub.storage.url("/plain/model.safetensors")); }), cause);
    }
  }

  void aListingCannotLeadOutOfTheCache() {
    for (const char* path :
         {"../../escape.gguf", "/tmp/escape.gguf", "a/../../escape.gguf", "a\\u0000.gguf"}) {
      FakeHub hub;
      hub.meddleWithHub([path](const HttpRequest& request, HttpReply& reply) {
        if (request.target.starts_with("/api"))
          reply.body = fmt::format(R"([{{"type":"file","size":9,"path":"{}"}}])", path);
      });
      QVERIFY_HAS(failureOf([] { openModel(FakeHub::kAddress); }), "no path within a repository");
      QVERIFY(!std::filesystem::exists(hub.home.path("cache")));
    }
    FakeHub hub;
    hub.home.write("hf/hub/models--org--model/blobs/present", "");
    const int64_t size = std::ssize(countingFile());
    hub.home.write("hf/private", countingFile(5));
    hub.meddleWithHub([size](const HttpRequest& request, HttpReply& reply) {
      if (request.target.starts_with("/api"))
        reply.body = fmt::format(
            R"([{{"type":"file","size":{},"path":"model.safetensors","oid":"../../../private"}}])", size);
    });
    QCOMPARE(lastValueOf(*openCounting(hub)), kLast);
  }

  void anAddressInsideAFileIsNotFollowed() {
    const FakeHub hub;
    const std::string local = hub.files.write("w.safetensors", countingFile());
    const std::string remote = hub.storage.url("/plain/w.safetensors");
    const auto indexOf = [](const std::string& shard) {
      return fmt::format(R"({{"weight_map":{{"w":"{}"}}}})", shard);
    };
    const auto isEmpty = [](const std::string& location) {
      bool hasTensors = false;
      failureOf([&] { hasTensors = !openModel(location)->stored()->tensors.empty(); });
      return !hasTensors;
    };
    hub.home.write("model.safetensors.index.json", indexOf(remote));
    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(hub.home.path());
    const bool isLocalEmpty = isEmpty("model.safetensors.index.json");
    std::filesystem::current_path(before);
    QVERIFY(isLocalEmpty && hub.storage.requests().empty());
    hub.files.write("sub/model.safetensors.index.json", indexOf(local));
    QVERIFY(isEmpty("hf://org/model/sub/model.safetensors.index.json"));
    QVERIFY(isEmpty(hub.storage.url("/plain/sub/model.safetensors.index.json")));
  }

  void proxyVariablesAreHeeded() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    const LoopbackServer proxy([&](const HttpRequest& request) {
      return replyWithFile(hub.files.path("model.safetensors"), request);
    });
    const std::string url = hub.storage.url("/plain/model.safetensors");
    for (const char* variable : {"http_proxy", "HTTP_PROXY", "ALL_PROXY"}) {
      qputenv(variable, proxy.url().c_str());
      const size_t before = proxy.requests().size();
      hub.restart();
      QCOMPARE(lastValueOf(*openModel(url)), kLast);
      QVERIFY(proxy.requests().size() > before && proxy.requests()[before].target == url);
      qunsetenv(variable);
    }
    QVERIFY(hub.storage.requests().empty());
    qputenv("HTTP_PROXY", proxy.url().c_str());
    qputenv("NO_PROXY", "127.0.0.1");
    hub.restart();
    QCOMPARE(lastValueOf(*openModel(url)), kLast);
    QVERIFY(!hub.storage.requests().empty());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ServersTest)
#include "servers_test.moc"
