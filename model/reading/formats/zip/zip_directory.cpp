// Read here rather than by a library: Debian 12's minizip misreads zip64 fields, so it fails on any archive
// past 4 GiB, and the other libraries do not tell where an entry's bytes lie.
#include "model/base/io/byte_reader.h"
#include "model/base/io/page_budget.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/validation.h"
#include "model/reading/formats/zip/zip_archive.h"

namespace loupe {
namespace {

constexpr std::string_view kSubject = "its zip directory";
constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;

struct Directory {
  uint64_t entries;
  uint64_t offset;
};

/// Null unless `size` bytes that start with the signature lie at `offset`.
const uint8_t* recordAt(const Buffer& file, uint64_t offset, std::string_view signature, size_t size) {
  if (offset > file.bytes().size() || size > file.bytes().size() - offset) return nullptr;
  const Bytes record = file.fetch(file.bytes().subspan(offset, size));
  return asText(record).starts_with(signature) ? record.data() : nullptr;
}

std::optional<Directory> findDirectory(const Buffer& file) {
  constexpr std::string_view kEnd = "PK\5\6";
  constexpr size_t kEndBytes = 22;
  constexpr size_t kLocatorBytes = 20;
  const size_t tail = file.bytes().size() - std::min(file.bytes().size(), kEndBytes + UINT16_MAX);
  const size_t found = asText(file.fetch(file.bytes().subspan(tail))).rfind(kEnd);
  const uint8_t* end =
      found == std::string_view::npos ? nullptr : recordAt(file, tail + found, kEnd, kEndBytes);
  if (!end) return std::nullopt;
  Directory directory{loadNumber<uint16_t>(end + 10), loadNumber<uint32_t>(end + 16)};
  const uint8_t* locator = recordAt(file, tail + found - kLocatorBytes, "PK\6\7", kLocatorBytes);
  // The record that a locator names lies just before it, so the difference is where their archive starts.
  if (const uint64_t start =
          locator ? tail + found - kLocatorBytes - 56 - loadNumber<uint64_t>(locator + 8) : 0;
      start != 0 && recordAt(file, start, kZipLocalHeader, kZipLocalHeaderBytes))
    throw Error(
        "it holds several zip archives in a row, as one rank's part of a distributed checkpoint does; "
        "open the folder that has its .metadata");
  if (const uint8_t* wide =
          locator ? recordAt(file, loadNumber<uint64_t>(locator + 8), "PK\6\6", 56) : nullptr) {
    directory = {loadNumber<uint64_t>(wide + 32), loadNumber<uint64_t>(wide + 48)};
  }
  // In a cut file, tensor data can happen to look like an end record.
  return recordAt(file, directory.offset, "PK\1\2", 4) ? std::optional(directory) : std::nullopt;
}

ZipEntry readEntry(ByteReader& directory, const Buffer& file, PageBudget& pages) {
  const Bytes header = directory.take(46);
  if (!asText(header).starts_with("PK\1\2")) throw Error("its zip directory is damaged; get the file again");
  const auto narrowAt = [&](size_t offset) { return loadNumber<uint16_t>(&header[offset]); };
  const auto wideAt = [&](size_t offset) -> uint64_t { return loadNumber<uint32_t>(&header[offset]); };
  const uint16_t method = narrowAt(10);
  ZipEntry entry{.name = std::string(asText(directory.take(narrowAt(28)))),
                 .deflated = method == kDeflated,
                 .crc = loadNumber<uint32_t>(&header[16])};
  std::ranges::replace(entry.name, '\\', '/');
  std::array fields{wideAt(24), wideAt(20), wideAt(42)};
  widenZipFields(fields, directory.take(narrowAt(30)));
  directory.take(narrowAt(32));
  const auto [bytes, storedBytes, localOffset] = fields;

  const auto refuse = [&](std::string_view cause) {
    return Error("the zip entry {} {}", printable(entry.name, 200), cause);
  };
  if ((narrowAt(8) & 1) != 0)
    throw refuse("is encrypted; unzip the archive and zip it again without a password");
  if (!entry.deflated && method != kStored)
    throw refuse(fmt::format("uses compression method {}; zip it again with deflate or none", method));
  const uint8_t* local = recordAt(file, localOffset, kZipLocalHeader, kZipLocalHeaderBytes);
  const auto damaged = [&] { return ZipEntry{.name = entry.name, .isDamaged = true}; };
  if (!local) return damaged();
  pages.touch(local, kZipLocalHeaderBytes);
  const uint64_t offset = localOffset + kZipLocalHeaderBytes + loadNumber<uint16_t>(local + 26) +
                          loadNumber<uint16_t>(local + 28);
  if (offset > file.bytes().size() || storedBytes > file.bytes().size() - offset) return damaged();
  if (entry.deflated) limits::kInflatedBytes.enforce(bytes);
  entry.offset = static_cast<int64_t>(offset);
  entry.storedBytes = static_cast<int64_t>(storedBytes);
  entry.bytes = static_cast<int64_t>(entry.deflated ? bytes : storedBytes);
  return entry;
}

/// They lie all over the file, and one request after another would take long.
std::vector<ByteRange> localHeadersIn(ByteReader directory, uint64_t entries) {
  std::vector<ByteRange> places;
  while (places.size() < entries && directory.rest().size() >= 46) {
    const Bytes header = directory.take(46);
    if (!asText(header).starts_with("PK\1\2")) break;
    const auto narrowAt = [&](size_t offset) { return loadNumber<uint16_t>(&header[offset]); };
    std::array<uint64_t, 3> fields{loadNumber<uint32_t>(&header[24]), loadNumber<uint32_t>(&header[20]),
                                   loadNumber<uint32_t>(&header[42])};
    directory.take(narrowAt(28));
    widenZipFields(fields, directory.take(narrowAt(30)));
    directory.take(narrowAt(32));
    places.push_back(
        {static_cast<int64_t>(std::min<uint64_t>(fields[2], kLargestOffset)), kZipLocalHeaderBytes});
  }
  return places;
}

bool isLitter(const std::string& name) {
  return name.ends_with('/') || name.starts_with("__MACOSX/") || name.starts_with("._") ||
         name.find("/._") != std::string::npos;
}

}  // namespace

void widenZipFields(std::span<uint64_t> fields, Bytes extras) {
  for (ByteReader reader(extras, kSubject); reader.rest().size() >= 4;) {
    const auto id = reader.read<uint16_t>();
    const size_t size = reader.read<uint16_t>();
    ByteReader extra(reader.take(std::min(size, reader.rest().size())), kSubject);
    for (uint64_t& field : fields)
      if (id == 1 && field == UINT32_MAX) field = extra.read<uint64_t>();
  }
}

std::optional<std::vector<ZipEntry>> readZipDirectory(const SourceFile& file) {
  const auto directory = findDirectory(file.header());
  if (!directory) return std::nullopt;
  limits::kZipEntries.enforce(directory->entries);
  ByteReader reader(file.header(), file.bytes().subspan(directory->offset), kSubject);
  if (file.header().isLazy()) file.header().prepare(localHeadersIn(reader, directory->entries));
  PageBudget pages(file.pages());
  std::vector<ZipEntry> entries;
  uint64_t nameBytes = 0;
  for (uint64_t i = 0; i < directory->entries; ++i) {
    ZipEntry entry = readEntry(reader, file.header(), pages);
    limits::kNameBytes.enforce(nameBytes += entry.name.size());
    limits::kHeaderBytes.enforce(reader.position());
    if (!isLitter(entry.name)) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace loupe
