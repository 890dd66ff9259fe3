#include "model/base/io/errand.h"

#include <fmt/format.h>
#include <utility>

namespace loupe {
namespace {

thread_local Errand* currentErrand = nullptr;

}  // namespace

Errand::Scope::Scope(Errand* errand) : earlier_(std::exchange(currentErrand, errand)) {}

Errand::Scope::~Scope() {
  currentErrand = earlier_;
}

Errand* Errand::current() {
  return currentErrand;
}

std::stop_token Errand::currentStop() {
  return currentErrand ? currentErrand->stop_ : std::stop_token();
}

void Errand::announce(int64_t bytes, int64_t freeBytes) {
  Errand* errand = currentErrand;
  if (errand && bytes > 0 && (bytes > freeBytes || errand->spent_ + bytes > kFreeDownloadBytes))
    errand->require({bytes});
}

void Errand::spend(int64_t bytes) {
  // Reading ahead may take a job a little past what it announced.
  constexpr int64_t kSlackBytes = 4 << 20;
  Errand* errand = currentErrand;
  if (errand && errand->spent_.fetch_add(bytes) + bytes > kFreeDownloadBytes + kSlackBytes)
    errand->require({kFreeDownloadBytes, false});
}

void Errand::tellOfWait(const Wait& wait) {
  if (currentErrand) currentErrand->showWait_(wait);
}

std::string Errand::Wait::text() const {
  return fmt::format("Waiting {} s, as {} asks", secondsLeft, server);
}

void Errand::require(Need need) {
  if (isAllowed_) return;
  ask_(need);
  isAllowed_ = true;
}

}  // namespace loupe
