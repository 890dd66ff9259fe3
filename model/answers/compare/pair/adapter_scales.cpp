#include "model/answers/compare/pair/adapter_scales.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/pair/adapter_pairing.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

class ScaleComparer {
  using Target = Adapter::Target;

public:
  ScaleComparer(Comparison& comparison, const Work& work) : comparison_(comparison), work_(work) {
    for (size_t number = 0; number < comparison.pairs.size(); ++number)
      if (comparison.pairs[number].hasBothSides())
        pairOf_.emplace(comparison.pairs[number].source.tensor, number);
    for (const Target& target : targetsOf(comparison, comparison.converted()))
      for (const TensorId id : target.allFactors())
        targetOf_.emplace(&comparison.checkpoints[comparison.converted()]->tensor(id), &target);
  }

  void run() {
    for (const Target& source : targetsOf(comparison_, comparison_.source)) {
      work_.throwIfStopped();
      const std::vector<size_t> factors = pairsOfFactors(source);
      if (factors.empty()) continue;
      const auto partner = targetOf_.find(comparison_.pairs[factors.front()].converted.tensor);
      if (partner != targetOf_.end()) compare(source, *partner->second, factors);
    }
    if (changed_ > 0) reportChange();
    if (compared_ > 0) settleKeysOfScale();
  }

private:
  std::vector<size_t> pairsOfFactors(const Target& source) const {
    std::vector<size_t> numbers;
    for (const TensorId id : source.allFactors())
      if (const auto pair = pairOf_.find(&comparison_.checkpoints[comparison_.source]->tensor(id));
          pair != pairOf_.end())
        numbers.push_back(pair->second);
    return numbers;
  }

  void compare(const Target& source, const Target& converted, const std::vector<size_t>& factors) {
    Ledger& ledger = comparison_.sideFiles.ledger;
    if (!source.scale || !converted.scale) {
      if (source.scale || converted.scale)
        ledger.settle("alpha", Outcome::unchecked("only one side states it"));
      return;
    }
    ++compared_;
    if (source.caveat != converted.caveat && !isAppliedOtherwise_) reportCaveats(source, converted);
    // Pairing by values may have found the scale multiplied into a factor.
    double expected = *source.scale;
    for (const size_t number : factors)
      for (const Transform& step : comparison_.pairs[number].source.transforms)
        if (step.kind == Transform::Kind::Scale) expected /= step.arguments.front();
    // An alpha may be stored in half precision.
    const bool haveOneScale = std::abs(expected - *converted.scale) <= 0x1p-8 * std::abs(expected);
    const bool isKept = pairUpdatesIfAlike(source, converted, factors) || haveOneScale;
    for (const Target* target : {&source, &converted})
      if (hasAlphaTensor(*target))
        ledger.settle(target->module + ".alpha", isKept ? Outcome::kept() : Outcome::changed());
    if (!isKept && changed_++ == 0) firstChanged_ = {&source, &converted};
  }

  bool hasAlphaTensor(const Target& target) const {
    const std::string name = target.module + ".alpha";
    return target.alpha && alphas_.contains(name);
  }

  bool pairUpdatesIfAlike(const Target& source, const Target& converted, const std::vector<size_t>& factors) {
    const bool canCompute = source.update && converted.update && source.caveat == converted.caveat;
    const bool areAllPaired =
        factors.size() == source.allFactors().size() && factors.size() == converted.allFactors().size();
    if (!canCompute || !areAllPaired || source.isDifference() || comparison_.options.headersOnly)
      return false;
    const auto isAlike = [&](size_t number) {
      return sampledError(comparison_.pairs[number], work_) < kAlikeError;
    };
    if (source.scale == converted.scale && std::ranges::all_of(factors, isAlike)) return false;

    PairSide before{&comparison_.checkpoints[comparison_.source]->tensor(*source.update)};
    double rounding = 0;
    for (const size_t number : factors) {
      const Pair& factor = comparison_.pairs[number];
      if (factor.source.hasTransform(Transform::Kind::Permute)) before.transforms = factor.source.transforms;
      for (const PairSide& side : factor.sides())
        rounding = std::hypot(rounding, roundingErrorOf(*side.tensor).value_or(0));
    }
    Match updates =
        matchOf(std::move(before),
                {&comparison_.checkpoints[comparison_.converted()]->tensor(*converted.update)}, comparison_);
    // Each product is summed in F32.
    updates.usualError = std::max(rounding, 1e-6);
    updates.pairedBy = PairedBy::Family;
    if (sampledError(updates, work_) > 3 * *updates.usualError) return false;

    for (const size_t number : factors) {
      Pair& factor = comparison_.pairs[number];
      factor.kind = Match::Kind::Explained;
      factor.needsValues = false;
      factor.note = "a factor of an update, which is compared in its place";
    }
    comparison_.pairs.push_back({std::move(updates)});
    return true;
  }

  /// DoRA and PiSSA, for two, do more than add the update.
  void reportCaveats(const Target& source, const Target& converted) {
    isAppliedOtherwise_ = true;
    const bool isOfSource = !source.caveat.empty();
    const bool isInA = isOfSource == (comparison_.source == kA);
    comparison_.sideFiles.add(
        "variant", codes::kSettingChanged, Severity::Error, "the updates are applied in another way",
        fmt::format("only in {} are they {}", isInA ? "A" : "B", (isOfSource ? source : converted).caveat));
  }

  void reportChange() {
    const auto textOf = [](const Target& target) {
      const std::string alpha = target.alpha ? "alpha " + rounded(*target.alpha, 6) : "no alpha";
      return fmt::format("{} at rank {}, which scales it by {}", alpha, target.rank,
                         rounded(target.scale.value_or(0), 4));
    };
    const auto [source, converted] = firstChanged_;
    const bool isSourceA = comparison_.source == kA;
    const double ratio = converted->scale.value_or(0) / source->scale.value_or(1);
    comparison_.sideFiles.add(
        "alpha", codes::kSettingChanged, Severity::Error,
        fmt::format("the scale of {} changed",
                    changed_ == compared_ ? "the updates" : plural(changed_, "update")),
        fmt::format("{} has {} in {}, but {} in {}. So that update is {} times as strong",
                    printable(source->module, 100), textOf(*source), isSourceA ? "A" : "B",
                    textOf(*converted), isSourceA ? "B" : "A", rounded(ratio, 4)));
  }

  /// The scales that follow from these keys have been compared.
  void settleKeysOfScale() {
    const Outcome outcome = changed_ > 0 || isAppliedOtherwise_ ? Outcome::changed() : Outcome::kept();
    for (const ModelPtr& model : comparison_.models) {
      for (const auto& [key, value] : flattened(model->sideFiles().settings("adapter_config.json")))
        if (facts("models", "keys of an adapter's scale").lists(split(key, '.').front()))
          comparison_.sideFiles.ledger.settle(sideKey("adapter_config.json", key), outcome);
      for (const MetadataEntry& entry : model->stored()->metadata)
        if (facts("models", "keys of an adapter's scale").lists(entry.key))
          comparison_.sideFiles.ledger.settle(entry.key, outcome);
    }
  }

  static std::set<std::string_view> alphasOf(const Comparison& comparison) {
    std::set<std::string_view> names;
    for (const CheckpointPtr& side : comparison.checkpoints)
      for (const TensorInfo& tensor : side->tensors)
        if (tensor.name.ends_with(".alpha")) names.insert(tensor.name);
    return names;
  }

  Comparison& comparison_;
  const Work& work_;
  std::set<std::string_view> alphas_ = alphasOf(comparison_);
  std::map<const TensorInfo*, size_t> pairOf_;
  std::map<const TensorInfo*, const Target*> targetOf_;
  int64_t compared_ = 0;
  int64_t changed_ = 0;
  bool isAppliedOtherwise_ = false;
  std::pair<const Target*, const Target*> firstChanged_;
};

}  // namespace

void compareScales(Comparison& comparison, const Work& work) {
  ScaleComparer(comparison, work).run();
}

}  // namespace loupe
