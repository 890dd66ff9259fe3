#include <algorithm>
#include <set>

#include <fmt/ranges.h>
#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/adapter/dialects.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

class SaveCheck {
public:
  explicit SaveCheck(Examination& examined) : examined_(examined), tensors_(examined.checkpoint->tensors) {}

  void run() {
    if (tensors_.empty()) return checkEmptyFile();
    checkWrappers();
    checkAdapterType();
    checkLeftoverLora();
    checkLayerCount();
    std::vector<Finding> found;
    std::set<std::string, std::less<>> explained;
    for (const TensorId id : examined_.checkpoint->allTensors()) {
      if (auto finding = lostShapeOf(id)) {
        explained.insert(examined_.tensor(id).name);
        found.push_back(std::move(*finding));
      }
    }
    std::erase_if(examined_.findings, [&](const Finding& each) {
      const bool isOfShape = each.code == codes::kConfigMismatch || each.code == codes::kShapeOutlier ||
                             each.code == codes::kAdapterShape;
      return isOfShape && explained.contains(each.tensor.value_or(""));
    });
    std::ranges::move(found, std::back_inserter(examined_.findings));
  }

private:
  const JsonTree& config() const { return examined_.model->sideFiles().settings("config.json"); }

  /// Whether from_pretrained would load it into a class of its own library. A class that comes with the model
  /// may name its parts anyhow.
  bool isModelFile() const { return isLoadedFile(examined_) && config()["auto_map"].items.empty(); }

  bool showsWrapper(const TrainerWrapper& wrapper, int64_t count) const {
    if (wrapper.isFaultAnywhere) return count > 0;
    const bool isOwn = isAdapterFile(examined_) ? withoutPeftWrapper(wrapper.text).empty() : !isModelFile();
    return !isOwn && 2 * count > std::ssize(tensors_);
  }

  void checkAdapterType() {
    const std::string_view type =
        examined_.model->sideFiles().settings("adapter_config.json")["peft_type"].text();
    if (examined_.adapter || !isAdapterFile(examined_) || type.empty()) return;
    examined_.findings.push_back(
        {codes::kAdapterUnchecked,
         fmt::format(
             "its shapes and updates are not checked: it is an adapter of the type {}, with no LoRA factors",
             printable(type, 40))});
  }

  void checkEmptyFile() {
    if (isIncomplete(*examined_.checkpoint) || (!isAdapterFile(examined_) && !isModelFile())) return;
    examined_.findings.push_back(
        {codes::kNoTensors, isAdapterFile(examined_)
                                ? "the adapter holds no tensor, so loading it leaves the base as it is"
                                : "the file holds no tensor, so a loader fills every weight with noise"});
  }

  /// Nothing if two tensors would get one name.
  Edits fixFor(const TrainerWrapper& wrapper) const {
    std::set<std::string> names;
    size_t mostTimes = 0;
    for (const TensorInfo& tensor : examined_.model->stored()->tensors) {
      std::string name = tensor.name;
      size_t times = 0;
      for (size_t at = 0;
           (at = name.find(wrapper.text)) != std::string::npos && (at == 0 || wrapper.isFaultAnywhere);
           ++times)
        name.replace(at, wrapper.text.size(), wrapper.rightfulPart);
      mostTimes = std::max(mostTimes, times);
      if (!names.insert(std::move(name)).second) return {};
    }
    const std::string text = fmt::format("{}", fmt::join(split(wrapper.text, '.'), "\\."));
    return Edits(mostTimes,
                 {Edit::Kind::Rename, wrapper.isFaultAnywhere
                                          ? fmt::format(R"((.*?){}(.*)=\1{}\2)", text, wrapper.rightfulPart)
                                          : fmt::format(R"({}(.*)=\1)", text)});
  }

  void checkWrappers() {
    if (!isLoadedFile(examined_) && !isAdapterFile(examined_)) return;
    for (const TrainerWrapper& wrapper : trainerWrappers()) {
      const auto isWrapped = [&](const TensorInfo& tensor) {
        return wrapper.isFaultAnywhere ? tensor.name.find(wrapper.text) != std::string::npos
                                       : tensor.name.starts_with(wrapper.text);
      };
      const int64_t count = std::ranges::count_if(tensors_, isWrapped);
      if (!showsWrapper(wrapper, count)) continue;
      examined_.findings.push_back(
          {codes::kWrappedNames,
           fmt::format("'{}', which comes from {}, is in {} of the {}; a loader does not find such weights, "
                       "and leaves them untrained with only a warning",
                       wrapper.text, wrapper.maker, groupDigits(count), plural(std::ssize(tensors_), "name")),
           std::ranges::find_if(tensors_, isWrapped)->name});
      examined_.findings.back().fix = fixFor(wrapper);
      return;
    }
  }

  void checkLeftoverLora() {
    if (!isModelFile()) return;
    const auto isWrapped = [](const TensorInfo& tensor) {
      return tensor.name.find(".base_layer.") != std::string::npos;
    };
    const auto wrapped = std::ranges::find_if(tensors_, isWrapped);
    const auto factor = std::ranges::find_if(tensors_, isLoraFactor, &TensorInfo::name);
    if (wrapped != tensors_.end()) {
      examined_.findings.push_back(
          {codes::kUnmergedAdapter,
           fmt::format("the model was saved with its LoRA layers still in place; a loader does not find the "
                       "{} under base_layer, and fills them with noise",
                       plural(std::ranges::count_if(tensors_, isWrapped), "tensor")),
           wrapped->name});
    } else if (factor != tensors_.end() && examined_.embedding) {
      examined_.findings.push_back({codes::kUnmergedAdapter.as(Severity::Warning),
                                    "LoRA factors were left in the model; a loader ignores them, so their "
                                    "training is lost unless they were also merged",
                                    factor->name});
    }
  }

  bool isCountedByConfig(const LayerGrid::Stack& stack) const {
    const std::string_view name =
        examined_.roles[TensorId(stack.rows.front().cells.begin()->second.front())].name.stack;
    return facts("names", "plain stacks").lists(name) || facts("names", "counted stacks").lists(name);
  }

  /// For a model that no family knows, where there is one stack of layers that the stated number can mean.
  void checkLayerCount() {
    const Settings& given = examined_.settings;
    const auto stated = given.size(Size::Layers);
    if (!stated || !given.family().modelNeeds.empty() || examined_.adapter || !examined_.embedding ||
        examined_.roles.grid().stacks.size() != 1 || isIncomplete(*examined_.checkpoint))
      return;
    const LayerGrid::Stack& stack = examined_.roles.grid().stacks.front();
    const int64_t layers = std::ssize(stack.layers);
    const auto countsThem = [&](const JsonTree& setting) {
      return containsAny(setting.key, "layer block") && statedWhole(setting.value) == layers;
    };
    const int64_t further =
        given.isGguf() ? given.size(Size::PredictionLayers).value_or(StatedSize()).value : 0;
    // A recurrent model runs its layers several times over, and counts each run.
    const bool mayLoop = stated->value % layers == 0 && stated->value > 2 * layers;
    if (mayLoop || layers >= stated->value - further || !isCountedByConfig(stack) ||
        std::ranges::any_of(config().items, countsThem))
      return;
    examined_.findings.push_back(
        {codes::kConfigMismatch.as(Severity::Warning),
         fmt::format("there are tensors for {}, but {} gives {} ({}); unless this architecture shares "
                     "layers, some were lost",
                     plural(layers, "layer"), given.origin(), stated->value, stated->source)});
  }

  bool shouldBeMatrix(TensorId id) const {
    const std::string& name = examined_.tensor(id).name;
    if (const auto& expected = examined_.expectedShapes[id])
      return std::ranges::count_if(*expected, [](const Dimension& each) { return each.size != 1; }) > 1;
    const Role role = examined_.roles[id];
    return role.isTokenEmbedding() || role.tags.has(Tag::Matrix) || isLoraFactor(name);
  }

  std::optional<Finding> lostShapeOf(TensorId id) const {
    const TensorInfo& tensor = examined_.tensor(id);
    if (tensor.shape.size() != 1 || tensor.fault || examined_.checkpoint->isGguf()) return std::nullopt;
    if (tensor.shape.front() == 0 &&
        (tensor.name.ends_with(".weight") || tensor.name.ends_with(".bias") || shouldBeMatrix(id)))
      return Finding{codes::kEmptyTensor,
                     "its shape is [0]: it is the placeholder that DeepSpeed ZeRO-3 leaves on each rank, and "
                     "its values were not saved",
                     tensor.name};
    if (tensor.shape.front() == 0 || isPackedCodes(tensor) || !shouldBeMatrix(id)) return std::nullopt;
    return Finding{codes::kFlattenedTensor,
                   fmt::format("its shape is {}, where a matrix belongs: it looks like one rank's flat piece "
                               "from FSDP, and a loader refuses it",
                               bracketed(tensor.shape)),
                   tensor.name};
  }

  Examination& examined_;
  const std::vector<TensorInfo>& tensors_;
};

}  // namespace

void checkForBotchedSave(Examination& examined) {
  SaveCheck(examined).run();
}

}  // namespace loupe
