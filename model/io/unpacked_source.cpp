#include "model/io/unpacked_source.h"

#include <mutex>

#include "model/io/mapping.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "model/tensor/work.h"

namespace loupe {
namespace {

constexpr int64_t kLargestInMemory = 8 << 20;

/// Keeps the last unpacked buffer alive, since the views of one tensor load it again and again.
void keepAlive(std::shared_ptr<const Buffer> buffer) {
  static std::mutex mutex;
  static std::shared_ptr<const Buffer> last;
  const std::scoped_lock lock(mutex);
  last.swap(buffer);
}

class UnpackedSource final : public ByteSource {
public:
  UnpackedSource(std::shared_ptr<const ByteSource> origin, int64_t size, UnpackInto unpack)
      : origin_(std::move(origin)), size_(size), unpack_(std::move(unpack)) {}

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
    unpackExactly([&](Bytes part) { bytes += asText(part); }, stop);
    return makeOwnedBuffer(std::move(bytes));
  }

  std::shared_ptr<const Buffer> intoFile(const std::stop_token& stop) const {
    const File spill = File::temporary();
    unpackExactly([&](Bytes part) { spill.append(part); }, stop);
    return std::make_shared<Mapping>(spill, size_);
  }

  void unpackExactly(const ByteSink& sink, const std::stop_token& stop) const {
    const auto wrongSize = [&] {
      return Error(
          concat("its packed data does not hold the stated ", plural(size_, "byte"), "; get the file again"));
    };
    int64_t remaining = size_;
    try {
      unpack_([&](Bytes part) {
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
  UnpackInto unpack_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Buffer> loaded_;
};

}  // namespace

std::shared_ptr<const ByteSource> makeUnpackedSource(std::shared_ptr<const ByteSource> origin, int64_t size,
                                                     UnpackInto unpack) {
  return std::make_shared<UnpackedSource>(std::move(origin), size, std::move(unpack));
}

}  // namespace loupe
