#include "tests/support/fake_hub.h"

#include <QCryptographicHash>
#include <QDirIterator>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QUrlQuery>

#include "model/base/text/text.h"
#include "model/reading/remote/repositories.h"
#include "model/reading/remote/settings.h"

namespace loupe::test {
namespace {

bool isInLfs(const QString& path) {
  return !path.endsWith(".json");
}

QString hashOfFile(const QString& path) {
  // A larger one is a hole that no test reads.
  constexpr qint64 kMostHashedBytes = 64 << 20;
  const qint64 size = QFileInfo(path).size();
  const std::string bytes = size > kMostHashedBytes ? path.toStdString() : readFile(path.toStdString());
  if (isInLfs(path)) return QString::fromStdString(sha256Of(bytes));
  return QCryptographicHash::hash(QByteArray::fromStdString(fmt::format("blob {}{}{}", size, '\0', bytes)),
                                  QCryptographicHash::Sha1)
      .toHex();
}

}  // namespace

std::string sha256Of(const std::string& bytes) {
  return QCryptographicHash::hash(QByteArray::fromStdString(bytes), QCryptographicHash::Sha256)
      .toHex()
      .toStdString();
}

FakeHub::FakeHub(const std::string& folder, bool isSecure)
    : folder_(folder.empty() ? files.path() : folder),
      storage([this](const HttpRequest& request) { return answerAsStorage(request); }),
      hub([this](const HttpRequest& request) { return answerAsHub(request); }, isSecure) {
  for (const std::string_view name :
       split("HF_TOKEN HUGGING_FACE_HUB_TOKEN HF_TOKEN_PATH HF_HUB_DISABLE_IMPLICIT_TOKEN HF_HUB_OFFLINE "
             "TRANSFORMERS_OFFLINE HF_HUB_CACHE "
             "HUGGINGFACE_HUB_CACHE HF_HUB_DOWNLOAD_TIMEOUT http_proxy HTTP_PROXY https_proxy HTTPS_PROXY "
             "all_proxy ALL_PROXY no_proxy "
             "NO_PROXY SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE",
             ' '))
    qunsetenv(std::string(name).c_str());
  qputenv("HF_ENDPOINT", hub.url().c_str());
  qputenv("HF_HOME", home.path("hf").c_str());
  qputenv("XDG_CACHE_HOME", home.path("cache").c_str());
  networkTuning() = {.firstRetry = std::chrono::milliseconds(1)};
}

FakeHub::~FakeHub() {
  restart();
}

void FakeHub::restart() const {
  forgetAddress(kAddress);
  forgetAddress(storage.url("/"));
}

void FakeHub::meddleWithHub(Meddler meddler) {
  const std::scoped_lock lock(mutex_);
  hubMeddler_ = std::move(meddler);
}

void FakeHub::meddleWithStorage(Meddler meddler) {
  const std::scoped_lock lock(mutex_);
  storageMeddler_ = std::move(meddler);
}

void FakeHub::expireSignatures() {
  const std::scoped_lock lock(mutex_);
  ++signature_;
}

void FakeHub::push() {
  const std::scoped_lock lock(mutex_);
  ++commits_;
}

std::string FakeHub::commit() const {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{:040}", commits_);
}

HttpReply FakeHub::answerAsHub(const HttpRequest& request) {
  const std::scoped_lock lock(mutex_);
  const QUrl url(QString::fromStdString(request.target));
  const QString path = url.path();
  HttpReply reply{401, {{"X-Error-Code", "RepoNotFound"}}};
  if (path.startsWith("/api/models/org/model/tree/")) reply = listing(url);
  if (path.startsWith("/org/model/resolve/")) {
    const QString revision = path.section('/', 4, 4);
    reply = revision == "main" || revision.size() == 40
                ? resolve(path.section('/', 5), request)
                : HttpReply{404, {{"X-Error-Code", "RevisionNotFound"}}};
  }
  if (hubMeddler_) hubMeddler_(request, reply);
  return reply;
}

HttpReply FakeHub::listing(const QUrl& url) const {
  constexpr int kPageSize = 3;
  const QDir top(QString::fromStdString(folder_));
  QStringList paths;
  for (QDirIterator each(top.path(), QDir::Files | QDir::Hidden, QDirIterator::Subdirectories);
       each.hasNext();)
    paths << each.next();
  paths.sort();
  const int cursor = QUrlQuery(url).queryItemValue("cursor").toInt();
  QJsonArray items;
  for (const QString& path : paths.mid(cursor, kPageSize)) {
    QJsonObject item;
    item["type"] = "file";
    item["path"] = top.relativeFilePath(path);
    item["size"] = QFileInfo(path).size();
    if (isInLfs(path)) {
      QJsonObject lfs;
      lfs["oid"] = hashOfFile(path);
      item["lfs"] = lfs;
    } else {
      item["oid"] = hashOfFile(path);
    }
    items << item;
  }
  HttpReply reply{.body = QJsonDocument(items).toJson().toStdString()};
  if (cursor + kPageSize < paths.size())
    reply.headers["Link"] =
        fmt::format(R"(<{}?cursor={}>; rel="next")", hub.url(url.path().toStdString()), cursor + kPageSize);
  return reply;
}

HttpReply FakeHub::resolve(const QString& path, const HttpRequest& request) const {
  const QString file = QDir(QString::fromStdString(folder_)).filePath(path);
  HttpReply reply{404, {{"X-Error-Code", "EntryNotFound"}}};
  if (QFile::exists(file) && !isInLfs(path)) reply = replyWithFile(file.toStdString(), request);
  if (QFile::exists(file) && isInLfs(path)) {
    reply = {302,
             {{"Location", storage.url(fmt::format("/signed-{}/{}", signature_,
                                                   path.toUtf8().toPercentEncoding("/").toStdString()))},
              {"X-Linked-Etag", '"' + hashOfFile(file).toStdString() + '"'}}};
  }
  reply.headers["X-Repo-Commit"] = commit();
  return reply;
}

HttpReply FakeHub::answerAsStorage(const HttpRequest& request) {
  const std::scoped_lock lock(mutex_);
  const QString path = QUrl(QString::fromStdString(request.target)).path();
  const std::string door = path.section('/', 1, 1).toStdString();
  HttpReply reply{403};
  if (door == "plain" || door == fmt::format("signed-{}", signature_))
    reply = replyWithFile(folder_ + '/' + path.section('/', 2).toStdString(), request);
  if (storageMeddler_) storageMeddler_(request, reply);
  return reply;
}

}  // namespace loupe::test
