#include "model/answers/export/output_file.h"

#include <algorithm>
#include <ostream>

#include "model/answers/export/npy.h"
#include "model/base/io/draft.h"
#include "model/base/io/file_system.h"
#include "model/base/io/write_buffer.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"

namespace loupe {
namespace {

bool isExportedPicture(const Path& /*path*/, std::string_view content) {
  // Qt writes a PNG's texts before its pixels.
  constexpr size_t kBytesBeforePixels = 4096;
  const std::string text = fmt::format("tEXtSoftware{}{}", '\0', kPictureSoftware);
  return content.starts_with("\x89PNG") &&
         content.substr(0, kBytesBeforePixels).find(text) != std::string::npos;
}

bool isExportedDrawing(const Path& /*path*/, std::string_view content) {
  constexpr size_t kBytesBeforeShapes = 1024;
  const std::string description = fmt::format("<desc>{}</desc>", kPictureSoftware);
  return content.starts_with("<?xml") &&
         content.substr(0, kBytesBeforeShapes).find(description) != std::string::npos;
}

/// CSV has no place for a mark, so this goes by the name. Only the window writes one, and it asks first.
bool isTable(const Path& path, std::string_view content) {
  return lowerCase(path.extension().string()) == ".csv" && !detectFormat(asBytes(content));
}

bool isExportedComparison(const Path& /*path*/, std::string_view content) {
  return content.starts_with(R"({"schema":1,"headline":)");
}

/// Empty if it may be replaced.
std::string reasonToKeep(const Path& file, const ExportKind& kind, const std::vector<Path>& sources) {
  const auto isSameFile = [stamp = FileStamp::of(file)](const Path& source) {
    return FileStamp::of(source) == stamp;
  };
  if (std::ranges::any_of(sources, isSameFile))
    return "it is being read, and checkpoints are never overwritten; choose another name";
  const SourceFilePtr older = localFiles().open(file);
  // Scripts make an empty file in order to get a name.
  if (older->size() == 0 || kind.recognises(file, asText(older->bytes()))) return {};
  if (detectFormat(older->bytes()) && !isNpy(older->bytes()))
    return "it is a checkpoint, and those are never overwritten; choose another name";
  return fmt::format(
      "it is not {}, and other files are never overwritten; choose another name, or remove it first",
      kind.description);
}

}  // namespace

ExportKind exportKindOf(std::string_view suffix) {
  const auto isArray = [](const Path& /*path*/, std::string_view content) { return isExportedNpy(content); };
  if (suffix == "npy") return {"an array that Tensorloupe exported", isArray, true};
  if (suffix == "csv") return {"a CSV file", isTable, true};
  if (suffix == "json") return {"a comparison that Tensorloupe exported", isExportedComparison};
  if (suffix == "svg") return {"a diagram that Tensorloupe exported", isExportedDrawing};
  expect(suffix == "png", "a kind of export that is known");
  return {"a picture that Tensorloupe exported", isExportedPicture};
}

void writeOutputFile(const std::string& path, const ExportKind& kind, const std::vector<Path>& sources,
                     const std::function<void(std::ostream&)>& write) {
  const auto failure = [&](std::string_view cause) {
    return Error("cannot write {}: {}", printable(path), cause);
  };
  try {
    const std::optional<FileStamp> older = FileStamp::of(path);
    const bool replaces = older && older->isPlainFile();
    const Path target = replaces ? resolvedPath(path) : Path(path);
    if (const std::string reason = replaces ? reasonToKeep(target, kind, sources) : ""; !reason.empty())
      throw failure(reason);
    // A pipe or a device cannot be replaced, only written to.
    std::optional<Draft> draft;
    if (replaces || !older) draft.emplace(target, kind.holdsValues ? sources : std::vector<Path>());
    Descriptor file(draft ? draft->path() : target, Descriptor::Use::Write);
    if (!file.isOpen()) throw std::system_error(lastFailure());
    WriteBuffer buffer(std::move(file));
    std::ostream out(&buffer);
    // A full disk ends the job at once.
    out.exceptions(std::ios::badbit | std::ios::failbit);
    write(out);
    buffer.close();
    if (draft) draft->commit();
  } catch (const std::system_error& error) {
    throw failure(systemReason(error.code()));
  }
}

}  // namespace loupe
