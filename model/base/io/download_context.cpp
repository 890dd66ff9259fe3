#include "model/base/io/download_context.h"

#include <fmt/format.h>
#include <utility>

namespace loupe {
namespace {

thread_local DownloadContext* currentErrand = nullptr;

}  // namespace

DownloadContext::Scope::Scope(DownloadContext* downloads)
    : earlier_(std::exchange(currentErrand, downloads)) {}

DownloadContext::Scope::~Scope() {
  currentErrand = earlier_;
}

DownloadContext* DownloadContext::current() {
  return currentErrand;
}

std::stop_token DownloadContext::currentStop() {
  return currentErrand ? currentErrand->stop_ : std::stop_token();
}

void DownloadContext::announce(int64_t bytes, int64_t freeBytes) {
  DownloadContext* downloads = currentErrand;
  if (downloads && bytes > 0 && (bytes > freeBytes || downloads->spent_ + bytes > kFreeDownloadBytes))
    downloads->require({bytes});
}

void DownloadContext::spend(int64_t bytes) {
  // Reading ahead may take a job a little past what it announced.
  constexpr int64_t kSlackBytes = 4 << 20;
  DownloadContext* downloads = currentErrand;
  if (downloads && downloads->spent_.fetch_add(bytes) + bytes > kFreeDownloadBytes + kSlackBytes)
    downloads->require({kFreeDownloadBytes, false});
}

void DownloadContext::tellOfWait(const Wait& wait) {
  if (currentErrand) currentErrand->showWait_(wait);
}

std::string DownloadContext::Wait::text() const {
  return fmt::format("Waiting {} s, as {} asks", secondsLeft, server);
}

void DownloadContext::require(Need need) {
  if (isAllowed_) return;
  ask_(need);
  isAllowed_ = true;
}

}  // namespace loupe
