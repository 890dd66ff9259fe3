#pragma once

#include <QCache>
#include <QString>
#include <memory>
#include <mutex>

namespace loupe {

/// Keeps the most recently used results that fit a byte budget. Any thread may use it.
class ResultCache {
public:
  explicit ResultCache(int64_t budgetBytes) : results_(budgetBytes) {}

  /// Null if there is none. The key must imply the type.
  template <class Result>
  std::shared_ptr<const Result> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto* found = results_[key.c_str()];
    return found ? std::static_pointer_cast<const Result>(*found) : nullptr;
  }

  void insert(const std::string& key, const std::shared_ptr<const void>& result, int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    results_.insert(key.c_str(), new std::shared_ptr(result), bytes);
  }

private:
  std::mutex mutex_;
  QCache<QString, std::shared_ptr<const void>> results_;
};

}  // namespace loupe
