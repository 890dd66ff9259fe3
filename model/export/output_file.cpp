#include "model/export/output_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "model/formats/format.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {

void writeOutputFile(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  const auto failure = [&](std::string_view cause) {
    return Error(concat("cannot write ", printable(path), ": ", cause));
  };
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_regular_file(status) && detectFormat(MappedFile(path).bytes())) {
    throw failure("it is a checkpoint, and those are never overwritten; choose another name");
  }
  // A pipe or a device cannot be replaced, only written to.
  const bool inPlace = fs::exists(status) && !fs::is_regular_file(status);
  const std::string target = fs::is_regular_file(status) ? fs::canonical(path).string() : path;
  const std::string draft = inPlace ? target : concat(target, ".", ::getpid(), ".part");
  try {
    std::ofstream out(draft, std::ios::binary);
    if (out) write(out);
    if (out) out.close();
    if (!out || (!inPlace && std::rename(draft.c_str(), target.c_str()) != 0)) throw failure(systemReason());
  } catch (...) {
    if (!inPlace) fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace loupe
