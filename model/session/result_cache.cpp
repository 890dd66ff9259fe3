#include "model/session/result_cache.h"

namespace loupe {

void ResultCache::insert(const std::string& key, std::shared_ptr<const void> result, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes > budgetBytes_ || byKey_.contains(key)) return;
  newestFirst_.push_front({key, std::move(result), bytes});
  byKey_[key] = newestFirst_.begin();
  usedBytes_ += bytes;
  while (usedBytes_ > budgetBytes_) {
    usedBytes_ -= newestFirst_.back().bytes;
    byKey_.erase(newestFirst_.back().key);
    newestFirst_.pop_back();
  }
}

std::shared_ptr<const void> ResultCache::findAny(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = byKey_.find(key);
  if (found == byKey_.end()) return nullptr;
  newestFirst_.splice(newestFirst_.begin(), newestFirst_, found->second);
  return found->second->result;
}

}  // namespace loupe
