#include "model/reading/formats/numpy/npy_array.h"

#include <re2/re2.h>
#include "model/base/io/byte_reader.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"

namespace loupe {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The header is a Python dict, whose three values have few forms.
class NpyField {
public:
  NpyField(std::string_view key, std::string_view form)
      : key_(key), pattern_(fmt::format(R"([{{,]\s*['"]{}['"]\s*:\s*({}))", key, form), re2::RE2::Latin1) {}

  std::string in(std::string_view header) const {
    std::string value;
    if (!re2::RE2::PartialMatch(re2::StringPiece(header.data(), header.size()), pattern_, &value))
      throw Error("its NumPy header has no readable '{}'", key_);
    return value;
  }

private:
  std::string_view key_;
  re2::RE2 pattern_;
};

/// Leaves the reader at the start of the dict.
uint32_t readDictLength(ByteReader& reader) {
  if (!isNpy(reader.rest())) throw Error("it is no NumPy .npy file");
  const int version = reader.take(kNpyMagic.size() + 2)[kNpyMagic.size()];
  if (version < 1 || version > 3)
    throw Error("it has .npy version {}, and only versions 1 to 3 are read", version);
  const uint32_t length = version == 1 ? reader.read<uint16_t>() : reader.read<uint32_t>();
  limits::kNpyHeaderBytes.enforce(length);
  return length;
}

void setNumpyType(TensorInfo& array, const std::string& descr) {
  const std::string code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  array.bigEndian = descr.starts_with('>');
  array.dtype = dtypeWithNumpyCode(code);
  if (array.dtype != DType::Unknown) return;
  array.unknownTypeName = printable(descr, 40);
  // That is what np.save makes of the types that ml_dtypes adds.
  if (isAmong(code, "V1 V2 f1")) {
    array.lostTypeBytes = code.back() - '0';
    array.setFault(codes::kUnknownType.because(code),
                   fmt::format("NumPy kept only the size of its type ({}); choose what to read it as, such "
                               "as --read-as {}",
                               array.unknownTypeName,
                               code == "V2"   ? "BF16"
                               : code == "V1" ? "F8_E4M3"
                                              : "F8_E5M2"));
  } else if (code.starts_with('O')) {
    array.unknownTypeName = kNumpyObjects;
    array.setFault(codes::kNotDecoded, "it holds pickled Python objects, which are never run");
  } else {
    array.setFault(codes::kUnknownType.because(code),
                   fmt::format("the NumPy type {} is not read", array.unknownTypeName));
  }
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

int64_t npyHeaderSize(Bytes start) {
  ByteReader reader(start, "its NumPy header");
  const uint32_t length = readDictLength(reader);
  return reader.position() + length;
}

TensorInfo readNpyHeader(Bytes start) {
  static const NpyField kDescr("descr", R"('[^']+'|"[^"]+"|\[)");
  static const NpyField kShape("shape", R"(\([^)]*\))");
  static const NpyField kOrder("fortran_order", "True|False");
  ByteReader reader(start, "its NumPy header");
  const std::string_view header = asText(reader.take(readDictLength(reader)));

  TensorInfo array{.sourceOffset = reader.position()};
  const std::string descr = kDescr.in(header);
  // np.save pickles the whole array if any field of its records holds objects.
  static const re2::RE2 kFieldOfObjects(R"(,\s*['"][<>|=]?O\d*['"])", re2::RE2::Latin1);
  if (descr != "[")
    setNumpyType(array, descr.substr(1, descr.size() - 2));
  else
    setNumpyType(array, re2::RE2::PartialMatch(std::string(header), kFieldOfObjects) ? "O" : "records");
  array.setShape(npyShape(kShape.in(header)));
  if (array.lostTypeBytes > 0) array.bytes = array.count() * array.lostTypeBytes;
  if (kOrder.in(header) == "True" && isSoundShape(array.shape))
    array.strides = reversed(contiguousStrides(reversed(array.shape)));
  return array;
}

}  // namespace loupe
