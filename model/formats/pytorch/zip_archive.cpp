#include "model/formats/pytorch/zip_archive.h"

#define ZLIB_CONST
#include <unzip.h>

#include "model/formats/validation.h"
#include "model/io/byte_reader.h"
#include "model/io/page_budget.h"
#include "model/io/unpacked_source.h"
#include "model/tensor/error.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr std::string_view kLocalHeader = "PK\x03\x04";
constexpr std::string_view kDataDescriptor = "PK\x07\x08";
constexpr size_t kLocalHeaderBytes = 30;

bool isLitter(const std::string& name) {
  return name.ends_with('/') || name.starts_with("__MACOSX/") || name.starts_with("._") ||
         name.find("/._") != std::string::npos;
}

ZipEntry currentEntry(unzFile archive, int64_t fileBytes) {
  unz_file_info64 info{};
  std::array<char, 1024> name{};
  if (unzGetCurrentFileInfo64(archive, &info, name.data(), name.size() - 1, nullptr, 0, nullptr, 0) !=
      UNZ_OK) {
    throw Error("its zip directory is damaged; get the file again");
  }
  ZipEntry entry{.name = name.data(), .deflated = info.compression_method == Z_DEFLATED};
  std::ranges::replace(entry.name, '\\', '/');
  const auto refuse = [&](std::string_view cause) {
    return Error(concat("the zip entry ", printable(entry.name), " ", cause));
  };
  if ((info.flag & 1) != 0)
    throw refuse("is encrypted; unzip the archive and zip it again without a password");
  if (!entry.deflated && info.compression_method != 0) {
    throw refuse(
        concat("uses compression method ", info.compression_method, "; zip it again with deflate or none"));
  }
  if (unzOpenCurrentFile2(archive, nullptr, nullptr, 1) != UNZ_OK)
    throw refuse("is damaged; get the file again");
  const uint64_t offset = unzGetCurrentFileZStreamPos64(archive);
  unzCloseCurrentFile(archive);
  const auto size = static_cast<uint64_t>(fileBytes);
  if (offset > size || info.compressed_size > size - offset)
    throw refuse("ends beyond the file; get the file again");
  if (entry.deflated) limits::kInflatedBytes.enforce(info.uncompressed_size);
  entry.offset = static_cast<int64_t>(offset);
  entry.storedBytes = static_cast<int64_t>(info.compressed_size);
  entry.bytes = entry.deflated ? static_cast<int64_t>(info.uncompressed_size) : entry.storedBytes;
  return entry;
}

/// An entry ends at the data descriptor that states its length.
std::optional<int64_t> sizeFromDescriptor(std::string_view data) {
  data = data.substr(0, limits::kInflatedPickleBytes.most);
  for (size_t at = data.find(kDataDescriptor); at != std::string_view::npos;
       at = data.find(kDataDescriptor, at + 1)) {
    if (at + 12 <= data.size() && loadNumber<uint32_t>(asBytes(data).data() + at + 8) == at) return at;
  }
  return std::nullopt;
}

void inflateTo(const ByteSink& sink, const std::shared_ptr<const Buffer>& file, Bytes input) {
  constexpr size_t kStepBytes = 1 << 18;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  PageBudget pages(file);
  std::vector<uint8_t> part(std::min(kStepBytes, 64 + 4 * input.size()));
  for (int status = Z_OK; status != Z_STREAM_END;) {
    const Bytes offered = input.first(std::min(input.size(), kStepBytes));
    pages.touch(offered.data(), std::ssize(offered));
    stream.next_in = offered.data();
    stream.avail_in = offered.size();
    stream.next_out = part.data();
    stream.avail_out = part.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw Error("its compressed data is damaged; get the file again");
    sink(Bytes(part.data(), stream.next_out));
    input = input.subspan(offered.size() - stream.avail_in);
  }
}

}  // namespace

std::optional<std::vector<ZipEntry>> readZipDirectory(const MappedFile& file) {
  const std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen64(file.path().c_str()), unzClose);
  unz_global_info64 whole{};
  if (!archive || unzGetGlobalInfo64(archive.get(), &whole) != UNZ_OK) return std::nullopt;
  limits::kZipEntries.enforce(whole.number_entry);
  std::vector<ZipEntry> entries;
  uint64_t nameBytes = 0;
  for (uint64_t i = 0; i < whole.number_entry; ++i) {
    if (i > 0 && unzGoToNextFile(archive.get()) != UNZ_OK)
      throw Error("its zip directory is damaged; get the file again");
    ZipEntry entry = currentEntry(archive.get(), file.size());
    limits::kNameBytes.enforce(nameBytes += entry.name.size());
    if (!isLitter(entry.name)) entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<ZipEntry> walkZipEntries(const MappedFile& file,
                                     const std::function<std::optional<int64_t>(std::string_view)>& knownSize,
                                     const std::function<bool(std::string_view)>& isLast) {
  PageBudget pages(file.load({}));
  std::vector<ZipEntry> entries;
  for (std::string_view rest = asText(file.bytes());
       rest.starts_with(kLocalHeader) && rest.size() >= kLocalHeaderBytes;) {
    const uint8_t* header = asBytes(rest).data();
    pages.touch(header, kLocalHeaderBytes);
    const size_t nameBytes = loadNumber<uint16_t>(header + 26);
    const size_t dataAt = kLocalHeaderBytes + nameBytes + loadNumber<uint16_t>(header + 28);
    const bool isStored = loadNumber<uint16_t>(header + 8) == 0;
    if (dataAt > rest.size() || !isStored || nameBytes > 1024) break;
    ZipEntry entry{.name = std::string(rest.substr(kLocalHeaderBytes, nameBytes))};
    rest.remove_prefix(dataAt);

    const bool hasDescriptor = (loadNumber<uint16_t>(header + 6) & 8) != 0;
    auto size = hasDescriptor ? knownSize(entry.name) : loadNumber<uint32_t>(header + 18);
    if (!size) size = sizeFromDescriptor(rest);
    entry.offset = file.size() - std::ssize(rest);
    entry.bytes = entry.storedBytes = size.value_or(std::ssize(rest));
    entries.push_back(entry);
    limits::kZipEntries.enforce(entries.size());
    if (entry.bytes > std::ssize(rest) || isLast(entry.name)) break;
    rest.remove_prefix(entry.bytes);
    // A descriptor has 16 bytes, or 24 with zip64 sizes.
    if (hasDescriptor) rest.remove_prefix(std::min<size_t>(16, rest.size()));
    if (hasDescriptor && !rest.starts_with(kLocalHeader))
      rest.remove_prefix(std::min<size_t>(8, rest.size()));
  }
  return entries;
}

std::shared_ptr<const ByteSource> inflatedSource(const MappedFilePtr& file, const ZipEntry& entry) {
  const Bytes deflated = file->bytes().subspan(entry.offset, entry.storedBytes);
  return makeUnpackedSource(file, entry.bytes, [file, deflated](const ByteSink& sink) {
    inflateTo(sink, file->load({}), deflated);
  });
}

}  // namespace loupe
