#include "model/export/output_file.h"

#include <unistd.h>
#include <atomic>
#include <filesystem>
#include <fstream>

#include "model/formats/format.h"
#include "model/formats/shard_set.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {

void writeOutputFile(const std::string& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  const auto failure = [&](std::string_view cause) {
    return Error("cannot write {}: {}", printable(path), cause);
  };
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_regular_file(status) && (hasIndexName(path) || detectFormat(MappedFile(path).bytes()))) {
    throw failure("it is a checkpoint, and those are never overwritten; choose another name");
  }
  // A pipe or a device cannot be replaced, only written to.
  const bool inPlace = fs::exists(status) && !fs::is_regular_file(status);
  const std::string target = fs::is_regular_file(status) ? fs::canonical(path).string() : path;
  // A name of its own, since the target's may already be as long as a name can be.
  static std::atomic<int> drafts = 0;
  const std::string draft =
      inPlace ? target
              : fs::path(target)
                    .replace_filename(fmt::format("tensorloupe-{}-{}.part", ::getpid(), drafts++))
                    .string();
  try {
    std::ofstream out(draft, std::ios::binary);
    // A full disk ends the job at once.
    out.exceptions(std::ios::badbit | std::ios::failbit);
    write(out);
    out.close();
    if (!inPlace && std::rename(draft.c_str(), target.c_str()) != 0) throw failure(systemReason());
  } catch (const std::ios::failure&) {
    const std::string reason = systemReason();
    if (!inPlace) fs::remove(draft, ignored);
    throw failure(reason);
  } catch (...) {
    if (!inPlace) fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace loupe
