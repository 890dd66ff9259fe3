#include "model/reading/formats/pytorch/pickled_objects.h"

#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

using pickle::Kind;
using pickle::Object;
using pickle::Value;
using Arguments = std::span<const Value>;

void setType(TensorInfo& tensor, DType dtype, std::string_view torchName) {
  tensor.dtype = dtype;
  if (dtype != DType::Unknown) return;
  tensor.unknownTypeName = printable(torchName, 64);
  tensor.setFault(codes::kUnknownType,
                  fmt::format("the PyTorch type '{}' is not known", tensor.unknownTypeName));
}

/// PyTorch counts F4 in pairs. Like safetensors, this counts its values, which doubles the last axis.
void unpairF4(TensorInfo& tensor) {
  if (tensor.shape.empty()) tensor.shape = tensor.strides = {1};
  if (tensor.strides.back() != 1 && tensor.shape.back() != 1)
    tensor.setFault(codes::kNotDecoded, "pairs of F4 values are decoded only where they lie side by side");
  Strides strides = tensor.strides;
  for (int64_t& stride : strides) stride *= 2;
  strides.back() = 1;
  tensor.shape.back() *= 2;
  tensor.setShape(tensor.shape);
  tensor.strides = strides;
}

void setGeometry(TensorInfo& tensor, const Value& sizes, const Value& steps) {
  const auto shape = pickle::integersOf(sizes);
  const auto strides = pickle::integersOf(steps);
  if (!shape) tensor.setFault(codes::kBadShape, "its size is not a list of whole numbers");
  tensor.setShape(shape.value_or(Shape{0}));
  const auto isStride = [](int64_t stride) { return stride >= 0 && stride <= limits::kElements.most; };
  if (!strides || strides->size() != tensor.shape.size() || !std::ranges::all_of(*strides, isStride)) {
    tensor.setFault(codes::kBadShape, "its strides do not fit its shape");
  } else if (isSoundShape(tensor.shape)) {
    tensor.strides = *strides;
    if (tensor.dtype == DType::F4) unpairF4(tensor);
  }
}

void place(TensorInfo& tensor, const StorageReference& storage, int64_t firstElement,
           const PickleContext& context) {
  const auto found = context.storages.find(storage.key);
  if (found == context.storages.end()) {
    if (context.truncated) tensor.setFault(codes::kTruncated, "the file ends before its data");
    tensor.setFault(codes::kBadData,
                    fmt::format("its storage '{}' is not in the file", printable(storage.key)));
    return;
  }
  const StoragePlace& place = found->second;
  if (place.isDamaged) {
    tensor.setFault(codes::kBadData, "its zip entry is damaged; get the file again");
    return;
  }
  if (!place.source) tensor.setFault(codes::kTruncated, "the file ends before its data");
  if (firstElement < 0 || firstElement > limits::kElements.most) {
    tensor.setFault(codes::kBadShape, "its offset within its storage is not valid");
    return;
  }
  // The size of an unknown type's elements is unknown too, so its raw bytes are the whole storage.
  const bool isKnown = tensor.dtype != DType::Unknown;
  const int64_t skipped =
      isKnown ? (storage.viewOffset + firstElement) * traitsOf(tensor.dtype).blockBytes : 0;
  if (!isKnown) tensor.bytes = place.bytes;
  if (tensor.count() > 0 && skipped + tensor.extent() > place.bytes) {
    tensor.setFault(
        codes::kSizeMismatch,
        fmt::format("its shape and strides reach past the {} of its storage", plural(place.bytes, "byte")));
    return;
  }
  tensor.source = place.source;
  tensor.sourceOffset = place.offset + skipped;
  if (place.source == context.file) tensor.offset = tensor.sourceOffset;
  tensor.storage = place.number;
  tensor.bigEndian = context.bigEndian;
}

std::optional<StorageReference> storageIn(const Value& value) {
  const Object* id = pickle::asObject(value, Kind::Persistent);
  return id ? StorageReference::from(*id) : std::nullopt;
}

/// The arguments begin with storage, offset, size and stride. Without a `dtype`, the storage's class gives
/// it.
TensorInfo view(Arguments arguments, const PickleContext& context, const Value& dtype = {}) {
  TensorInfo tensor;
  const auto storage = storageIn(pickle::itemAt(arguments, 0));
  if (const std::string_view name = pickle::shortName(dtype); !name.empty())
    setType(tensor, torchDTypeNamed(name), name);
  else if (storage)
    setType(tensor, storage->dtype, storage->className);
  setGeometry(tensor, pickle::itemAt(arguments, 2), pickle::itemAt(arguments, 3));
  if (storage)
    place(tensor, *storage, pickle::integerOf(pickle::itemAt(arguments, 1)).value_or(-1), context);
  else
    tensor.setFault(codes::kNotDecoded, "it was pickled without torch.save, in a form that is not read");
  return tensor;
}

TensorInfo withFlags(TensorInfo tensor, const Value& flags) {
  tensor.conjugated = pickle::isTrue(pickle::lookUp(flags, "conj"));
  tensor.negated = pickle::isTrue(pickle::lookUp(flags, "neg"));
  if (tensor.negated && isInteger(traitsOf(tensor.dtype).kind))
    tensor.setFault(codes::kNotDecoded, "negated views of integers are not read");
  return tensor;
}

/// One number, a list of them or a tensor, as a vector.
std::optional<TensorInfo> parameterVector(const Value& value, const PickleContext& context) {
  if (const Object* object = pickle::asObject(value, Kind::Instance)) {
    if (object->name != "torch._utils._rebuild_tensor_v2" || !object->arguments) return std::nullopt;
    return view(object->arguments->items, context);
  }
  // Old files have lists, as long as a layer is wide.
  const Arguments numbers =
      std::holds_alternative<Object*>(value) ? pickle::itemsOf(value) : Arguments(&value, 1);
  if (numbers.size() > 1 << 16) return std::nullopt;
  std::string bytes;
  for (const Value& item : numbers) {
    const auto* real = std::get_if<double>(&item);
    const auto integer = pickle::integerOf(item);
    if (!real && !integer) return std::nullopt;
    const double exact = real ? *real : static_cast<double>(integer.value_or(0));
    // PyTorch multiplies by a whole tensor's scale as a float, but by a channel's as a double.
    const double used = real && numbers.data() == &value ? static_cast<float>(exact) : exact;
    const auto stored = std::bit_cast<std::array<char, sizeof(double)>>(used);
    bytes.append(stored.data(), stored.size());
  }
  TensorInfo vector;
  vector.dtype = DType::F64;
  vector.setShape({std::ssize(numbers)});
  vector.source = makeOwnedSource(std::move(bytes));
  return vector;
}

std::optional<TensorInfo> broadcastParameter(const Value& value, const TensorInfo& codes,
                                             std::optional<int64_t> axis, const PickleContext& context) {
  auto vector = parameterVector(value, context);
  if (!vector || vector->fault || vector->shape.size() != 1) return std::nullopt;
  if (vector->sourceOffset + vector->extent() > vector->source->size()) return std::nullopt;
  if (axis && (*axis < 0 || *axis >= std::ssize(codes.shape))) return std::nullopt;
  if (vector->shape.front() != (axis ? codes.shape[*axis] : 1)) return std::nullopt;
  Strides strides(codes.shape.size());
  if (axis) strides[*axis] = vector->strides.front();
  vector->shape = codes.shape;
  vector->strides = strides;
  return vector;
}

TensorInfo quantised(Arguments arguments, const PickleContext& context) {
  TensorInfo tensor = view(arguments, context);
  const Arguments parameters = pickle::itemsOf(pickle::itemAt(arguments, 4));
  const auto axis = pickle::integerOf(pickle::itemAt(parameters, 3));
  auto scales = broadcastParameter(pickle::itemAt(parameters, 1), tensor, axis, context);
  auto zeroPoints = broadcastParameter(pickle::itemAt(parameters, 2), tensor, axis, context);
  if (scales && zeroPoints) {
    tensor.affine = std::make_shared<AffineCoding>(std::move(*scales), std::move(*zeroPoints));
  } else {
    tensor.setFault(context.truncated ? codes::kTruncated : codes::kBadData,
                    "its scales or zero points are unreadable");
  }
  return tensor;
}

TensorInfo withoutData(Arguments arguments) {
  TensorInfo tensor;
  tensor.setFault(codes::kNoData, "it was saved on the meta device, with no data");
  const std::string_view dtype = pickle::shortName(pickle::itemAt(arguments, 0));
  setType(tensor, torchDTypeNamed(dtype), dtype);
  setGeometry(tensor, pickle::itemAt(arguments, 1), pickle::itemAt(arguments, 2));
  tensor.bytes = 0;
  return tensor;
}

std::optional<TensorInfo> rebuild(std::string_view function, Arguments arguments,
                                  const PickleContext& context) {
  constexpr std::string_view kModule = "torch._utils._rebuild_";
  if (!function.starts_with(kModule)) return std::nullopt;
  function.remove_prefix(kModule.size());
  const auto argument = [&](size_t position) { return pickle::itemAt(arguments, position); };
  if (function == "tensor" || function == "tensor_v2")
    return withFlags(view(arguments, context), argument(6));
  if (function == "tensor_v3") return withFlags(view(arguments, context, argument(6)), argument(7));
  if (function == "qtensor") return quantised(arguments, context);
  if (function == "meta_tensor_no_storage") return withoutData(arguments);
  return std::nullopt;
}

}  // namespace

std::optional<TensorInfo> torchTensorFrom(const Object& object, const PickleContext& context) {
  if (object.kind == Kind::Persistent) {
    const auto storage = StorageReference::from(object);
    if (!storage) return std::nullopt;
    TensorInfo tensor;
    setType(tensor, storage->dtype, storage->className);
    tensor.setShape({storage->count - storage->viewOffset});
    place(tensor, *storage, 0, context);
    return tensor;
  }
  if (object.kind != Kind::Instance || !object.arguments) return std::nullopt;
  // The oldest tensors are plain objects whose state holds the arguments.
  const Arguments state = pickle::itemsOf(object.state);
  if (object.name.starts_with("torch.") && state.size() == 4 && storageIn(state.front()))
    return view(state, context);
  return rebuild(object.name, object.arguments->items, context);
}

}  // namespace loupe
