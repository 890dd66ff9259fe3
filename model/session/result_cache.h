#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace loupe {

/// Keeps the most recently used results that fit a byte budget. Any thread may use it.
class ResultCache {
public:
  explicit ResultCache(int64_t budgetBytes) : budgetBytes_(budgetBytes) {}

  /// Null if there is none. The key must imply the type.
  template <class Result>
  std::shared_ptr<const Result> find(const std::string& key) {
    return std::static_pointer_cast<const Result>(findAny(key));
  }

  void insert(const std::string& key, std::shared_ptr<const void> result, int64_t bytes);

private:
  struct Entry {
    std::string key;
    std::shared_ptr<const void> result;
    int64_t bytes;
  };

  std::shared_ptr<const void> findAny(const std::string& key);

  std::mutex mutex_;
  int64_t budgetBytes_;
  int64_t usedBytes_ = 0;
  std::list<Entry> newestFirst_;
  std::unordered_map<std::string, std::list<Entry>::iterator> byKey_;
};

}  // namespace loupe
