#include "tests/support/disk.h"

#include <QFile>

#include "model/base/io/mapping.h"
#include "model/base/tensor/error.h"

namespace loupe::test {

int64_t sizeOfFile(const std::string& path) {
  return File::open(path).stamp().size;
}

void resizeFile(const std::string& path, int64_t size) {
  letGoOfMappedFiles();
  expect(Descriptor(path, Descriptor::Use::Update).resize(size), "a test's file to be resized");
}

void linkOrCopy(const std::string& target, const std::string& link) {
  if (kIsWindows)
    expect(QFile::copy(target.c_str(), link.c_str()), "a test's file to be copied");
  else
    std::filesystem::create_symlink(target, link);
}

void setHome(const std::string& folder) {
  qputenv(kIsWindows ? "USERPROFILE" : "HOME", folder.c_str());
}

int modeOf(const std::string& path) {
  return static_cast<int>(std::filesystem::status(path).permissions());
}

void setMode(const std::string& path, int mode) {
  std::filesystem::permissions(path, static_cast<std::filesystem::perms>(mode));
}

}  // namespace loupe::test
