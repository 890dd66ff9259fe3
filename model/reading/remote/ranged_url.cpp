#include "model/reading/remote/ranged_url.h"

#include <re2/re2.h>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/remote/address.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

/// Servers often send a small file whole, whatever range was asked for.
constexpr int64_t kLargestWholeFile = 4 << 20;

std::string bareTag(std::string tag) {
  if (tag.starts_with("W/")) tag.erase(0, 2);
  std::erase(tag, '"');
  return tag;
}

}  // namespace

void throwChangedOnServer() {
  throw FileChanged("the file changed on its server after it was opened");
}

int64_t RangedUrl::size() const {
  const std::scoped_lock lock(mutex_);
  return expected_.size.value_or(0);
}

std::string RangedUrl::version() const {
  const std::scoped_lock lock(mutex_);
  return version_;
}

std::string RangedUrl::strongTag() const {
  const std::scoped_lock lock(mutex_);
  return isVersionStrong_ ? version_ : "";
}

std::string RangedUrl::read(ByteRange range, const std::stop_token& stop) {
  return bytesIn(request(range, stop), range);
}

std::optional<std::string> RangedUrl::readIfThere(ByteRange range, const std::stop_token& stop) {
  Answer answer = request(range, stop);
  if (answer.status == 400 || answer.status == 401 || answer.status == 403 || answer.status == 404 ||
      answer.status == 410)
    return std::nullopt;
  return bytesIn(std::move(answer), range);
}

Answer RangedUrl::request(ByteRange range, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  WebRequest wanted{.url = shortcut_, .range = range, .mostBytes = std::max(range.size, kLargestWholeFile)};
  const bool isOnHub = expected_.isOnHub;
  lock.unlock();
  // A signed URL that has expired is refused, and asking the first server again gives a new one.
  constexpr int kMostSignatures = 3;
  for (int attempt = 1;; ++attempt) {
    if (wanted.url.empty()) {
      wanted.url = url_;
      wanted.mayHaveToken = isOnHub;
    }
    Answer answer = send(wanted, stop);
    const bool isElsewhere = originOf(answer.url) != originOf(url_);
    const bool mayHaveExpired = answer.url != url_ && answer.status >= 400 && answer.status <= 410 &&
                                answer.header("x-error-code").empty();
    if (!mayHaveExpired || attempt == kMostSignatures) {
      lock.lock();
      shortcut_ = answer.isSuccess() && isElsewhere ? answer.url : "";
      return answer;
    }
    wanted.url.clear();
  }
}

std::string RangedUrl::bytesIn(Answer answer, ByteRange range) {
  static const re2::RE2 kRange(R"(bytes (\d+)-(\d+)/(\d+))");
  // Only an empty file has no first byte.
  if (answer.status == 416) {
    if (range.offset > 0) throwChangedOnServer();
    requireSameFile(answer, 0);
    return {};
  }
  if (!answer.isSuccess()) throwRefusal(answer);
  if (const std::string encoding = lowerCase(answer.header("content-encoding"));
      !encoding.empty() && encoding != "identity")
    throw NetworkFailure("the server sends the file compressed, so it cannot be read in parts; download it");
  if (answer.status == 200) {
    if (answer.isOverlong)
      throw NetworkFailure(
          "the server does not send parts of a file, so it cannot be read from there; download it");
    requireSameFile(answer, std::ssize(answer.body));
    return answer.body.substr(std::min<size_t>(range.offset, answer.body.size()), range.size);
  }
  int64_t first = 0;
  int64_t last = 0;
  int64_t size = 0;
  if (answer.status != 206 ||
      !re2::RE2::FullMatch(answer.header("content-range"), kRange, &first, &last, &size))
    throw NetworkFailure("the server does not say which part of the file it sent, or how long the file is");
  requireSameFile(answer, size);
  const int64_t count = std::min(range.size, size - range.offset);
  if (answer.isOverlong || first != range.offset || last != first + count - 1 ||
      std::ssize(answer.body) != count)
    throw NetworkFailure("the server sent another part of the file than was asked for");
  return std::move(answer.body);
}

void RangedUrl::requireSameFile(const Answer& answer, int64_t size) {
  const std::string tag = bareTag(answer.header("etag"));
  const std::string version = tag.empty() ? answer.header("last-modified") : tag;
  const std::string linked = bareTag(answer.hubHeader("x-linked-etag"));
  const std::scoped_lock lock(mutex_);
  if (expected_.size.value_or(size) != size ||
      (!linked.empty() && linked.size() == expected_.hash.size() && linked != expected_.hash) ||
      (!version.empty() && !version_.empty() && version != version_))
    throwChangedOnServer();
  expected_.size = size;
  if (!version_.empty()) return;
  version_ = version;
  isVersionStrong_ = !tag.empty() && !answer.header("etag").starts_with("W/");
}

}  // namespace loupe
