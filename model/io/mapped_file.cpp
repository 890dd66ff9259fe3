#include "model/io/mapped_file.h"

#include "model/tensor/error.h"

namespace loupe {

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  const File file = File::open(path_);
  stamp_ = file.stamp();
  mapping_ = std::make_shared<Mapping>(file, stamp_.size);
}

void MappedFile::verifyUnchanged() const {
  const auto now = FileStamp::of(path_);
  if (!now) throw FileChanged("the file was deleted or moved after it was opened");
  if (*now != stamp_) throw FileChanged("the file changed on disk after it was opened; open it again");
  if (mapping_->lostPages())
    throw FileChanged("a part of the file could not be read from its disk; open it again");
}

}  // namespace loupe
