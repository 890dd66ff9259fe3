#include "model/reading/formats/zip/zip_archive.h"

#include <zlib.h>

#include "model/base/io/byte_reader.h"
#include "model/base/io/expanded_source.h"
#include "model/base/io/page_budget.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

constexpr std::string_view kDataDescriptor = "PK\x07\x08";

/// An entry ends at the data descriptor that states its length.
std::optional<int64_t> sizeFromDescriptor(std::string_view data) {
  for (size_t at = data.find(kDataDescriptor); at != std::string_view::npos;
       at = data.find(kDataDescriptor, at + 1)) {
    if (at + 12 <= data.size() && loadNumber<uint32_t>(asBytes(data).data() + at + 8) == at) return at;
  }
  return std::nullopt;
}

void inflateTo(const ByteSink& sink, const ByteView& deflated, size_t enough = SIZE_MAX) {
  constexpr size_t kStepBytes = 1 << 18;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  PageBudget pages(deflated.buffer);
  Bytes input = deflated.bytes;
  std::vector<uint8_t> part(std::min({kStepBytes, enough, 64 + 4 * input.size()}));
  for (int status = Z_OK; status != Z_STREAM_END && stream.total_out < enough;) {
    const Bytes offered = input.first(std::min(input.size(), kStepBytes));
    pages.touch(offered.data(), std::ssize(offered));
    stream.next_in = offered.data();
    stream.avail_in = offered.size();
    stream.next_out = part.data();
    stream.avail_out = part.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END)
      throw Error("its compressed data is damaged; get the file again");
    sink(Bytes(part.data(), stream.next_out));
    input = input.subspan(offered.size() - stream.avail_in);
  }
}

/// What the header before an entry's bytes says.
ZipEntry localEntry(std::string_view header, size_t nameBytes) {
  const uint8_t* start = asBytes(header).data();
  const auto method = loadNumber<uint16_t>(start + 8);
  std::array<uint64_t, 2> sizes{loadNumber<uint32_t>(start + 22), loadNumber<uint32_t>(start + 18)};
  widenZipFields(sizes, asBytes(header.substr(kZipLocalHeaderBytes + nameBytes)));
  ZipEntry entry{.name = std::string(header.substr(kZipLocalHeaderBytes, nameBytes)),
                 .storedBytes = static_cast<int64_t>(std::min<uint64_t>(sizes[1], kLargestOffset)),
                 .deflated = method == Z_DEFLATED,
                 .isDamaged = method != 0 && method != Z_DEFLATED};
  if (entry.deflated) limits::kInflatedBytes.enforce(sizes[0]);
  entry.bytes = entry.deflated ? static_cast<int64_t>(sizes[0]) : entry.storedBytes;
  return entry;
}

}  // namespace

std::vector<ZipEntry> walkZipEntries(const SourceFile& file,
                                     const std::function<std::optional<int64_t>(std::string_view)>& knownSize,
                                     const std::function<bool(std::string_view)>& isLast) {
  PageBudget pages(file.pages());
  const auto fetched = [&](std::string_view rest, size_t count) {
    file.header().fetch(asBytes(rest.substr(0, count)));
    return rest.substr(0, count);
  };
  const auto startsEntry = [&](std::string_view rest) {
    return fetched(rest, kZipLocalHeaderBytes).starts_with(kZipLocalHeader);
  };
  std::vector<ZipEntry> entries;
  for (std::string_view rest = asText(file.bytes());
       startsEntry(rest) && rest.size() >= kZipLocalHeaderBytes;) {
    const uint8_t* header = asBytes(rest).data();
    pages.touch(header, kZipLocalHeaderBytes);
    const size_t nameBytes = loadNumber<uint16_t>(header + 26);
    const size_t dataAt = kZipLocalHeaderBytes + nameBytes + loadNumber<uint16_t>(header + 28);
    if (dataAt > rest.size() || nameBytes > 1024) break;
    ZipEntry entry = localEntry(fetched(rest, dataAt), nameBytes);
    rest.remove_prefix(dataAt);

    const bool hasDescriptor = (loadNumber<uint16_t>(header + 6) & 8) != 0;
    if (entry.isDamaged || (entry.deflated && (hasDescriptor || entry.storedBytes > std::ssize(rest)))) break;
    if (hasDescriptor) {
      const auto size = knownSize(entry.name);
      entry.bytes = entry.storedBytes =
          size ? *size
               : sizeFromDescriptor(fetched(rest, limits::kInflatedPickleBytes.most))
                     .value_or(std::ssize(rest));
    }
    entry.offset = file.size() - std::ssize(rest);
    entries.push_back(entry);
    limits::kZipEntries.enforce(entries.size());
    if (entry.storedBytes > std::ssize(rest) || isLast(entry.name)) break;
    rest.remove_prefix(entry.storedBytes);
    // A descriptor has 16 bytes, or 24 with zip64 sizes.
    if (hasDescriptor) rest.remove_prefix(std::min<size_t>(16, rest.size()));
    if (hasDescriptor && !startsEntry(rest)) rest.remove_prefix(std::min<size_t>(8, rest.size()));
  }
  return entries;
}

std::string inflatedStart(const SourceFile& file, const ZipEntry& entry, size_t count) {
  std::string start;
  inflateTo([&](Bytes part) { start += asText(part); }, file.lazyView({entry.offset, entry.storedBytes}),
            count);
  return start;
}

std::shared_ptr<const ByteSource> inflatedSource(const SourceFilePtr& file, const ZipEntry& entry) {
  const ByteRange deflated{entry.offset, entry.storedBytes};
  return makeExpandedSource(file, entry.bytes, [file, deflated](const ByteSink& sink) {
    inflateTo(sink, file->lazyView(deflated));
  });
}

}  // namespace loupe
