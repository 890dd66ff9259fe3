#include "model/reading/formats/pytorch/pickled_objects.h"

#include <unordered_set>

#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

using pickle::Kind;
using pickle::Object;
using pickle::Value;

/// Plain values beyond this are left out with a note: they must not keep the tensors from being listed.
constexpr size_t kMetadataBytes = 32 << 20;

/// Calls that stand for their first argument.
constexpr auto kWrappers = std::to_array<std::string_view>({
    "torch._utils._rebuild_parameter",
    "torch._utils._rebuild_device_tensor_from_",
    "torch._utils._rebuild_xla_tensor",
    "torch.nn.parameter.Parameter",
    "torch.jit._pickle.",
    "torch.Size",
    "builtins.set",
    "builtins.frozenset",
    "collections.Counter",
});

class ObjectWalker {
public:
  ObjectWalker(std::string_view prefix, const PickleContext& context, Checkpoint& checkpoint)
      : context_(context), checkpoint_(checkpoint), path_(prefix), pathParts_(prefix.empty() ? 0 : 1) {}

  void visit(const Value& value) {
    spend(1);
    const auto* object = std::get_if<Object*>(&value);
    if (metadataIsCut_ && (!object || withoutTensors_.contains(*object))) return;
    if (auto entry = plainValueFrom(value, metadataRoom()))
      addMetadata(std::move(*entry), 0);
    else if (object && std::ranges::count(entered_, *object) == 0)
      enter(**object);
  }

private:
  void spend(uint64_t visits) { limits::kPickleVisits.enforce(visits_ += visits); }

  void enter(const Object& object) {
    entered_.push_back(&object);
    limits::kNesting.enforce(entered_.size());
    spend(entered_.size() / 16);
    const size_t tensorsBefore = checkpoint_.tensors.size();
    if (object.kind == Kind::Sequence || object.kind == Kind::Dict)
      visitItems(object);
    else
      visitRecord(object);
    if (metadataIsCut_ && checkpoint_.tensors.size() == tensorsBefore) withoutTensors_.insert(&object);
    entered_.pop_back();
  }

  void visitAs(std::string_view name, const Value& value) {
    if (name == "_modules" || name == "_parameters" || name == "_buffers") {
      visit(value);
      return;
    }
    spend(name.size() / 32);
    limits::kNameBytes.enforce(path_.size() + name.size());
    const size_t length = path_.size();
    if (pathParts_++ > 0) path_ += '.';
    path_ += name;
    visit(value);
    path_.resize(length);
    --pathParts_;
  }

  void visitKeyed(const Value& key, const Value& value) {
    if (const auto* text = std::get_if<pickle::Text>(&key))
      visitAs(text->utf8, value);
    else
      visitAs(keyText(key), value);
  }

  static std::string keyText(const Value& key) {
    const auto plainText = [](const Value& part) {
      const auto entry = plainValueFrom(part, 200);
      return entry ? summaryText(entry->value, 200) : "?";
    };
    if (const auto* flag = std::get_if<bool>(&key)) return *flag ? "True" : "False";
    const auto parts = pickle::itemsOf(key);
    if (parts.empty()) return plainText(key);
    std::string text;
    for (const Value& part : parts.first(std::min<size_t>(parts.size(), 8)))
      text += fmt::format("{}{}", text.empty() ? "(" : ", ", plainText(part));
    return text + ")";
  }

  void visitItems(const Object& object) {
    const std::span<const Value> items = object.items;
    if (object.itemsArePairs)
      for (size_t i = 0; i < items.size(); i += 2) visitKeyed(items[i], items[i + 1]);
    else if (!items.empty() && !addArray(items))
      for (size_t i = 0; i < items.size(); ++i) visitAs(std::to_string(i), items[i]);
  }

  void visitRecord(const Object& object) {
    if (addTensor(torchTensorFrom(object, context_)) || addTensor(numpyArrayFrom(object, context_))) return;
    if (const Value* objects = numpyObjectsIn(object)) {
      visit(*objects);
    } else if (object.name == "torch._utils._rebuild_sparse_tensor") {
      visitSparse(object);
    } else if (object.name.starts_with("torch.") &&
               object.name.find("._rebuild_from_type") != std::string::npos) {
      visitSubclass(object);
    } else if (std::ranges::any_of(kWrappers,
                                   [&](auto wrapper) { return object.name.starts_with(wrapper); })) {
      visit(object.argument(0));
    } else if (object.kind == Kind::Instance) {
      visitArguments(object);
      visitItems(object);
      visitState(object.state, object.name == "collections.OrderedDict");
    }
  }

  void visitArguments(const Object& object) {
    if (!object.arguments || object.name == "copyreg._reconstructor") return;
    if (object.name == "collections.OrderedDict") {
      // Python 2 passes the items as a list of pairs.
      for (const Value& pair : pickle::itemsOf(object.argument(0)))
        visitKeyed(pickle::itemAt(pickle::itemsOf(pair), 0), pickle::itemAt(pickle::itemsOf(pair), 1));
      return;
    }
    if (object.name == "collections.defaultdict") return;
    const std::span<const Value> arguments = object.arguments->items;
    for (size_t i = 0; i < arguments.size(); ++i) visitAs(std::to_string(i), arguments[i]);
  }

  void visitState(const Value& state, bool isStateDict = false) {
    // A state_dict's only attribute is `_metadata`, the version number of each module.
    if (state.index() == 0 || (isStateDict && pickle::lookUp(state, "_metadata").index() != 0)) return;
    const auto parts = pickle::itemsOf(state);
    const auto holdsAttributes = [](const Value& part) {
      return part.index() == 0 || pickle::asObject(part, Kind::Dict) != nullptr;
    };
    if (parts.size() == 2 && std::ranges::all_of(parts, holdsAttributes))
      for (const Value& part : parts) visitState(part);
    else
      visit(state);
  }

  /// The arguments are a rebuilding function, the class, the function's arguments and the state.
  void visitSubclass(const Object& object) {
    const Object* function = pickle::asObject(object.argument(0), Kind::Global);
    Object call;
    call.kind = Kind::Instance;
    call.name = function ? function->name : "";
    call.arguments = pickle::asObject(object.argument(2), Kind::Sequence);
    if (call.name != "torch._utils._rebuild_wrapper_subclass") {
      enter(call);
      withoutTensors_.erase(&call);
    }
    visitState(object.argument(3));
  }

  void visitSparse(const Object& object) {
    const Object* layout = pickle::asObject(object.argument(0), Kind::Instance);
    const std::string_view name = layout ? pickle::textOf(layout->argument(0)) : "";
    std::vector<std::string_view> parts{"indices", "values", "size"};
    if (name.ends_with("sr")) parts = {"crow_indices", "col_indices", "values", "size"};
    if (name.ends_with("sc")) parts = {"ccol_indices", "row_indices", "values", "size"};
    const auto data = pickle::itemsOf(object.argument(1));
    const std::string_view bare = pathParts_ == 0 ? "tensor." : "";
    for (size_t i = 0; i < std::min(parts.size(), data.size()); ++i)
      visitAs(fmt::format("{}{}", bare, parts[i]), data[i]);
  }

  bool addTensor(std::optional<TensorInfo> tensor) {
    if (!tensor) return false;
    limits::kTensors.enforce(checkpoint_.tensors.size() + 1);
    limits::kNameBytes.enforce(nameBytes_ += path_.size() + 16 * tensor->shape.size());
    if (tensor->affine) spend(tensor->affine->scales.offset ? 16 : 16 + tensor->affine->scales.bytes / 8);
    tensor->name = pathParts_ == 0 ? "tensor" : path_;
    checkpoint_.tensors.push_back(std::move(*tensor));
    return true;
  }

  size_t metadataRoom() const { return metadataIsCut_ ? 0 : kMetadataBytes - metadataBytes_; }

  static size_t bytesOf(const MetadataValue& value) {
    const auto* text = std::get_if<std::string>(&value);
    return sizeof value + (text ? text->size() : 0);
  }

  /// A list of plain values is one entry.
  bool addArray(std::span<const Value> items) {
    const auto isObject = [](const Value& item) { return std::holds_alternative<Object*>(item); };
    spend(items.size() / 64);
    if (std::ranges::any_of(items,
                            [&](const Value& item) { return isObject(item) && !plainValueFrom(item, 0); })) {
      return false;
    }
    std::vector<MetadataValue> values;
    std::string type;
    size_t bytes = 0;
    for (size_t i = 0; i < items.size() && bytes < metadataRoom(); ++i) {
      MetadataEntry entry = plainValueFrom(items[i], metadataRoom() - bytes).value_or(MetadataEntry{});
      type = i == 0 || type == entry.type ? entry.type : "any";
      bytes += bytesOf(entry.value);
      values.push_back(std::move(entry.value));
    }
    addMetadata({"", type + "[]", makeMetadataArray(std::move(values))}, bytes);
    return true;
  }

  void addMetadata(MetadataEntry entry, size_t itemBytes) {
    if (metadataIsCut_) return;
    metadataBytes_ += path_.size() + bytesOf(entry.value) + itemBytes;
    if (metadataBytes_ < kMetadataBytes && std::ssize(checkpoint_.metadata) < limits::kMetadataKeys.most) {
      entry.key = pathParts_ == 0 ? "value" : path_;
      checkpoint_.metadata.push_back(std::move(entry));
      return;
    }
    metadataIsCut_ = true;
    checkpoint_.findings.push_back(
        {codes::kMetadataCut,
         fmt::format("plain values from '{}' on are too many to list", printable(path_, 200))});
  }

  const PickleContext& context_;
  Checkpoint& checkpoint_;
  std::string path_;
  int pathParts_;
  std::vector<const Object*> entered_;
  /// Once the metadata is cut, these need no second visit, however often they are shared.
  std::unordered_set<const Object*> withoutTensors_;
  uint64_t visits_ = 0;
  uint64_t nameBytes_ = 0;
  size_t metadataBytes_ = 0;
  bool metadataIsCut_ = false;
};

}  // namespace

void listPickledObjects(const Value& root, std::string_view prefix, const PickleContext& context,
                        Checkpoint& checkpoint) {
  ObjectWalker(prefix, context, checkpoint).visit(root);
}

}  // namespace loupe
