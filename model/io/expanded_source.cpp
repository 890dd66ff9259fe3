#include "model/io/expanded_source.h"

#include <mutex>

#include "model/io/mapping.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr int64_t kLargestInMemory = 8 << 20;

/// Keeps the last expanded buffer alive, since the views of one tensor load it again and again.
void keepAlive(std::shared_ptr<const Buffer> buffer) {
  static std::mutex mutex;
  static std::shared_ptr<const Buffer> last;
  const std::scoped_lock lock(mutex);
  last.swap(buffer);
}

class ExpandedSource final : public ByteSource {
public:
  ExpandedSource(std::shared_ptr<const ByteSource> origin, int64_t size, ExpandInto expand)
      : origin_(std::move(origin)), size_(size), expand_(std::move(expand)) {}

  int64_t size() const override { return size_; }
  void verifyUnchanged() const override { origin_->verifyUnchanged(); }

  std::shared_ptr<const Buffer> load(const std::stop_token& stop) const override {
    const std::scoped_lock lock(mutex_);
    auto buffer = loaded_.lock();
    if (!buffer) loaded_ = buffer = size_ <= kLargestInMemory ? intoMemory(stop) : intoFile(stop);
    keepAlive(buffer);
    return buffer;
  }

private:
  std::shared_ptr<const Buffer> intoMemory(const std::stop_token& stop) const {
    std::string bytes;
    bytes.reserve(size_);
    expandExactly([&](Bytes part) { bytes += asText(part); }, stop);
    return makeOwnedBuffer(std::move(bytes));
  }

  std::shared_ptr<const Buffer> intoFile(const std::stop_token& stop) const {
    const File spill = File::temporary();
    expandExactly([&](Bytes part) { spill.append(part); }, stop);
    return std::make_shared<Mapping>(spill, size_);
  }

  void expandExactly(const ByteSink& sink, const std::stop_token& stop) const {
    const auto wrongSize = [&] {
      return Error("its compressed data does not hold the stated {}; get the file again",
                   plural(size_, "byte"));
    };
    int64_t remaining = size_;
    try {
      expand_([&](Bytes part) {
        if (stop.stop_requested()) throw Cancelled();
        remaining -= std::ssize(part);
        if (remaining < 0) throw wrongSize();
        sink(part);
      });
      if (remaining > 0) throw wrongSize();
    } catch (const Error&) {
      verifyUnchanged();
      throw;
    }
  }

  std::shared_ptr<const ByteSource> origin_;
  int64_t size_;
  ExpandInto expand_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Buffer> loaded_;
};

}  // namespace

std::shared_ptr<const ByteSource> makeExpandedSource(std::shared_ptr<const ByteSource> origin, int64_t size,
                                                     ExpandInto expand) {
  return std::make_shared<ExpandedSource>(std::move(origin), size, std::move(expand));
}

}  // namespace loupe
