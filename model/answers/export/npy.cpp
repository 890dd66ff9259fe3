#include "model/answers/export/npy.h"

#include <re2/re2.h>
#include <ostream>

#include "model/answers/export/value_stream.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::string_view kMagic("\x93NUMPY\1\0", 8);

template <class Number>
void writeRaw(std::ostream& out, std::span<Number> numbers) {
  out.write(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
}

void writeHeader(std::ostream& out, std::string_view typeCode, const Shape& shape, bool transposes) {
  std::string sizes;
  for (const int64_t size : transposes ? reversed(shape) : shape) sizes += fmt::format("{},", size);
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': {}, 'shape': ({})}}", typeCode,
                                   transposes ? "True" : "False", sizes);
  header.append(63 - (kMagic.size() + 2 + header.size()) % 64, ' ').push_back('\n');
  out << kMagic << static_cast<char>(header.size() % 256) << static_cast<char>(header.size() / 256) << header;
}

DType dtypeOfScalars(ValueKind kind) {
  switch (kind) {
    case ValueKind::Signed: return DType::I64;
    case ValueKind::Unsigned: return DType::U64;
    case ValueKind::Complex: return DType::C128;
    case ValueKind::Double: return DType::F64;
    default: return DType::F32;
  }
}

}  // namespace

bool isExportedNpy(std::string_view content) {
  static const re2::RE2 kHeader(
      R"((?s)..\{'descr': '<\w+', 'fortran_order': \w+, 'shape': \((\d+,)*\)\} *\n)", re2::RE2::Latin1);
  if (!content.starts_with(kMagic)) return false;
  re2::StringPiece rest(content.data() + kMagic.size(),
                        std::min<size_t>(content.size() - kMagic.size(), 4096));
  return re2::RE2::Consume(&rest, kHeader);
}

void writeNpy(const Tensor& tensor, const Slice& slice, std::ostream& out, const Work& work,
              bool transposes) {
  const std::string_view storedCode = numpyCodeOf(tensor.layout().elementType.value_or(DType::Unknown));
  const DType decoded = dtypeOfScalars(tensor.layout().kind);
  writeHeader(out, storedCode.empty() ? numpyCodeOf(decoded) : storedCode, slice.shape, transposes);
  std::vector<float> floats;
  const bool needsScalars = storedCode.empty() && decoded != DType::F32;
  const int64_t valueBytes = needsScalars ? 2 * sizeof(Scalar) : 2 * traitsOf(decoded).blockBytes;
  forEachTileInOrder(tensor, slice.region, valueBytes, work, [&](Tensor::Reader& reader, const Region& tile) {
    if (!storedCode.empty()) {
      writeRaw(out, reader.elements(tile));
    } else if (decoded == DType::F32) {
      floats.resize(valueCount(tile));
      reader.read(tile, floats);
      writeRaw(out, std::span(floats));
    } else {
      for (const Scalar& value : readExactly(tensor, tile, work.stop))
        std::visit([&](const auto& number) { writeRaw(out, std::span(&number, 1)); }, value);
    }
  });
  tensor.verifyUnchanged();
}

}  // namespace loupe
