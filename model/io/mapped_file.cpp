#include "model/io/mapped_file.h"

#include <utility>

#include "model/tensor/error.h"

namespace loupe {

MappedFile::MappedFile(std::string path, Io headerIo) : path_(std::move(path)) {
  const std::shared_ptr<const File> file(new File(File::open(path_)));
  stamp_ = file->stamp();
  mapping_ = std::make_shared<Mapping>(*file, stamp_.size);
  if (headerIo == Io::ReadCalls) buffered_ = std::make_shared<BufferedMapping>(mapping_, file);
}

void MappedFile::releaseHeader() {
  if (buffered_) std::exchange(buffered_, nullptr)->dropCopies();
  mapping_->release(bytes());
}

std::shared_ptr<const Buffer> MappedFile::load(const std::stop_token& /*stop*/) const {
  if (buffered_) return buffered_;
  return mapping_;
}

std::shared_ptr<const File> MappedFile::openFile() const {
  verifyUnchanged();
  return std::shared_ptr<const File>(new File(File::open(path_)));
}

void MappedFile::verifyUnchanged() const {
  const auto now = FileStamp::of(path_);
  if (!now) throw FileChanged("the file was deleted or moved after it was opened");
  if (*now != stamp_) throw FileChanged("the file changed on disk after it was opened; open it again");
  if (mapping_->lostPages())
    throw FileChanged("a part of the file could not be read from its disk; open it again");
}

}  // namespace loupe
