#include "model/base/io/expanded_source.h"

#include <mutex>

#include "model/base/io/mapping.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr int64_t kLargestInMemory = 8 << 20;

struct Expansion {
  std::mutex mutex;
  std::shared_ptr<const Buffer> buffer;
};

/// Tensors that share a source come one after another, so the last expansion outlives its tensor, though not
/// its source.
std::shared_ptr<Expansion> lastExpansion;
std::mutex expansionsMutex;

class ExpandedSource final : public ByteSource {
public:
  ExpandedSource(std::shared_ptr<const ByteSource> origin, int64_t size, ExpandInto expand)
      : origin_(std::move(origin)), size_(size), expand_(std::move(expand)) {}

  ~ExpandedSource() override {
    const std::shared_ptr<Expansion> own = expansion_.lock();
    const std::scoped_lock lock(expansionsMutex);
    if (lastExpansion == own) lastExpansion.reset();
  }

  int64_t size() const override { return size_; }
  void verifyUnchanged() const override { origin_->verifyUnchanged(); }

  std::shared_ptr<const void> hold() const override { return expansion(); }

private:
  std::shared_ptr<Expansion> expansion() const {
    const std::scoped_lock lock(expansionsMutex);
    std::shared_ptr<Expansion> held = expansion_.lock();
    if (!held) expansion_ = held = std::make_shared<Expansion>();
    return held;
  }

  ByteView makeView(ByteRange range, const std::stop_token& stop) const override {
    const std::shared_ptr<Expansion> held = expansion();
    const std::scoped_lock filling(held->mutex);
    if (!held->buffer) held->buffer = size_ <= kLargestInMemory ? intoMemory(stop) : intoFile(stop);
    // Giving back the previous one takes time, so that happens after the lock is released.
    std::shared_ptr<Expansion> previous = held;
    const std::scoped_lock lock(expansionsMutex);
    lastExpansion.swap(previous);
    return partOf({held, held->buffer.get()}, range);
  }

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
  mutable std::weak_ptr<Expansion> expansion_;
};

}  // namespace

std::shared_ptr<const ByteSource> makeExpandedSource(std::shared_ptr<const ByteSource> origin, int64_t size,
                                                     ExpandInto expand) {
  return std::make_shared<ExpandedSource>(std::move(origin), size, std::move(expand));
}

}  // namespace loupe
