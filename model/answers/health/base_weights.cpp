#include "model/answers/health/base_weights.h"

#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/adapter/dialects.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

using FitStatus = AdapterFit::Status;

std::string underscored(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '.', '_');
  return text;
}

std::vector<std::string> underscoredWrappers() {
  std::vector<std::string> wrappers;
  for (const Facts* some : {&facts("names", "wrappers"), &facts("names", "wrappers of adapters")})
    std::ranges::transform(some->words(), std::back_inserter(wrappers), underscored);
  return wrappers;
}

/// The same for a name in any of the wrappers, and with dots or, as kohya writes them, with underscores.
std::string keyOf(std::string_view name) {
  static const std::vector<std::string> kWrappers = underscoredWrappers();
  static const std::vector<std::string_view> kViews(kWrappers.begin(), kWrappers.end());
  return std::string(withoutPrefixes(underscored(name), kViews));
}

std::string withoutDigits(std::string key) {
  std::erase_if(key, [](char letter) { return letter >= '0' && letter <= '9'; });
  return key;
}

/// PEFT puts that word into the name of a module that lies within another target.
std::string withoutBaseLayers(std::string module) {
  constexpr std::string_view kWord = ".base_layer";
  for (size_t at = module.find(kWord); at != std::string::npos; at = module.find(kWord, at))
    module.erase(at, kWord.size());
  return module;
}

/// Packed codes go by their weight's name.
std::string asWeightName(std::string name) {
  const size_t dot = name.rfind('.');
  if (dot != std::string::npos && isAmong(name.substr(dot + 1), "qweight weight_packed"))
    name.replace(dot + 1, std::string::npos, "weight");
  return name;
}

FitStatus statusOf(const Adapter::Target& target, const Shape& update, const Shape& weight) {
  const bool mayBeFlat =
      !target.isPlainLora() && !target.isDifference() && update.size() == 2 && weight.size() > 2;
  const bool fits = mayBeFlat ? update[0] == weight[0] && elementCount(update) == elementCount(weight)
                              : withoutOnes(weight) == withoutOnes(update);
  return fits ? FitStatus::Fits : FitStatus::WrongShape;
}

}  // namespace

BaseWeights::BaseWeights(const Model& adapter, const Model& base, const Part* part) : part_(part) {
  const Checkpoint& checkpoint = *base.unpacked();
  // Where just one of the two is a GGUF, the other's names are turned into GGUF names.
  const bool isAdapterGguf = adapter.stored()->isGguf();
  if (!part && checkpoint.isGguf() && !isAdapterGguf) adapterNames_ = withUsualNames(base.family());
  if (!part && !checkpoint.isGguf() && isAdapterGguf) baseNames_ = withUsualNames(adapter.family());
  for (const TensorId id : part ? part->tensors : checkpoint.allTensors()) add(checkpoint.tensor(id));
  if (part || isAdapterGguf) return;
  const LoadedNames loadedNames(base.sideFiles().settings("config.json"));
  // Experts are stacked as they are loaded, and no update of a stack is computed.
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (!splitAtLayer(tensor.name).expert) addLoadedNames(tensor, loadedNames);
}

void BaseWeights::addLoadedNames(const TensorInfo& tensor, const LoadedNames& names) {
  for (LoadedName& loaded : names.of(asWeightName(tensor.name))) {
    const bool isRearranged = loaded.isRearranged();
    const Weight weight{.piece = {&tensor, std::move(loaded.piece)}, .isAssembled = loaded.isAssembled};
    Weight& known = inMemory_.try_emplace(keyOf(loaded.name), weight).first->second;
    if (known.piece.tensor != &tensor)
      known.isAssembled = true;
    else if (isRearranged && known.piece.transforms.empty() && !known.isAssembled)
      known = weight;
  }
}

void BaseWeights::add(const TensorInfo& tensor) {
  const std::string name = asWeightName(part_ ? std::string(part_->innerNameOf(tensor.name)) : tensor.name);
  const auto renamed = baseNames_.firstRenaming(unwrapped(name));
  const std::string key = keyOf(renamed ? renamed->target : name);
  weights_.try_emplace(
      key, Weight{{&tensor}, renamed && std::ranges::any_of(renamed->transforms, &Transform::takesPiece)});
  roles_.insert(withoutDigits(key));
  if (Tags(name).has(Tag::SharedByLayers)) sharedByLayers_.try_emplace(splitAtLayer(name).rest, key);
  if (isTokenEmbedding(tensor.name)) embeddingKey_ = key;
  if (!part_ || !part_->family) return;
  for (Renaming& renaming : inDiffusersNames(part_->family.get(), name))
    inDiffusersNames_.try_emplace(keyOf(renaming.target),
                                  WeightPiece{&tensor, std::move(renaming.transforms)});
}

std::string BaseWeights::moduleOf(const Adapter::Target& target) const {
  if (!target.place.inner.empty()) return target.place.inner;
  return part_ ? placeOf(target.module).inner : target.module;
}

bool BaseWeights::hasRoleOf(const Adapter::Target& target) const {
  return roles_.contains(withoutDigits(keyOf(fmt::format("{}{}", moduleOf(target), target.ending()))));
}

AdapterFit::Match BaseWeights::match(const Adapter::Target& target) const {
  AdapterFit::Match found = matchByName(target);
  return found.status == FitStatus::Unmatched && !inDiffusersNames_.empty() ? matchAcrossLayouts(target)
                                                                            : found;
}

const BaseWeights::Weight* BaseWeights::storedWeightOf(const Adapter::Target& target,
                                                       const std::string& key) const {
  const std::string module = withoutBaseLayers(moduleOf(target));
  std::vector<std::string> keys{key};
  // A difference may be for a parameter that is no module's weight.
  if (target.kind == Adapter::Kind::Difference) keys.push_back(keyOf(module));
  // That is what nn.MultiheadAttention calls its Q, K and V.
  keys.push_back(keyOf(fmt::format("{}.in_proj_weight", module)));
  if (isOutputHead(target.weightName())) keys.push_back(embeddingKey_);
  if (const auto shared = sharedByLayers_.find(splitAtLayer(target.weightName()).rest);
      shared != sharedByLayers_.end())
    keys.push_back(shared->second);
  for (const std::string& each : keys)
    if (const auto found = weights_.find(each); found != weights_.end()) return &found->second;
  return nullptr;
}

AdapterFit::Match BaseWeights::matchByName(const Adapter::Target& target) const {
  const std::string name = fmt::format(
      "{}{}", withoutBaseLayers(std::string(withoutPeftWrapper(moduleOf(target)))), target.ending());
  const auto renamed = adapterNames_.firstRenaming(unwrapped(name));
  const std::string key = keyOf(renamed ? renamed->target : name);
  const Weight* stored = storedWeightOf(target, key);
  AdapterFit::Match match = stored ? matchWith(target, *stored) : AdapterFit::Match();

  // An adapter has the names in memory, unless it is from before transformers changed them.
  const auto loaded = inMemory_.find(key);
  if (loaded == inMemory_.end()) return match;
  const bool isOwnName = weights_.contains(key);
  if (match.status != FitStatus::Fits || !isOwnName) match = matchWith(target, loaded->second);
  match.isAssembled =
      loaded->second.isAssembled && (!isOwnName || loaded->second.piece.tensor->name == match.baseName);
  return match;
}

AdapterFit::Match BaseWeights::matchWith(const Adapter::Target& target, const Weight& weight) const {
  const TensorInfo& tensor = *weight.piece.tensor;
  Shape shape = shapeAfter(weight.piece.transforms, tensor.shape);
  const bool isOfGgufStack = adapterNames_.firstRenaming(unwrapped(target.weightName())) &&
                             shape.size() == 3 && target.shape.size() == 2;
  if (isOfGgufStack) shape.erase(shape.begin());
  if (Tags(tensor.name).has(Tag::Conv1d) && !part_ && reversed(shape) == target.shape) shape = target.shape;
  const Shape update = weight.isOneOfStack && target.shape.size() == 3
                           ? Shape(target.shape.begin() + 1, target.shape.end())
                           : target.shape;
  if (isPackedCodes(tensor) || update.empty() || weight.isAssembled)
    return {FitStatus::Unchecked, tensor.name};
  return {statusOf(target, update, shape), tensor.name, shape, {weight.piece}};
}

AdapterFit::Match BaseWeights::matchAcrossLayouts(const Adapter::Target& target) const {
  const std::string module = moduleOf(target);
  const Family* family = part_->family.get();
  std::vector<Renaming> renamings = inDiffusersNames(family, fmt::format("{}{}", module, target.ending()));
  if (target.kind == Adapter::Kind::Difference)
    std::ranges::move(inDiffusersNames(family, module), std::back_inserter(renamings));
  AdapterFit::Match match;
  for (const Renaming& renaming : renamings) {
    const auto found = inDiffusersNames_.find(keyOf(renaming.target));
    const bool isOneOfSeveral = std::ranges::any_of(renaming.transforms, &Transform::takesPiece);
    if (found == inDiffusersNames_.end() && isOneOfSeveral) return {};
    if (found == inDiffusersNames_.end() || (!isOneOfSeveral && !match.pieces.empty())) continue;
    WeightPiece piece = found->second;
    if (isPackedCodes(*piece.tensor) || target.shape.empty())
      return {FitStatus::Unchecked, piece.tensor->name};
    // Each transform between the two layouts is its own inverse, so it also serves for the way back.
    std::ranges::remove_copy_if(renaming.transforms, std::back_inserter(piece.transforms),
                                &Transform::takesPiece);
    if (!match.add(std::move(piece)))
      return {FitStatus::WrongShape, found->second.tensor->name, found->second.tensor->shape};
  }
  if (!match.pieces.empty()) match.status = statusOf(target, target.shape, match.baseShape);
  return match;
}

}  // namespace loupe
