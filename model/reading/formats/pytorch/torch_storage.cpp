#include "model/reading/formats/pytorch/torch_storage.h"

#include "model/base/tensor/limits.h"

namespace loupe {
namespace {

struct TorchType {
  std::string_view name;
  std::string_view storageClass;
  DType dtype;
};

constexpr auto kTorchTypes = std::to_array<TorchType>({
    {"float64", "DoubleStorage", DType::F64},
    {"float32", "FloatStorage", DType::F32},
    {"float16", "HalfStorage", DType::F16},
    {"bfloat16", "BFloat16Storage", DType::BF16},
    {"int64", "LongStorage", DType::I64},
    {"int32", "IntStorage", DType::I32},
    {"int16", "ShortStorage", DType::I16},
    {"int8", "CharStorage", DType::I8},
    {"uint8", "ByteStorage", DType::U8},
    {"uint8", "UntypedStorage", DType::U8},
    {"bool", "BoolStorage", DType::BOOL},
    {"complex128", "ComplexDoubleStorage", DType::C128},
    {"complex64", "ComplexFloatStorage", DType::C64},
    {"qint8", "QInt8Storage", DType::QINT8},
    {"quint8", "QUInt8Storage", DType::QUINT8},
    {"qint32", "QInt32Storage", DType::QINT32},
    {"quint4x2", "QUInt4x2Storage", DType::Unknown},
    {"quint2x4", "QUInt2x4Storage", DType::Unknown},
    {"complex32", "", DType::C32},
    {"uint64", "", DType::U64},
    {"uint32", "", DType::U32},
    {"uint16", "", DType::U16},
    {"float8_e4m3fn", "", DType::F8_E4M3},
    {"float8_e5m2", "", DType::F8_E5M2},
    {"float8_e4m3fnuz", "", DType::F8_E4M3FNUZ},
    {"float8_e5m2fnuz", "", DType::F8_E5M2FNUZ},
    {"float8_e8m0fnu", "", DType::F8_E8M0},
    {"float4_e2m1fn_x2", "", DType::F4},
});

bool isCount(int64_t number) {
  return number >= 0 && number <= limits::kElements.most;
}

}  // namespace

std::optional<StorageReference> StorageReference::from(const pickle::Object& persistentId) {
  if (pickle::textOf(persistentId.argument(0)) != "storage") return std::nullopt;
  StorageReference reference;
  reference.className = pickle::shortName(persistentId.argument(1));
  reference.key = pickle::textOf(persistentId.argument(2)).substr(0, 256);
  reference.count = pickle::integerOf(persistentId.argument(4)).value_or(-1);
  reference.viewOffset =
      pickle::integerOf(pickle::itemAt(pickle::itemsOf(persistentId.argument(5)), 1)).value_or(0);
  if (reference.className.empty() || !isCount(reference.count) || !isCount(reference.viewOffset))
    return std::nullopt;
  const auto* type = std::ranges::find(kTorchTypes, reference.className, &TorchType::storageClass);
  if (type != kTorchTypes.end()) {
    reference.dtype = type->dtype;
    reference.elementBytes = traitsOf(type->dtype).blockBytes;
  }
  return reference;
}

DType torchDTypeNamed(std::string_view name) {
  const auto* type = std::ranges::find(kTorchTypes, name, &TorchType::name);
  return type == kTorchTypes.end() ? DType::Unknown : type->dtype;
}

}  // namespace loupe
