#pragma once

#include <mutex>
#include <optional>

namespace loupe {

/// A value that is made when it is first asked for, by whichever thread that is. After a failure, the next
/// tries again.
template <class Value>
class Once {
public:
  template <class Make>
  const Value& get(const Make& make) const {
    const std::scoped_lock lock(mutex_);
    return value_ ? *value_ : value_.emplace(make());
  }

private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
};

}  // namespace loupe
