#include "model/export/output_file.h"

#include <fstream>

#include "model/formats/format.h"
#include "model/formats/shard_set.h"
#include "model/io/draft.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

/// A lone array does not count, since an earlier export is one.
bool holdsCheckpoint(const std::string& path) {
  const SourceFilePtr file = localFiles().open(path);
  return hasIndexName(path) || (detectFormat(file->bytes()) && !isNpy(file->bytes()));
}

}  // namespace

void writeOutputFile(const std::string& path, const std::function<void(std::ostream&)>& write) {
  const auto failure = [&](std::string_view cause) {
    return Error("cannot write {}: {}", printable(path), cause);
  };
  std::error_code ignored;
  const bool replaces = std::filesystem::is_regular_file(path, ignored);
  if (replaces && holdsCheckpoint(path))
    throw failure("it is a checkpoint, and those are never overwritten; choose another name");
  try {
    // A pipe or a device cannot be replaced, only written to.
    std::optional<Draft> draft;
    if (replaces || !FileStamp::of(path))
      draft.emplace(replaces ? std::filesystem::canonical(path) : Path(path));
    std::ofstream out(draft ? draft->path() : Path(path), std::ios::binary);
    // A full disk ends the job at once.
    out.exceptions(std::ios::badbit | std::ios::failbit);
    write(out);
    out.close();
    if (draft) draft->commit();
  } catch (const std::system_error&) {
    throw failure(systemReason());
  }
}

}  // namespace loupe
