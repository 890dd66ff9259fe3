#include "model/reading/formats/pytorch/pickled_objects.h"

#include "model/base/io/expanded_source.h"
#include "model/base/io/page_budget.h"
#include "model/base/tensor/half.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

using pickle::Object;
using pickle::Value;

struct NumpyType {
  std::string_view code;
  DType dtype = DType::Unknown;
  bool bigEndian = false;
};

NumpyType typeOf(const Value& value) {
  const Object* object = pickle::asObject(value, pickle::Kind::Instance);
  if (!object) return {};
  const std::string_view code = pickle::textOf(object->argument(0));
  return {code, dtypeWithNumpyCode(code),
          pickle::textOf(pickle::itemAt(pickle::itemsOf(object->state), 1)) == ">"};
}

bool isNumpy(const Object& object, std::string_view function) {
  return object.kind == pickle::Kind::Instance && object.name.starts_with("numpy.") &&
         object.name.ends_with(function);
}

/// Undoes the UTF-8 in which a Latin1Blob keeps its bytes. `text` must not end inside a character.
std::string latin1Bytes(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    const bool isPair = lead >= 0xC0 && i + 1 < text.size();
    bytes += static_cast<char>(isPair ? lead << 6 | (text[++i] & 0x3F) : lead);
  }
  return bytes;
}

std::shared_ptr<const ByteSource> latin1Source(std::string_view text, int64_t size,
                                               const PickleContext& context) {
  const int64_t offset = asBytes(text).data() - context.pickleBytes.data();
  const auto expand = [origin = context.pickleSource, offset,
                       length = std::ssize(text)](const ByteSink& sink) {
    constexpr size_t kStepBytes = 1 << 20;
    const ByteView stored = origin->view({offset, length});
    PageBudget pages(stored.buffer);
    for (Bytes rest = stored.bytes; !rest.empty();) {
      size_t step = std::min(rest.size(), kStepBytes);
      if (step < rest.size() && rest[step - 1] >= 0xC0) ++step;
      pages.touch(rest.data(), static_cast<int64_t>(step));
      sink(asBytes(latin1Bytes(asText(rest.first(step)))));
      rest = rest.subspan(step);
    }
  };
  return makeExpandedSource(context.pickleSource, size, expand);
}

/// Python 2 keeps bytes in texts.
std::string_view storedBytes(const Value& data) {
  if (const auto* blob = std::get_if<pickle::Blob>(&data)) return blob->bytes;
  if (const auto* blob = std::get_if<pickle::Latin1Blob>(&data)) return blob->utf8;
  return pickle::textOf(data);
}

void placeData(TensorInfo& tensor, const Value& data, const PickleContext& context) {
  const Bytes stored = asBytes(storedBytes(data));
  const bool isLatin1 = std::holds_alternative<pickle::Latin1Blob>(data);
  if (stored.empty() && tensor.bytes == 0) {
    tensor.source = makeOwnedSource("");
    return;
  }
  const bool inPickle = std::greater_equal()(stored.data(), context.pickleBytes.data()) &&
                        std::less()(stored.data(), std::to_address(context.pickleBytes.end()));
  if (!inPickle || std::ssize(stored) < tensor.bytes ||
      std::ssize(stored) > tensor.bytes * (isLatin1 ? 2 : 1)) {
    tensor.setFault(codes::kSizeMismatch,
                    "the NumPy array's data does not have the size that its shape needs");
  } else if (isLatin1) {
    tensor.source = latin1Source(asText(stored), tensor.bytes, context);
  } else {
    tensor.source = context.pickleSource;
    tensor.sourceOffset = stored.data() - context.pickleBytes.data();
    if (tensor.source == context.file) tensor.offset = tensor.sourceOffset;
  }
}

TensorInfo array(const Value& sizes, const Value& dtype, bool columnMajor, const Value& data,
                 const PickleContext& context) {
  const NumpyType type = typeOf(dtype);
  TensorInfo tensor;
  tensor.dtype = type.dtype;
  tensor.bigEndian = type.bigEndian;
  const auto shape = pickle::integersOf(sizes);
  if (!shape) tensor.setFault(codes::kBadShape, "its shape is not a list of whole numbers");
  tensor.setShape(shape.value_or(Shape{0}));
  if (type.dtype == DType::Unknown) {
    tensor.unknownTypeName = fmt::format("numpy.{}", printable(type.code, 32));
    tensor.setFault(codes::kNotDecoded, "the NumPy array holds no plain numbers");
  }
  if (tensor.fault) return tensor;
  if (columnMajor) tensor.strides = reversed(contiguousStrides(reversed(tensor.shape)));
  placeData(tensor, data, context);
  return tensor;
}

MetadataValue scalarValue(const NumpyType& type, const uint8_t* bytes) {
  const auto load = [&]<class Number>(Number /*type*/, int part = 0) {
    return loadNumber<Number>(bytes + part * sizeof(Number), type.bigEndian);
  };
  switch (type.dtype) {
    case DType::BOOL: return bytes[0] != 0;
    case DType::F16: return Scalar(halfToFloat(load(uint16_t{})));
    case DType::F32: return Scalar(load(float{}));
    case DType::F64: return Scalar(load(double{}));
    case DType::C64: return Scalar(Complex{load(float{}), load(float{}, 1)});
    case DType::C128: return Scalar(Complex{load(double{}), load(double{}, 1)});
    case DType::I8: return Scalar(int64_t{load(int8_t{})});
    case DType::I16: return Scalar(int64_t{load(int16_t{})});
    case DType::I32: return Scalar(int64_t{load(int32_t{})});
    case DType::I64: return Scalar(load(int64_t{}));
    case DType::U8: return Scalar(uint64_t{load(uint8_t{})});
    case DType::U16: return Scalar(uint64_t{load(uint16_t{})});
    case DType::U32: return Scalar(uint64_t{load(uint32_t{})});
    default: return Scalar(load(uint64_t{}));
  }
}

}  // namespace

std::optional<TensorInfo> numpyArrayFrom(const Object& object, const PickleContext& context) {
  if (isNumpy(object, "._frombuffer")) {
    const bool columnMajor = pickle::textOf(object.argument(3)) == "F";
    TensorInfo tensor =
        array(object.argument(2), object.argument(1), columnMajor, object.argument(0), context);
    if (pickle::textOf(object.argument(3)) != "C" && !columnMajor)
      tensor.setFault(codes::kNotDecoded, "the NumPy array is stored in neither row nor column order");
    return tensor;
  }
  const auto state = pickle::itemsOf(object.state);
  if (!isNumpy(object, "._reconstruct") || state.size() != 5 || numpyObjectsIn(object)) return std::nullopt;
  return array(state[1], state[2], pickle::isTrue(state[3]), state[4], context);
}

std::optional<MetadataEntry> numpyScalarFrom(const Object& object) {
  if (!isNumpy(object, ".scalar")) return std::nullopt;
  const NumpyType type = typeOf(object.argument(0));
  const std::string_view stored = storedBytes(object.argument(1)).substr(0, 64);
  const std::string bytes = std::holds_alternative<pickle::Latin1Blob>(object.argument(1))
                                ? latin1Bytes(stored)
                                : std::string(stored);
  const DTypeTraits& traits = traitsOf(type.dtype);
  if (type.dtype == DType::Unknown || std::ssize(bytes) != traits.blockBytes) return std::nullopt;
  return MetadataEntry{"", lowerCase(traits.name), scalarValue(type, asBytes(bytes).data())};
}

const Value* numpyObjectsIn(const Object& object) {
  const Value& data = pickle::itemAt(pickle::itemsOf(object.state), 4);
  return isNumpy(object, "._reconstruct") && pickle::asObject(data, pickle::Kind::Sequence) ? &data : nullptr;
}

}  // namespace loupe
