#include "model/reading/formats/stated_hash.h"

#include <algorithm>

#include "model/base/io/file_system.h"
#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

bool isHash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// The first name on the way counts: a blob may link on to a shared one, whose name is no SHA-256.
std::optional<StatedHash> hashInBlobName(Path path) {
  constexpr std::string_view kOllama = "sha256-";
  constexpr int kMostLinks = 8;
  for (int links = 0; links < kMostLinks; ++links) {
    const std::string name = lowerCase(path.filename().string());
    if (name.starts_with(kOllama) && name.size() == kOllama.size() + 64 &&
        isHash(name.substr(kOllama.size())))
      return StatedHash{name.substr(kOllama.size()), "Ollama"};
    const Path folder = resolvedPath(path.parent());
    if (isHash(name) && folder.filename() == "blobs" && localFiles().isFolder(folder.parent() / "snapshots"))
      return StatedHash{name, "the Hugging Face cache"};
    const std::optional<Path> target = targetOfLink(path);
    if (!target) break;
    path = folder / *target;
  }
  return std::nullopt;
}

/// A record's lines are the commit, the hash and the time.
std::optional<StatedHash> hashInRecord(const Path& record, const Path& file) try {
  const ByteView text = localFiles().open(record)->viewAll();
  const auto lines = split(withoutByteOrderMark(asText(text.bytes)).substr(0, 1000), '\n');
  const auto seconds = lines.size() < 3 ? std::nullopt : parseNumber<double>(trimmed(lines[2]));
  if (!seconds || !isHash(lowerCase(trimmed(lines[1])))) return std::nullopt;
  const int64_t written = localFiles().stamp(file).value_or(FileStamp()).modifiedNanoseconds;
  return StatedHash{lowerCase(trimmed(lines[1])), "its download record",
                    static_cast<double>(written) / 1e9 > *seconds + 1};
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

bool isNamedByHash(const Path& file) {
  return hashInBlobName(absolutePath(file)) ||
         std::ranges::any_of(std::array{file, resolvedPath(file)}, [](const Path& path) {
           const std::string name = lowerCase(path.stem().string());
           return isHash(name.substr(name.starts_with("sha256-") ? name.find('-') + 1 : 0));
         });
}

std::optional<StatedHash> statedHashOf(const Path& file) {
  const Path path = absolutePath(file);
  if (auto hash = hashInBlobName(path)) return hash;
  const Path plain = path.tidied();
  for (Path folder = plain.parent(); folder.isBelowRoot(); folder = folder.parent()) {
    const Path record =
        folder / ".cache/huggingface/download" / (plain.relativeTo(folder).string() + ".metadata");
    if (localFiles().stamp(record)) return hashInRecord(record, path);
  }
  return std::nullopt;
}

}  // namespace loupe
