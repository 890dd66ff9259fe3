#include <algorithm>
#include <utility>

#include "model/base/io/buffered_mapping.h"
#include "model/base/io/file_system.h"
#include "model/base/io/repository.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

class MappedFile final : public SourceFile {
public:
  MappedFile(std::string path, Io headerIo) : path_(std::move(path)) {
    const auto file = std::make_shared<const File>(File::open(path_));
    stamp_ = file->stamp();
    mapping_ = std::make_shared<Mapping>(*file, stamp_.size);
    if (headerIo == Io::ReadCalls) buffered_ = std::make_shared<BufferedMapping>(mapping_, file);
  }

  const std::string& path() const override { return path_; }
  int64_t size() const override { return stamp_.size; }
  const Buffer& header() const override { return *buffer(); }

  void releaseHeader() override {
    if (buffered_) std::exchange(buffered_, nullptr)->dropCopies();
    mapping_->release(bytes());
  }

  std::shared_ptr<const File> openFile() const override {
    verifyUnchanged();
    return std::make_shared<const File>(File::open(path_));
  }

  void verifyUnchanged() const override {
    const auto now = FileStamp::of(path_);
    if (!now) throw FileChanged("the file was deleted or moved after it was opened");
    if (*now != stamp_) throw FileChanged("the file changed on disk after it was opened");
    if (mapping_->lostPages()) throw FileChanged("a part of the file could not be read from its disk");
  }

private:
  std::shared_ptr<const Buffer> buffer() const {
    return buffered_ ? std::shared_ptr<const Buffer>(buffered_) : mapping_;
  }
  ByteView makeView(ByteRange range, const std::stop_token& /*stop*/) const override {
    return partOf(buffered_ ? buffer() : Mapping::inUse(mapping_), range);
  }

  std::string path_;
  FileStamp stamp_;
  std::shared_ptr<const Mapping> mapping_;
  std::shared_ptr<BufferedMapping> buffered_;
};

class LocalFiles final : public Repository {
public:
  explicit LocalFiles(Io headerIo) : headerIo_(headerIo) {}

  std::vector<Path> list(const Path& folder) const override {
    std::vector<std::string> names;
    forEachNameIn(folder, [&](const std::string& name) {
      if (!name.starts_with('.')) names.push_back(name);
      return std::ssize(names) <= limits::kFolderEntries.most;
    });
    std::ranges::sort(names, naturalLess);
    std::vector<Path> paths(names.size());
    std::ranges::transform(names, paths.begin(), [&](const std::string& name) { return folder / name; });
    return paths;
  }

  std::shared_ptr<SourceFile> open(const Path& path) const override {
    return std::make_shared<MappedFile>(path.string(), headerIo_);
  }
  std::optional<FileStamp> stamp(const Path& path) const override { return FileStamp::of(path); }
  Path resolved(const Path& path) const override { return resolvedPath(path); }

private:
  Io headerIo_;
};

}  // namespace

const Repository& localFiles(Io headerIo) {
  static const LocalFiles kMapped(Io::Mapped);
  static const LocalFiles kRead(Io::ReadCalls);
  return headerIo == Io::Mapped ? kMapped : kRead;
}

}  // namespace loupe
