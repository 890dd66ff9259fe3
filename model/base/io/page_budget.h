#pragma once

#include <algorithm>
#include <atomic>
#include <memory>

#include "model/base/io/byte_source.h"
#include "model/base/io/system.h"

namespace loupe {

/// Mapped pages count as resident memory. This releases them behind one reader, a few megabytes at a time. It
/// also fetches those of a lazy buffer.
class PageBudget {
public:
  explicit PageBudget(std::shared_ptr<const Buffer> buffer) : buffer_(std::move(buffer)) { ++readers; }
  PageBudget(const PageBudget&) = delete;
  PageBudget& operator=(const PageBudget&) = delete;
  ~PageBudget() {
    releaseTouched();
    --readers;
  }

  /// For a reader that comes back to the same pages, such as one that reads across the order of storage.
  void allowMore() { comesBack_ = true; }

  /// Call before reading `count` bytes at `begin`.
  void touch(const uint8_t* begin, int64_t count) {
    if (!buffer_) return;
    if (isLazy_ && (begin < ready_.data() || begin + count > ready_.data() + ready_.size()))
      ready_ = buffer_->fetch({begin, static_cast<size_t>(count)});
    const int64_t first = begin - bytes_.data();
    const int64_t end = first + count;
    if (first >= window_.first && end <= window_.end) return;
    const Span window{first / kWindowBytes * kWindowBytes,
                      std::min((end + kWindowBytes - 1) / kWindowBytes * kWindowBytes, std::ssize(bytes_))};
    if (std::min(spent_, touched_.end - touched_.first) >= budget()) releaseTouched();
    touched_ = spent_ == 0 ? window
                           : Span{std::min(touched_.first, window.first), std::max(touched_.end, window.end)};
    const int64_t known = std::min(window.end, window_.end) - std::max(window.first, window_.first);
    spent_ += window.end - window.first - (spent_ > 0 ? std::max<int64_t>(known, 0) : 0);
    window_ = window;
  }

private:
  struct Span {
    int64_t first = 0;
    int64_t end = 0;
  };

  /// One page fault can map this much: the system caches files in pieces as large as a huge page.
  static constexpr int64_t kWindowBytes = 2 << 20;
  static constexpr int64_t kUsualBudgetBytes = 8 << 20;
  static constexpr int64_t kSharedBudgetBytes = 80 << 20;
  /// In the whole program. Where there are many, each keeps only the window that it is reading.
  static inline std::atomic<int64_t> readers = 0;

  int64_t budget() const {
    if (comesBack_) return std::max(kUsualBudgetBytes, kSharedBudgetBytes / availableCores());
    return std::min(kUsualBudgetBytes, kSharedBudgetBytes / readers);
  }

  void releaseTouched() {
    if (spent_ > 0) buffer_->release(bytes_.subspan(touched_.first, touched_.end - touched_.first));
    spent_ = 0;
  }

  std::shared_ptr<const Buffer> buffer_;
  Bytes bytes_ = buffer_ ? buffer_->bytes() : Bytes();
  bool isLazy_ = buffer_ && buffer_->isLazy();
  Bytes ready_ = bytes_.first(0);
  Span window_;
  Span touched_;
  int64_t spent_ = 0;
  bool comesBack_ = false;
};

}  // namespace loupe
