#pragma once

#include <mutex>
#include <utility>
#include <vector>

namespace loupe {

/// Where a worker leaves results for the UI thread, which collects them at its own pace.
template <class Item>
class Inbox {
public:
  void put(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
  }

  std::vector<Item> takeAll() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(items_, {});
  }

private:
  std::mutex mutex_;
  std::vector<Item> items_;
};

}  // namespace loupe
