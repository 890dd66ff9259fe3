#include <algorithm>
#include <set>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

/// What a layer holds, or what lies outside the layers.
struct Contents {
  std::set<std::string, std::less<>> modules;
  /// Then a module may well be there under a name that the family lacks.
  bool hasUnknownNames = false;
  TensorId firstTensor{};
};

std::optional<Finding> mismatchOf(const Shape& shape, const ExpectedShape& expected, const Settings& given) {
  const auto aligned = alignedWith(shape, expected);
  Shape wanted;
  std::vector<std::string> reasons;
  FindingCode code = codes::kConfigMismatch;
  for (const Dimension& dimension : aligned.value_or(expected)) {
    const size_t axis = wanted.size();
    // In a transposed embedding, the tokens are along the other axis.
    const bool isFlipped = shape.size() == 2 && expected.size() == 2 &&
                           expected[1 - axis].size == shape[axis] && shape[0] != shape[1];
    const size_t ownAxis = isFlipped && !dimension.size ? 1 - axis : axis;
    const int64_t actual = axis < shape.size() ? shape[ownAxis] : 1;
    wanted.push_back(dimension.size.value_or(actual));
    if (!dimension.size || (aligned && dimension.size == actual)) continue;
    code = code.because(dimension.source);
    reasons.push_back(fmt::format("{} = {} ({})", wanted.back(), dimension.meaning, dimension.source));
  }
  if (reasons.empty()) return std::nullopt;
  const bool isTransposed = wanted == reversed(shape);
  return Finding{code.because(isTransposed),
                 fmt::format("its shape is {}, but {} gives {}{}: {}", shapeText(shape, given.isGguf()),
                             given.origin(), shapeText(wanted, given.isGguf()),
                             isTransposed ? ", so it looks transposed" : "", joined(reasons, "; "))};
}

class FamilyCheck {
public:
  explicit FamilyCheck(Examination& examined)
      : examined_(examined), given_(examined.settings), family_(given_.family()), shapes_(family_) {}

  void checkShape(TensorId id) {
    const TensorInfo& tensor = examined_.tensor(id);
    const auto role = shapes_.knownRoleOf(tensor.name);
    if (!role) {
      if (!family_.rules.find(Rule::Verb::Unpaired, tensor.name))
        contentsOf(splitAtLayer(tensor.name).layer).hasUnknownNames = true;
      return;
    }
    Contents& contents = contentsOf(role->layer);
    if (contents.modules.empty()) contents.firstTensor = id;
    contents.modules.insert(role->module);
    if (role->layer) inALayer_ = tensor.name;
    if (!role->shape || isPackedCodes(tensor) || !isSoundShape(tensor.shape)) return;
    examined_.expectedShapes[id] = role->shape;
    if (auto mismatch = mismatchOf(tensor.shape, *role->shape, given_))
      examined_.findings.push_back({mismatch->code, std::move(mismatch->message), tensor.name});
  }

  void checkCompleteness() {
    std::erase_if(layers_, [](const auto& layer) { return layer.second.modules.empty(); });
    if (layers_.empty() || family_.modelNeeds.empty() || isIncomplete(*examined_.checkpoint)) return;
    checkLayerCount();
    requireAll(family_.modelNeeds, outside_, std::nullopt);
    if (given_.needsOwnOutput()) requireAll({"output"}, outside_, std::nullopt);
    if (given_.variesByLayer()) return;
    for (const auto& [layer, contents] : layers_) requireAll(family_.layerNeeds, contents, layer);
  }

private:
  Contents& contentsOf(std::optional<int> layer) { return layer ? layers_[*layer] : outside_; }

  void checkLayerCount() {
    const auto stated = given_.size(Size::Layers);
    if (!stated) return;
    const std::string claim =
        fmt::format("{} gives {} ({})", given_.origin(), plural(stated->value, "layer"), stated->source);
    // A config does not count the layers that predict further tokens.
    const int64_t further =
        given_.isGguf() ? 0 : given_.size(Size::PredictionLayers).value_or(StatedSize()).value;
    const auto beyond = layers_.lower_bound(static_cast<int>(stated->value + further));
    if (beyond != layers_.end()) {
      examined_.findings.push_back(
          {codes::kConfigMismatch,
           fmt::format("the layers go on to number {}, but {}", layers_.rbegin()->first, claim),
           examined_.tensor(beyond->second.firstTensor).name});
    } else if (std::ssize(layers_) < stated->value) {
      examined_.findings.push_back(
          {codes::kConfigMismatch,
           fmt::format("there are tensors for {}, but {}", plural(std::ssize(layers_), "layer"), claim)});
    }
  }

  void requireAll(const std::vector<std::string>& needs, const Contents& contents, std::optional<int> layer) {
    const auto isHeld = [&](std::string_view module) { return contents.modules.contains(module); };
    for (const std::string& need : needs) {
      const auto choices = split(need, '|');
      if (contents.hasUnknownNames || std::ranges::any_of(choices, isHeld)) continue;
      const auto name = shapes_.nameOf(choices.front(), layer, inALayer_);
      const std::string reason =
          need == "output" ? "by config.json the output is not tied to the embedding"
                           : fmt::format("every {} model has it", printable(given_.modelType(), 50));
      if (name)
        examined_.findings.push_back(
            {codes::kMissingTensor.because(need == "output"), "it is absent, though " + reason, name});
    }
  }

  Examination& examined_;
  const Settings& given_;
  const Family& family_;
  FamilyShapes shapes_;
  std::map<int, Contents> layers_;
  Contents outside_;
  std::string inALayer_;
};

}  // namespace

void checkAgainstFamily(Examination& examined, const Work& work) {
  if (examined.settings.family().shapes.empty()) return;
  FamilyCheck check(examined);
  for (const TensorId id : examined.checkpoint->allTensors()) {
    work.throwIfStopped();
    check.checkShape(id);
  }
  // A file that states no sizes is rather a part of a model, or a companion to one.
  if (const auto layers = examined.settings.size(Size::Layers); layers && !layers->isDefault)
    check.checkCompleteness();
}

}  // namespace loupe
