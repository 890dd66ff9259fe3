#include "model/reading/remote/transfer.h"

#include <curl/curl.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "model/base/io/system.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

using TransferClock = std::chrono::steady_clock;

std::atomic<int64_t> fetchedInAll = 0;

template <class Function>
Function* curlFunction(const char* name) {
  void* function = functionOfCurl(name);
  if (!function) throw NetworkFailure("an address needs libcurl, which is not installed");
  return reinterpret_cast<Function*>(function);
}

#define LOUPE_CURL(name) curlFunction<decltype(name)>(#name)

struct Curl {
  decltype(&curl_easy_init) newEasy = LOUPE_CURL(curl_easy_init);
  decltype(&curl_easy_cleanup) freeEasy = LOUPE_CURL(curl_easy_cleanup);
  decltype(&curl_easy_setopt) set = LOUPE_CURL(curl_easy_setopt);
  decltype(&curl_easy_getinfo) get = LOUPE_CURL(curl_easy_getinfo);
  decltype(&curl_easy_strerror) explain = LOUPE_CURL(curl_easy_strerror);
  decltype(&curl_slist_append) append = LOUPE_CURL(curl_slist_append);
  decltype(&curl_slist_free_all) freeList = LOUPE_CURL(curl_slist_free_all);
  decltype(&curl_multi_init) newMulti = LOUPE_CURL(curl_multi_init);
  decltype(&curl_multi_add_handle) add = LOUPE_CURL(curl_multi_add_handle);
  decltype(&curl_multi_remove_handle) remove = LOUPE_CURL(curl_multi_remove_handle);
  decltype(&curl_multi_perform) advance = LOUPE_CURL(curl_multi_perform);
  decltype(&curl_multi_poll) poll = LOUPE_CURL(curl_multi_poll);
  decltype(&curl_multi_wakeup) wake = LOUPE_CURL(curl_multi_wakeup);
  decltype(&curl_multi_info_read) outcome = LOUPE_CURL(curl_multi_info_read);
  CURLcode started = LOUPE_CURL(curl_global_init)(CURL_GLOBAL_DEFAULT);

  std::mutex mutex;
  /// Each keeps the connections that it has made.
  std::vector<CURLM*> idle;
};

Curl& curl() {
  // It is never destroyed, since a worker may still be using it when the program ends.
  static auto* const kLoaded = new Curl;
  return *kLoaded;
}

class Exchange {
public:
  explicit Exchange(const Transfer& transfer) : transfer_(transfer) {
    if (const std::scoped_lock lock(curl_.mutex); !curl_.idle.empty()) {
      multi_ = curl_.idle.back();
      curl_.idle.pop_back();
    }
    if (!multi_) multi_ = curl_.newMulti();
    if (!multi_ || !easy_) throw std::bad_alloc();
    configure();
    curl_.add(multi_, easy_);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  ~Exchange() {
    curl_.remove(multi_, easy_);
    curl_.freeEasy(easy_);
    curl_.freeList(headers_);
    const std::scoped_lock lock(curl_.mutex);
    curl_.idle.push_back(multi_);
  }

  Reply run(const std::stop_token& stop) {
    const std::stop_callback waking(stop, [this] { curl_.wake(multi_); });
    const auto patience = stallTime();
    for (int running = 1; curl_.advance(multi_, &running) == CURLM_OK && running > 0;) {
      if (stop.stop_requested()) throw Cancelled();
      if (TransferClock::now() - lastNews_ > patience) {
        reply_.breakdown =
            fmt::format("it sent nothing for {}", humanMilliseconds(static_cast<double>(patience.count())));
        return std::move(reply_);
      }
      curl_.poll(multi_, nullptr, 0, 100, nullptr);
    }
    int waiting = 0;
    const CURLMsg* message = curl_.outcome(multi_, &waiting);
    const CURLcode result = message ? message->data.result : CURLE_RECV_ERROR;
    if (result != CURLE_OK && !reply_.isOverlong) noteBreakdown(result);
    if (const char* url = nullptr;
        curl_.get(easy_, CURLINFO_REDIRECT_URL, &url) == CURLE_OK && url != nullptr)
      reply_.redirect = url;
    return std::move(reply_);
  }

private:
  void configure() {
    for (const std::string& header : transfer_.headers) headers_ = curl_.append(headers_, header.c_str());
    curl_.set(easy_, CURLOPT_URL, transfer_.url.c_str());
    curl_.set(easy_, CURLOPT_HTTPHEADER, headers_);
    curl_.set(easy_, CURLOPT_NOBODY, transfer_.wantsBody ? 0L : 1L);
    curl_.set(easy_, CURLOPT_USERAGENT, "tensorloupe");
    curl_.set(easy_, CURLOPT_NOSIGNAL, 1L);
    curl_.set(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    // Otherwise a cancel would wait for the lookup of a name.
    curl_.set(easy_, CURLOPT_QUICK_EXIT, 1L);
    curl_.set(easy_, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_.set(easy_, CURLOPT_HEADERFUNCTION, &Exchange::takeHeader);
    curl_.set(easy_, CURLOPT_HEADERDATA, this);
    curl_.set(easy_, CURLOPT_WRITEFUNCTION, &Exchange::takeBody);
    curl_.set(easy_, CURLOPT_WRITEDATA, this);
    // Python heeds these, and libcurl by itself does not.
    for (const char* variable : {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"})
      if (const auto bundle = environmentValue(variable)) curl_.set(easy_, CURLOPT_CAINFO, bundle->c_str());
    const auto proxy = environmentValue("HTTP_PROXY");
    if (proxy && lowerCase(transfer_.url).starts_with("http:") && !environmentValue("http_proxy"))
      curl_.set(easy_, CURLOPT_PROXY, proxy->c_str());
  }

  void noteBreakdown(CURLcode result) {
    reply_.breakdown = result == CURLE_PEER_FAILED_VERIFICATION ? "its certificate is not trusted"
                       : result == CURLE_PARTIAL_FILE           ? "the connection was lost midway"
                                                                : lowerCase(curl_.explain(result));
    constexpr std::array kLasting{
        CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE,    CURLE_URL_MALFORMAT,
        CURLE_COULDNT_RESOLVE_HOST,     CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_CONNECT};
    reply_.isPassing = std::ranges::count(kLasting, result) == 0;
  }

  static size_t takeHeader(const char* text, size_t /*one*/, size_t size, void* self) noexcept {
    constexpr size_t kMostHeaders = 1000;
    auto& exchange = *static_cast<Exchange*>(self);
    Reply& reply = exchange.reply_;
    exchange.lastNews_ = TransferClock::now();
    const std::string_view line(text, size);
    if (line.starts_with("HTTP/"))
      reply = {.status = parseNumber<int>(line.substr(line.find(' ') + 1, 3)).value_or(0)};
    else if (const size_t colon = line.find(':'); colon != std::string_view::npos)
      reply.headers.try_emplace(lowerCase(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
    return ++exchange.headerLines_ > kMostHeaders ? 0 : size;
  }

  static size_t takeBody(const char* bytes, size_t /*one*/, size_t size, void* self) noexcept {
    auto& exchange = *static_cast<Exchange*>(self);
    Reply& reply = exchange.reply_;
    exchange.lastNews_ = TransferClock::now();
    fetchedInAll += static_cast<int64_t>(size);
    // A server that ignores Range says so before it has sent much.
    const int64_t stated =
        reply.body.empty() ? parseNumber<int64_t>(reply.header("content-length")).value_or(0) : 0;
    reply.isOverlong = std::max<int64_t>(stated, std::ssize(reply.body) + static_cast<int64_t>(size)) >
                       exchange.transfer_.mostBytes;
    if (reply.isOverlong) return 0;
    if (stated > 0) reply.body.reserve(stated);
    reply.body.append(bytes, size);
    return size;
  }

  const Transfer& transfer_;
  Curl& curl_ = curl();
  CURL* easy_ = curl_.newEasy();
  CURLM* multi_ = nullptr;
  curl_slist* headers_ = nullptr;
  Reply reply_;
  size_t headerLines_ = 0;
  TransferClock::time_point lastNews_ = TransferClock::now();
};

}  // namespace

std::string Reply::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Reply perform(const Transfer& transfer, const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
  return Exchange(transfer).run(stop);
}

int64_t bytesFetched() {
  return fetchedInAll;
}

}  // namespace loupe
