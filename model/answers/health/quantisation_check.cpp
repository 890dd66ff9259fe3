// A loader builds each module as the quantisation settings say, and then expects its tensors to match.
#include <re2/re2.h>
#include <algorithm>
#include <deque>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/answers/health/loaded_names.h"
#include "model/base/facts/facts.h"
#include "model/base/io/system.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"

namespace loupe {
namespace {

constexpr std::string_view kPackingKey = "quantization_config";

std::string packingKey(std::string_view name) {
  return sideKey("config.json", fmt::format("{}.{}", kPackingKey, name));
}

/// A list in the settings that names modules. Loaders read an entry as a part of a name, as a glob or as a
/// regular expression.
class ModuleList {
public:
  void add(std::string_view entry) {
    constexpr size_t kMostPatterns = 2000;
    if (entry.empty()) return;
    const bool isMarked = entry.starts_with("re:") || entry.starts_with("-:");
    const std::string_view text = isMarked ? entry.substr(entry.find(':') + 1) : entry;
    const bool isPlain = !isMarked && text.find_first_of("*+?\\([^$|") == std::string_view::npos;
    if (isPlain) {
      names_.emplace(text);
    } else if (patterns_.size() < kMostPatterns) {
      globs_.emplace_back(text);
      const bool isUsable = patterns_.emplace_back(std::string(text), re2::RE2::Quiet).ok();
      isUnderstood_ = isUnderstood_ && (isUsable || !isMarked);
    } else {
      isUnderstood_ = false;
    }
  }

  void addAll(const JsonTree& list) {
    for (const JsonTree& entry : list.items) {
      add(entry.text());
      addAll(entry);
    }
  }

  bool isEmpty() const { return names_.empty() && patterns_.empty(); }
  bool names(std::string_view module) const { return names_.contains(module); }

  /// Whether an entry is the first or the last parts of its name, which is enough for transformers.
  bool namesAnEndOf(std::string_view module) const {
    for (size_t dot = module.find('.'); dot != std::string_view::npos; dot = module.find('.', dot + 1))
      if (names(module.substr(0, dot)) || names(module.substr(dot + 1))) return true;
    return false;
  }

  /// Whether any loader would take an entry for this module.
  bool mayMean(const std::string& module) const {
    if (!isUnderstood_ || names(module)) return true;
    const auto isPartOfIt = [&](const std::string& name) { return module.find(name) != std::string::npos; };
    const auto fitsAsGlob = [&](const std::string& glob) { return matchesGlob('*' + glob + '*', module); };
    const auto occurs = [&](const re2::RE2& pattern) { return re2::RE2::PartialMatch(module, pattern); };
    return std::ranges::any_of(names_, isPartOfIt) || std::ranges::any_of(globs_, fitsAsGlob) ||
           std::ranges::any_of(patterns_, occurs);
  }

private:
  std::set<std::string, std::less<>> names_;
  std::vector<std::string> globs_;
  std::deque<re2::RE2> patterns_;
  bool isUnderstood_ = true;
};

/// The method as resources/facts/packing.txt names it.
std::string methodIn(const JsonTree& settings) {
  const bool isOfBitsAndBytes = statedFlag(settings["load_in_4bit"].value) == true ||
                                statedFlag(settings["load_in_8bit"].value) == true;
  return isOfBitsAndBytes ? "bitsandbytes" : lowerCase(settings["quant_method"].text());
}

bool isProjection(ModuleKind kind) {
  using enum ModuleKind;
  return std::ranges::count(
             std::array{Query, Key, Value, QueryKeyValue, AttentionOutput, Gate, Up, GateUp, Down}, kind) > 0;
}

bool isDenseMatrix(const TensorInfo& tensor) {
  const DTypeTraits& traits = traitsOf(tensor.dtype);
  return !tensor.recipe && !isPackedCodes(tensor) && traits.kind == ValueKind::Float &&
         traits.blockBytes > 1 && tensor.shape.size() == 2 && tensor.name.ends_with(".weight");
}

class QuantisationCheck {
public:
  explicit QuantisationCheck(Examination& examined)
      : examined_(examined),
        weights_(examined.model->packedWeights()),
        config_(examined.model->sideFiles().settings("config.json")),
        settings_(config_[kPackingKey]),
        method_(methodIn(settings_)),
        ofMethod_(findFacts("packing", method_)) {}

  void run() {
    if (method_.empty()) return checkUnannouncedPacking();
    if (!ofMethod_) return noteUnknownMethod();
    if (!expectsCodes()) return;
    if (std::ranges::none_of(examined_.model->stored()->tensors, mayBeCodes)) return reportStaleSettings();
    readLists();
    checkPackedWeights();
    checkDenseWeights();
  }

private:
  static bool mayBeCodes(const TensorInfo& tensor) {
    return tensor.shape.size() > 1 && !Tags(tensor.name).has(Tag::PositionIds, Tag::Mask) &&
           (isPackedCodes(tensor) || traitsOf(tensor.dtype).blockBytes == 1);
  }

  /// The words after the first in a row of the method's facts.
  std::span<const std::string_view> factsOn(std::string_view subject) const {
    for (const Facts::Row& row : ofMethod_->rows())
      if (row.front() == subject) return std::span(row).subspan(1);
    return {};
  }

  bool hasTrait(std::string_view trait) const { return std::ranges::count(factsOn("traits"), trait) > 0; }

  /// compressed-tensors also saves dense weights, which it quantises as it runs, or of which only the cache
  /// is.
  bool expectsCodes() const {
    if (statedFlag(settings_["dequantize"].value) == true) return false;
    if (method_ == "modelopt") return !settings_["quant_algo"].text().empty();
    if (method_ != "compressed-tensors") return true;
    const auto hasWeights = [](const JsonTree& group) { return !group["weights"].items.empty(); };
    const std::string_view status = settings_["quantization_status"].text();
    return (status.empty() || status == "compressed") &&
           !isAmong(settings_["format"].text(), "dense fakequant") &&
           std::ranges::any_of(settings_["config_groups"].items, hasWeights);
  }

  void noteUnknownMethod() {
    examined_.findings.push_back(
        {.code = codes::kQuantisationUnchecked,
         .message =
             fmt::format("the tensors were not checked against quantization_config, since the method {} is "
                         "not known here",
                         printable(method_, 40)),
         .key = packingKey("quant_method")});
  }

  void checkUnannouncedPacking() {
    if (!examined_.model->hasUnannouncedPacking()) return;
    const auto decoded = std::ranges::find(weights_, "", &PackedWeight::obstacle);
    if (decoded == weights_.end()) return;
    examined_.findings.push_back(
        {codes::kConfigMismatch.because(kPackingKey),
         fmt::format(
             "it is packed as {}, but config.json has no quantization_config; a loader refuses its codes, "
             "or takes them for the weights",
             decoded->recipe.typeName),
         decoded->name});
  }

  void reportStaleSettings() {
    if (isIncomplete(*examined_.checkpoint) || examined_.checkpoint->tensors.empty()) return;
    const bool hasScales = std::ranges::any_of(examined_.checkpoint->tensors, [](const TensorInfo& tensor) {
      return Tags(tensor.name).has(Tag::QuantiserScale);
    });
    const std::string key =
        settings_["quant_method"].text().empty() ? settings_.items.front().key : "quant_method";
    examined_.findings.push_back(
        {.code = codes::kConfigMismatch.because(kPackingKey),
         .message =
             fmt::format("quantization_config in config.json says that the weights are packed by {}, but "
                         "none is, as after a merge to 16 bits; a loader expects codes and their scales",
                         method_),
         .key = packingKey(key),
         .advice = "If the weights are meant to be dense, delete quantization_config.",
         .fix = hasScales ? Edits() : Edits{{Edit::Kind::Delete, sideKey("config.json", kPackingKey)}}});
  }

  void readLists() {
    for (const std::string_view key : factsOn("skip")) {
      skipped_.addAll(settings_[key]);
      if (skipKey_.empty() && settings_[key].kind == JsonTree::Kind::List) skipKey_ = key;
    }
    skipped_.addAll(
        examined_.model->sideFiles().settings("hf_quant_config.json")["quantization"]["exclude_modules"]);
    for (const JsonTree& rule : settings_["dynamic"].items)
      if (rule.key.starts_with("-:")) skipped_.add(rule.key);

    for (const std::string_view key : factsOn("only")) chosen_.addAll(settings_[key]);
    for (const JsonTree& layer : settings_["quantized_layers"].items) chosen_.add(layer.key);
    bool choosesAll = false;
    for (const JsonTree& group : settings_["config_groups"].items) {
      if (group["weights"].items.empty()) continue;
      for (const JsonTree& target : group["targets"].items) {
        choosesAll = choosesAll || target.text() == "Linear";
        chosen_.add(target.text());
      }
    }
    choosesAll_ = choosesAll || chosen_.isEmpty();
  }

  void checkPackedWeights() {
    for (const PackedWeight& weight : weights_) {
      const SplitName name = splitAtLayer(weight.name);
      if (name.layer) packedStacks_.emplace(name.stack);
      if (name.layer) packedRoles_.emplace(name.stack, name.rest);
      const std::string_view module = withoutWeightEnding(weight.name);
      const bool isListed = skipped_.names(module) || (hasTrait("by-ends") && skipped_.namesAnEndOf(module));
      if (!isListed || skipKey_.empty()) continue;
      examined_.findings.push_back(
          {.code = codes::kConfigMismatch.because(skipKey_),
           .message =
               fmt::format("it is packed, but quantization_config lists it in {}, so a loader expects a "
                           "dense weight",
                           skipKey_),
           .tensor = weight.name,
           .key = packingKey(skipKey_)});
    }
  }

  /// Whether the loader puts a quantised module in its place, unless a list says otherwise. A name does not
  /// tell a module's class, so this goes by its role.
  bool isQuantisedByDefault(const TensorInfo& tensor, const Role& role) const {
    if (role.isOutputHead()) {
      const bool takesHead = hasTrait("head") || (hasTrait("head-if-listing") && !skipKey_.empty());
      return takesHead && !examined_.settings.tiesOutput() && examined_.settings.writesText();
    }
    if (!role.name.layer || hasTrait("experts-only")) return false;
    if (isDroppedOnLoading(config_, tensor.name) || isNeverQuantised(config_, tensor.name)) return false;
    if (isInPredictionLayer(role)) return false;
    if (packedRoles_.contains({std::string(role.name.stack), role.name.rest})) return true;
    // transformers stacks the experts into parameters, which most quantisers leave alone.
    if (role.name.expert) return false;

    // A model's own code, and GPT-2's Conv1D, may have modules that a quantiser does not take for linear.
    const bool isPlainLinear = isProjection(role.kind) && config_["auto_map"].items.empty() &&
                               !role.tags.has(Tag::Conv1d) && !isInMultiheadAttention(tensor.name);
    return isPlainLinear && (!hasTrait("one-stack") || packedStacks_.contains(role.name.stack));
  }

  bool isInPredictionLayer(const Role& role) const {
    const auto layers = examined_.settings.size(Size::Layers);
    return role.tags.has(Tag::PredictionLayer) ||
           (layers && !role.tags.has(Tag::SideTower) && role.name.layer >= layers->value);
  }

  bool isInMultiheadAttention(std::string_view weight) const {
    const std::string_view module = withoutWeightEnding(weight);
    const std::string fused = fmt::format("{}.in_proj_weight", module.substr(0, module.rfind('.')));
    return module.ends_with(".out_proj") &&
           std::ranges::count(examined_.checkpoint->tensors, fused, &TensorInfo::name) > 0;
  }

  void checkDenseWeights() {
    const LoadedNames loadedNames(config_);
    const auto isListedIn = [&](const ModuleList& list, const std::string& weight) {
      const auto isMeant = [&](const std::string& name) {
        return list.mayMean(std::string(withoutWeightEnding(name)));
      };
      return isMeant(weight) || std::ranges::any_of(loadedNames.of(weight), isMeant, &LoadedName::name);
    };
    std::vector<std::string> dense;
    for (const TensorId id : examined_.checkpoint->allTensors()) {
      const TensorInfo& tensor = examined_.tensor(id);
      if (!isDenseMatrix(tensor) || !isQuantisedByDefault(tensor, examined_.roles[id])) continue;
      if (!isListedIn(skipped_, tensor.name) && (choosesAll_ || isListedIn(chosen_, tensor.name)))
        dense.push_back(tensor.name);
    }
    for (const std::string& weight : dense) reportDenseWeight(weight);
    if (!dense.empty()) examined_.findings.back().fix = fixForDense(dense);
  }

  std::string_view listToAddTo() const {
    if (!skipKey_.empty() || factsOn("skip").empty()) return skipKey_;
    return factsOn("skip").front();
  }

  void reportDenseWeight(const std::string& weight) {
    const std::string_view list = listToAddTo();
    examined_.findings.push_back(
        {.code = codes::kConfigMismatch.because(kPackingKey).because(list),
         .message =
             fmt::format("it is dense, but quantization_config does not leave it out{}, so a loader expects "
                         "codes and scales that are absent",
                         list.empty() ? "" : fmt::format(" ({})", list)),
         .tensor = weight,
         .key = packingKey(skipKey_.empty() ? settings_.items.front().key : skipKey_),
         .advice = "List the modules that were left dense, or quantise the model again."});
  }

  /// A new list would take the place of the loader's own, so only one that is there is added to.
  Edits fixForDense(const std::vector<std::string>& weights) const {
    if (skipKey_.empty() || isIncomplete(*examined_.checkpoint)) return {};
    const LoadedNames loadedNames(config_);
    std::vector<std::string> entries;
    entries.reserve(settings_[skipKey_].items.size() + weights.size());
    for (const JsonTree& entry : settings_[skipKey_].items) entries.push_back(jsonText(entry.value));
    for (const std::string& weight : weights) {
      // The list needs the name in memory, which is not certain where there are several.
      if (!loadedNames.of(weight).empty()) return {};
      entries.push_back(jsonText(std::string(withoutWeightEnding(weight))));
    }
    return {Edit::set(packingKey(skipKey_), fmt::format("[{}]", joined(entries, ", ")))};
  }

  Examination& examined_;
  const std::vector<PackedWeight>& weights_;
  const JsonTree& config_;
  const JsonTree& settings_;
  std::string method_;
  const Facts* ofMethod_;

  ModuleList skipped_;
  /// Empty if the settings have no such list.
  std::string_view skipKey_;
  ModuleList chosen_;
  bool choosesAll_ = true;
  std::set<std::string, std::less<>> packedStacks_;
  /// Each with its stack.
  std::set<std::pair<std::string, std::string>> packedRoles_;
};

}  // namespace

void checkQuantisation(Examination& examined) {
  if (!isLoadedFile(examined)) return;
  checkPackedShapes(examined);
  QuantisationCheck(examined).run();
}

}  // namespace loupe
