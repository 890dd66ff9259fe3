#include "model/formats/numpy/npy_array.h"

#include <re2/re2.h>
#include "model/io/byte_reader.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The header is a Python dict, whose three values have few forms.
std::string npyField(std::string_view header, std::string_view key, std::string_view form) {
  const re2::RE2 pattern(fmt::format(R"([{{,]\s*['"]{}['"]\s*:\s*({}))", key, form), re2::RE2::Latin1);
  std::string value;
  if (!re2::RE2::PartialMatch(re2::StringPiece(header.data(), header.size()), pattern, &value))
    throw Error("its NumPy header has no readable '{}'", key);
  return value;
}

Shape npyShape(std::string_view tuple) {
  Shape shape;
  for (std::string_view size : split(tuple.substr(1, tuple.size() - 2), ',')) {
    size = trimmed(size);
    // Python 2 marked long integers.
    if (size.ends_with('L')) size.remove_suffix(1);
    if (!size.empty()) shape.push_back(parseNumber<int64_t>(size).value_or(-1));
    limits::kRank.enforce(shape.size());
  }
  return shape;
}

}  // namespace

bool isNpy(Bytes file) {
  return asText(file).starts_with(kNpyMagic);
}

TensorInfo readNpyHeader(Bytes start) {
  if (!isNpy(start)) throw Error("it is no NumPy .npy file");
  ByteReader reader(start, "its NumPy header");
  const int version = reader.take(kNpyMagic.size() + 2)[kNpyMagic.size()];
  if (version < 1 || version > 3)
    throw Error("it has .npy version {}, and only versions 1 to 3 are read", version);
  const uint32_t length = version == 1 ? reader.read<uint16_t>() : reader.read<uint32_t>();
  limits::kNpyHeaderBytes.enforce(length);
  const std::string_view header = asText(reader.take(length));

  TensorInfo array{.sourceOffset = reader.position()};
  const std::string descr = npyField(header, "descr", R"('[^']+'|"[^"]+"|\[)");
  const std::string code = descr == "[" ? "records" : descr.substr(1, descr.size() - 2);
  array.bigEndian = code.starts_with('>');
  array.dtype = dtypeWithNumpyCode(code.substr(std::min(code.find_first_not_of("<>|="), code.size())));
  if (array.dtype == DType::Unknown) {
    array.unknownTypeName = printable(code, 40);
    array.setFault(codes::kUnknownType.because(code),
                   fmt::format("the NumPy type {} is not read", array.unknownTypeName));
  }
  array.setShape(npyShape(npyField(header, "shape", R"(\([^)]*\))")));
  if (npyField(header, "fortran_order", "True|False") == "True" && isSoundShape(array.shape))
    array.strides = reversed(contiguousStrides(reversed(array.shape)));
  return array;
}

}  // namespace loupe
