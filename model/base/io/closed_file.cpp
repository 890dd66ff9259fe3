#include "model/base/io/closed_file.h"

#include <mutex>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

class ClosedFile final : public ByteSource {
public:
  ClosedFile(const Repository& repository, std::string path, FileStamp stamp)
      : repository_(repository), path_(std::move(path)), stamp_(stamp) {}

  int64_t size() const override { return stamp_.size; }
  std::shared_ptr<const void> hold() const override { return slot(); }
  std::shared_ptr<const File> openFile() const override { return open()->openFile(); }

  int64_t missingBytes(ByteRange range) const override {
    return repository_.isRemote() ? open()->missingBytes(range) : 0;
  }

  void verifyUnchanged() const override {
    if (const auto now = repository_.stamp(path_); now != stamp_)
      throw FileChanged(fmt::format("{} {} after it was opened", printable(Path(path_).filename().string()),
                                    now ? "changed on disk" : "was deleted or moved"));
    const std::shared_ptr<Slot> held = slot();
    const std::scoped_lock lock(held->mutex);
    if (held->file) held->file->verifyUnchanged();
  }

private:
  struct Slot {
    std::mutex mutex;
    SourceFilePtr file;
  };

  std::shared_ptr<Slot> slot() const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Slot> held = slot_.lock();
    if (!held) slot_ = held = std::make_shared<Slot>();
    return held;
  }

  SourceFilePtr open() const {
    verifyUnchanged();
    const std::shared_ptr<Slot> held = slot();
    const std::scoped_lock lock(held->mutex);
    if (!held->file) held->file = repository_.open(path_);
    if (held->file->size() != size()) throw FileChanged("a file changed on disk after it was opened");
    return held->file;
  }

  ByteView makeView(ByteRange range, const std::stop_token& stop) const override {
    return open()->lazyView(range, stop);
  }

  const Repository& repository_;
  std::string path_;
  FileStamp stamp_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<Slot> slot_;
};

}  // namespace

std::shared_ptr<const ByteSource> closedFile(const Repository& repository, std::string path,
                                             FileStamp stamp) {
  return std::make_shared<ClosedFile>(repository, std::move(path), stamp);
}

}  // namespace loupe
