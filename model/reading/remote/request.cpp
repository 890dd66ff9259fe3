#include "model/reading/remote/request.h"

#include <re2/re2.h>
#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "model/base/io/download_context.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/remote/address.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

constexpr int kMostRedirects = 10;
constexpr int kRetries = 5;
/// The Hub counts requests over five minutes.
constexpr int64_t kLongestWaitSeconds = 900;

/// The rest of a URL may be a signature, which is as good as a password.
std::string hostOf(std::string_view url) {
  const std::string origin = originOf(url);
  return printable(origin.substr(std::min(origin.find_last_of("/@") + 1, origin.size())), 100);
}

void pause(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

/// Tells the user each second how long is left.
void waitAsAsked(const std::string& server, std::chrono::milliseconds time, const std::stop_token& stop) {
  constexpr std::chrono::seconds kTick(1);
  const int64_t seconds = time / kTick;
  for (int64_t left = seconds; left > 0 && !stop.stop_requested(); --left) {
    DownloadContext::tellOfWait({server, seconds, left});
    pause(kTick, stop);
  }
  if (seconds > 0) DownloadContext::tellOfWait({server, seconds, 0});
  pause(time % kTick, stop);
}

Answer followRedirects(const WebRequest& request, const std::stop_token& stop) {
  const std::string hub = originOf(hubEndpoint());
  const std::string token = request.mayHaveToken ? hubToken() : "";
  Answer answer;
  answer.url = request.url;
  bool isAtHub = request.mayHaveToken;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    isAtHub = isAtHub && originOf(answer.url) == hub;
    Transfer transfer{answer.url, {"Accept-Encoding: identity"}, request.wantsBody, request.mostBytes};
    if (isAtHub && !token.empty()) transfer.headers.push_back("Authorization: Bearer " + token);
    if (const auto& range = request.range)
      transfer.headers.push_back(
          fmt::format("Range: bytes={}-{}", range->offset, range->offset + range->size - 1));
    static_cast<Reply&>(answer) = perform(transfer, stop);
    answer.hadToken = answer.hadToken || (isAtHub && !token.empty());
    if (isAtHub) answer.fromHub = answer.headers;
    if (answer.redirect.empty() || (!request.wantsBody && originOf(answer.redirect) != originOf(answer.url)))
      return answer;
    requireSafeStep(answer.url, answer.redirect);
    answer.url = answer.redirect;
  }
  throw NetworkFailure(fmt::format("{} redirects in a circle", hostOf(request.url)));
}

/// Empty unless it is worth trying again.
std::string passingFaultOf(const Answer& answer, const WebRequest& request) {
  if (!answer.breakdown.empty()) return answer.breakdown;
  if (answer.status == 429) return "it has had too many requests";
  if (answer.status == 408 || answer.status == 500 || (answer.status >= 502 && answer.status <= 504))
    return fmt::format("it answers with status {}", answer.status);
  static const re2::RE2 kRange(R"(bytes (\d+)-(\d+)/.*)");
  int64_t first = 0;
  int64_t last = 0;
  const bool isShort = answer.status == 206 && request.range && !answer.isOverlong &&
                       re2::RE2::FullMatch(answer.header("content-range"), kRange, &first, &last) &&
                       std::ssize(answer.body) <= last - first;
  return isShort ? "it sent less than it said" : "";
}

/// As the server asks for it.
std::optional<int64_t> secondsToWait(const Answer& answer) {
  static const re2::RE2 kNoneLeft(R"(r=0\s*;\s*t=(\d{1,9}))");
  if (int64_t seconds = 0; re2::RE2::PartialMatch(answer.header("ratelimit"), kNoneLeft, &seconds))
    return seconds + 1;
  return parseNumber<uint32_t>(answer.header("retry-after"));
}

}  // namespace

std::string Answer::hubHeader(std::string_view name) const {
  const auto found = fromHub.find(name);
  return found == fromHub.end() ? "" : found->second;
}

void requireSafeStep(std::string_view from, std::string_view to) {
  if (originOf(to).empty())
    throw NetworkFailure(fmt::format(
        "{} points to an address that is not http or https, which is not followed", hostOf(from)));
  if (originOf(from).starts_with("https") && !originOf(to).starts_with("https"))
    throw NetworkFailure(fmt::format("{} points from https to http, which is not followed", hostOf(from)));
}

Answer send(const WebRequest& request, const std::stop_token& stop) {
  if (isHubOffline())
    throw NetworkFailure("it is not on this computer, and HF_HUB_OFFLINE forbids the network");
  if (originOf(request.url).empty()) throw NetworkFailure("HF_ENDPOINT must start with http:// or https://");
  for (int retries = 0;; ++retries) {
    Answer answer = followRedirects(request, stop);
    const std::string fault = passingFaultOf(answer, request);
    if (fault.empty()) return answer;
    const std::string failure = fmt::format("the request to {} failed: {}", hostOf(answer.url), fault);
    if (!answer.isPassing || !request.isTriedAgain) throw ServerUnavailable(failure);
    if (retries == kRetries)
      throw ServerUnavailable(fmt::format("{}; it was tried {} times", failure, kRetries + 1));
    const std::chrono::milliseconds second = networkTuning().firstRetry;
    const auto asked = secondsToWait(answer);
    if (!asked)
      pause(second * std::min(1 << retries, 8), stop);
    else if (*asked <= kLongestWaitSeconds)
      waitAsAsked(hostOf(answer.url), second * *asked, stop);
    else
      throw ServerUnavailable(fmt::format("{}; it asks to wait {}", failure, plural(*asked, "second")));
  }
}

void throwRefusal(const Answer& answer) {
  const std::string code = answer.header("x-error-code");
  std::string remark = answer.header("x-error-message");
  // A server might repeat what it was sent.
  if (const std::string token = hubToken(); !token.empty() && remark.find(token) != std::string::npos)
    remark.clear();
  const bool isFromHub = !answer.fromHub.empty() && originOf(answer.url) == originOf(hubEndpoint());
  const auto refuse = [&](std::string_view withToken, std::string_view without) {
    throw NetworkFailure(std::string(answer.hadToken ? withToken : without));
  };
  if (code == "GatedRepo")
    refuse("the repository is gated, and your token has no access to it; ask for that on its page",
           "the repository is gated; ask for access on its page, and set HF_TOKEN");
  if (code == "RevisionNotFound") throw NetworkFailure("the repository has no such revision");
  if (code == "EntryNotFound") throw NetworkFailure("the repository has no such file");
  if (isFromHub && answer.status == 401 && answer.hadToken &&
      containsAny(lowerCase(answer.header("x-error-message")), "credentials token"))
    throw NetworkFailure("the Hub does not accept your token; check HF_TOKEN or the token file");
  if (code == "RepoNotFound" || (isFromHub && answer.status == 401))
    refuse("there is no such repository, or it is private and your token has no access to it",
           "there is no such repository, or it is private; for a private one, set HF_TOKEN");
  const std::string_view meaning = answer.status == 404 || answer.status == 410 ? "does not have it"
                                   : answer.status == 401 || answer.status == 403
                                       ? "does not allow access to it"
                                       : "refuses the request";
  throw NetworkFailure(fmt::format("{} {} (status {}{}{})", hostOf(answer.url), meaning, answer.status,
                                   remark.empty() ? "" : ": ", printable(remark, 200)));
}

}  // namespace loupe
