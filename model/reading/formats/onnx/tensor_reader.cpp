#include "model/reading/formats/onnx/tensor_reader.h"

#include <algorithm>

#include "model/base/io/expanded_source.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/validation.h"

namespace loupe::onnx {
namespace {

/// TensorProto's fields.
enum TensorField : uint8_t {
  kDims = 1,
  kDataType,
  kFloatData = 4,
  kInt32Data,
  kInt64Data = 7,
  kTensorName,
  kRawData,
  kDoubleData,
  kUint64Data,
  kExternalData = 13,
  kDataLocation
};

constexpr uint64_t kStringType = 8;

/// By their numbers in TensorProto.DataType.
constexpr auto kDataTypes = [] {
  using enum DType;
  return std::array{Unknown,     F32, U8,  I8,  U16,     I16,  I32,  I64,     Unknown,     BOOL,
                    F16,         F64, U32, U64, C64,     C128, BF16, F8_E4M3, F8_E4M3FNUZ, F8_E5M2,
                    F8_E5M2FNUZ, U4,  I4,  F4,  F8_E8M0, U2,   I2,   F6_E2M3, F6_E3M2};
}();

/// The field that lists values of the dtype, where they are not raw.
TensorField listFieldOf(DType dtype) {
  if (dtype == DType::F32 || dtype == DType::C64) return kFloatData;
  if (dtype == DType::F64 || dtype == DType::C128) return kDoubleData;
  if (dtype == DType::U32 || dtype == DType::U64) return kUint64Data;
  return dtype == DType::I64 ? kInt64Data : kInt32Data;
}

bool isListedAsStored(DType dtype) {
  return listFieldOf(dtype) == kFloatData || listFieldOf(dtype) == kDoubleData;
}

void setOnnxType(TensorInfo& tensor, uint64_t number) {
  tensor.dtype = number < kDataTypes.size() ? kDataTypes[number] : DType::Unknown;
  if (number == kStringType) {
    tensor.unknownTypeName = "STRING";
    tensor.setFault(codes::kNotDecoded, "it holds strings, not numbers");
  } else if (tensor.dtype == DType::Unknown) {
    tensor.unknownTypeName = fmt::format("TYPE_{}", number);
    tensor.setFault(codes::kUnknownType.because(number),
                    fmt::format("the ONNX type {} is not known", number));
  } else if (traitsOf(tensor.dtype).kind == ValueKind::Opaque) {
    tensor.setFault(codes::kNotDecoded, fmt::format("{} is not decoded", tensor.dtypeName()));
  }
}

/// Hands over the listed values as the bytes that raw data would have. A varint's low bytes are those.
void expandList(std::string_view message, uint32_t number, DType dtype, int64_t bytes, const ByteSink& sink) {
  constexpr size_t kStepBytes = 1 << 20;
  std::string step;
  const auto flush = [&] {
    bytes -= std::ssize(step);
    if (bytes < 0) throw Error("it lists more values than its shape has");
    sink(asBytes(step));
    step.clear();
  };
  const auto add = [&](std::string_view part) {
    step += part;
    if (step.size() >= kStepBytes) flush();
  };
  forEachField(message, [&](const Field& field) {
    if (field.number != number) return;
    if (isListedAsStored(dtype)) {
      for (size_t done = 0; done < field.bytes.size(); done += kStepBytes)
        add(field.bytes.substr(done, kStepBytes));
      return;
    }
    forEachVarint(field, [&](uint64_t value) {
      add({std::bit_cast<std::array<char, sizeof value>>(value).data(),
           static_cast<size_t>(traitsOf(dtype).blockBytes)});
    });
  });
  flush();
  if (bytes > 0) throw Error("it lists fewer values than its shape has");
}

void requireSize(TensorInfo& tensor, uint64_t stated) {
  if (tensor.dtype == DType::Unknown)
    tensor.bytes = static_cast<int64_t>(std::min<uint64_t>(stated, kLargestOffset));
  if (std::cmp_not_equal(stated, tensor.bytes))
    tensor.setFault(codes::kSizeMismatch,
                    fmt::format("its shape needs {}, but it has {}", plural(tensor.bytes, "byte"), stated));
}

}  // namespace

struct TensorReader::Proto {
  std::string_view name;
  Shape shape;
  uint64_t type = 0;
  std::optional<Field> raw;
  bool isExternal = false;
  std::string_view location;
  std::optional<std::string_view> offset;
  std::optional<std::string_view> length;

  void take(const Field& field) {
    if (field.number == kDataType) type = field.value;
    if (field.number == kTensorName) name = field.bytes;
    if (field.number == kRawData && !field.isVarint) raw = field;
    if (field.number == kDataLocation) isExternal = field.value == 1;
    if (field.number == kExternalData) takeExternalEntry(field.bytes);
    if (field.number != kDims) return;
    forEachVarint(field, [&](uint64_t size) {
      shape.push_back(static_cast<int64_t>(size));
      limits::kRank.enforce(shape.size());
    });
  }

  void takeExternalEntry(std::string_view entry) {
    std::array<std::string_view, 3> texts;
    forEachField(entry,
                 [&](const Field& field) { texts[field.number < 3 ? field.number : 0] = field.bytes; });
    if (texts[1] == "location") location = texts[2];
    if (texts[1] == "offset") offset = texts[2];
    if (texts[1] == "length") length = texts[2];
  }
};

TensorInfo TensorReader::read(const Field& proto) {
  Proto parsed;
  const bool isWhole = forEachField(proto.bytes, [&](const Field& field) { parsed.take(field); });
  TensorInfo tensor{.name = std::string(parsed.name)};
  if (proto.lacking > 0) tensor.setFault(codes::kTruncated, "the file ends within it");
  if (!isWhole) tensor.setFault(codes::kBadHeader, "its entry ends within a field");
  setOnnxType(tensor, parsed.type);
  tensor.setShape(parsed.shape);
  if (parsed.isExternal) {
    placeOutside(tensor, parsed);
  } else if (parsed.raw) {
    requireSize(tensor, parsed.raw->bytes.size() + parsed.raw->lacking);
    placeInModel(tensor, parsed.raw->bytes);
  } else if (!tensor.fault && tensor.count() > 0) {
    placeListed(tensor, proto.bytes, listFieldOf(tensor.dtype));
  }
  return tensor;
}

TensorInfo TensorReader::readNumbers(std::string_view attribute, uint32_t number, DType dtype,
                                     bool isScalar) {
  int64_t count = 0;
  forEachField(attribute, [&](const Field& field) {
    if (field.number == number && dtype == DType::F32) count += std::ssize(field.bytes) / 4;
    if (field.number == number && dtype != DType::F32)
      forEachVarint(field, [&](uint64_t /*value*/) { ++count; });
  });
  TensorInfo tensor{.dtype = dtype};
  tensor.setShape(isScalar ? Shape() : Shape{count});
  if (tensor.count() > 0) placeListed(tensor, attribute, number);
  return tensor;
}

void TensorReader::placeInModel(TensorInfo& tensor, std::string_view bytes) const {
  tensor.source = file_;
  tensor.offset = tensor.sourceOffset = asBytes(bytes).data() - file_->bytes().data();
}

void TensorReader::placeListed(TensorInfo& tensor, std::string_view message, uint32_t number) const {
  Field last;
  int64_t fields = 0;
  forEachField(message, [&](const Field& field) {
    if (field.number != number) return;
    last = field;
    ++fields;
  });
  if (fields == 1 && isListedAsStored(tensor.dtype) && !last.isVarint) {
    requireSize(tensor, last.bytes.size());
    return placeInModel(tensor, last.bytes);
  }
  // Each value takes a byte at least.
  if (fields == 0 || tensor.bytes / traitsOf(tensor.dtype).blockBytes > std::ssize(message))
    return tensor.setFault(codes::kSizeMismatch, "it lists fewer values than its shape has");
  const ByteRange range{asBytes(message).data() - file_->bytes().data(), std::ssize(message)};
  tensor.source =
      makeExpandedSource(file_, tensor.bytes,
                         [=, file = file_, dtype = tensor.dtype, bytes = tensor.bytes](const ByteSink& sink) {
                           const ByteView view = file->view(range);
                           expandList(asText(view.bytes), number, dtype, bytes, [&](Bytes step) {
                             sink(step);
                             view.buffer->release(view.bytes);
                           });
                         });
}

void TensorReader::placeOutside(TensorInfo& tensor, const Proto& proto) {
  ExternalFile& external = externalFile(proto.location);
  if (external.fault) return tensor.setFault(external.fault->code, external.fault->message);
  const int64_t offset = parseNumber<int64_t>(proto.offset.value_or("0")).value_or(-1);
  const auto length =
      proto.length ? parseNumber<uint64_t>(*proto.length) : std::optional<uint64_t>(tensor.bytes);
  if (offset < 0 || offset > kLargestOffset || !length)
    return tensor.setFault(codes::kBadHeader,
                           "the offset or the length of its external data is no whole number");
  requireSize(tensor, *length);
  tensor.source = external.file;
  tensor.file = external.number;
  tensor.offset = tensor.sourceOffset = offset;
  if (!tensor.fault) external.end = std::max(external.end, offset + tensor.bytes);
}

/// In the Hugging Face cache, the model and its data are both links into a store of blobs.
bool TensorReader::leadsOutside(const Path& path) const {
  const Repository& repository = further_.repository;
  const Path model = repository.resolved(file_->path());
  const Path data = repository.resolved(path);
  const auto isIn = [&](const Path& folder) { return staysInFolder(data.relativeTo(folder).string()); };
  return !isIn(repository.resolved(Path(file_->path()).parent())) && !isIn(model.parent()) &&
         !(model.hasPart("blobs") && data.hasPart("blobs"));
}

TensorReader::ExternalFile& TensorReader::externalFile(std::string_view location) {
  const auto [found, isNew] = externalFiles_.try_emplace(std::string(location));
  ExternalFile& external = found->second;
  if (!isNew) return external;
  limits::kShards.enforce(externalFiles_.size());
  const Path path = further_.repository.beside(file_->path(), location);
  const std::string name = printable(location, 200);
  if (!staysInFolder(location) || leadsOutside(path)) {
    external.fault = {
        codes::kOutsideFolder,
        fmt::format("its data is said to be in '{}', outside the model's folder, and was not read", name)};
    return external;
  }
  try {
    external.file = further_.open(path);
    external.number = static_cast<int>(checkpoint_.files.size());
    checkpoint_.files.push_back({path.string(), external.file->size(), 0, external.file});
  } catch (const Error& error) {
    external.fault = {codes::kMissingShard, fmt::format("its data is in {}, which {}", name, error.what())};
  }
  return external;
}

void TensorReader::finish() {
  for (const auto& [name, external] : externalFiles_)
    if (external.file && external.end > external.file->size())
      checkpoint_.findings.push_back(
          {codes::kTruncated,
           fmt::format("{} is truncated: it lacks {} of {}; resume or repeat the download",
                       printable(name, 200), plural(external.end - external.file->size(), "byte"),
                       groupDigits(external.end))});
}

}  // namespace loupe::onnx
