#include "model/answers/compare/pair/adapter_pairing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/answers/compare/results/usual_error.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/adapter/dialects.h"
#include "model/meaning/names/names.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Target = Adapter::Target;

/// Far above any rounding of factors, and far below what another factoring or order of rows gives.
constexpr double kAlikeError = 0.05;

/// The relative RMSE in the start of the first rows. Infinite if the sides cannot be set against each other.
double sampledError(const Match& match, const Work& work) {
  constexpr int64_t kRows = 256;
  constexpr int64_t kColumns = 32;
  double error = INFINITY;
  errorIn([&] {
    const TensorPair tensors = match.open();
    if (tensors.source->shape() != tensors.converted->shape()) return;
    Region region = wholeRegion(tensors.source->shape());
    for (Range& range : region)
      range.count = std::min(range.count, &range == region.data() ? kRows : kColumns);
    const auto keepsAll = [](size_t /*axis*/) { return true; };
    error = measureDifference(*cutOut(tensors.source, region, keepsAll),
                              *cutOut(tensors.converted, region, keepsAll), work.withoutProgress())
                .relativeRmse();
  });
  return error;
}

const std::vector<Target>& targetsOf(const Comparison& comparison, size_t side) {
  static const std::vector<Target> kNone;
  const std::optional<Adapter>& adapter = comparison.models[side]->adapter();
  return adapter ? adapter->targets : kNone;
}

/// The same for each dialect's name of a module.
std::string moduleKeyOf(const Target& target) {
  if (!target.place.inner.empty()) return fmt::format("{} {}", target.place.slot, target.place.inner);
  return std::string(unwrapped(withoutPeftWrapper(target.module)));
}

/// A LoRA's two factors on both sides.
struct FactorPairs {
  const TensorInfo* sourceDown;
  const TensorInfo* sourceUp;
  const TensorInfo* convertedDown;
  const TensorInfo* convertedUp;
  /// Whether the family's rule interleaves the halves of each head's rows.
  bool isPermuted = false;
};

class FactorPairer {
public:
  FactorPairer(Comparison& comparison, const Family& family) : comparison_(comparison) {
    for (const Target& target : targetsOf(comparison, comparison.converted()))
      if (isPlain(target)) converted_.emplace(moduleKeyOf(target), &target);
    for (const Target& target : targetsOf(comparison, comparison.source))
      if (isPlain(target)) find(target, family);
  }

  void pair(Matcher& matcher) {
    const std::optional<int64_t> headSize =
        comparison_.options.appliesTransforms ? findHeadSize() : std::nullopt;
    std::map<const TensorInfo*, std::vector<Renaming>> renamings;
    for (const FactorPairs& each : found_) {
      Renaming up{each.convertedUp->name};
      const int64_t rows = each.sourceUp->shape.front();
      if (each.isPermuted && headSize && rows % *headSize == 0)
        up.transforms.push_back(Transform::of(Transform::Kind::Permute, rows / *headSize));
      else if (each.isPermuted)
        up.leftOut.emplace_back("permute(heads)");
      renamings[each.sourceDown] = {Renaming{each.convertedDown->name}};
      renamings[each.sourceUp] = {std::move(up)};
    }
    matcher.pairByRenamings([&](const TensorInfo& tensor) { return renamings[&tensor]; }, comparison_.source,
                            PairedBy::Family);
    if (headSize)
      comparison_.sideFiles.ledger.settle(
          "the size of a head",
          Outcome::unchecked(fmt::format(
              "neither side states it, and the rows of Q and K are permuted as for {}", *headSize)));
  }

private:
  static bool isPlain(const Target& target) {
    return target.isPlainLora() && target.down && target.up && !target.isEmbedding &&
           target.shape.size() >= 2;
  }

  void find(const Target& source, const Family& family) {
    if (!comparison_.crossesFormats()) return add(source, moduleKeyOf(source), /*isPermuted=*/false);
    for (const Renaming& renaming : family.rules.renamings(source.weightName(), family.sizes)) {
      const auto isPermutation = [](const std::string& step) { return step.starts_with("permute("); };
      // Any other step may act on either factor, which the values will show.
      if (renaming.transforms.empty() && std::ranges::all_of(renaming.leftOut, isPermutation))
        add(source, std::string(withoutWeightEnding(renaming.target)), !renaming.leftOut.empty());
    }
  }

  void add(const Target& source, const std::string& partnerKey, bool isPermuted) {
    const auto partner = converted_.find(partnerKey);
    if (partner == converted_.end()) return;
    const auto factor = [&](size_t side, const std::optional<TensorId>& id) {
      return &comparison_.checkpoints[side]->tensor(id.value_or(TensorId()));
    };
    const FactorPairs pairs{factor(comparison_.source, source.down), factor(comparison_.source, source.up),
                            factor(comparison_.converted(), partner->second->down),
                            factor(comparison_.converted(), partner->second->up), isPermuted};
    // MLX stores its factors transposed, which pairing by values finds.
    if (pairs.sourceUp->shape.front() == pairs.convertedUp->shape.front()) found_.push_back(pairs);
    converted_.erase(partner);
  }

  /// An adapter does not state its base's heads, so the size is the one that fits the first permuted factor.
  /// If none does, any will serve to show that the rows were left as they were.
  std::optional<int64_t> findHeadSize() const {
    constexpr int64_t kLargestHead = 512;
    if (comparison_.options.headersOnly) return std::nullopt;
    int64_t rows = 0;
    const FactorPairs* tallest = nullptr;
    for (const FactorPairs& each : found_) {
      if (!each.isPermuted) continue;
      rows = std::gcd(rows, each.sourceUp->shape.front());
      if (!tallest || each.sourceUp->shape.front() > tallest->sourceUp->shape.front()) tallest = &each;
    }
    std::optional<int64_t> any;
    for (int64_t size = 4; tallest != nullptr && size <= std::min(rows, kLargestHead); size += 2) {
      if (rows % size != 0) continue;
      any = size;
      const Transform permutation =
          Transform::of(Transform::Kind::Permute, tallest->sourceUp->shape.front() / size);
      if (sampledError({{tallest->sourceUp, {permutation}}, {tallest->convertedUp}}, {}) < kAlikeError) break;
    }
    return any;
  }

  Comparison& comparison_;
  std::map<std::string, const Target*> converted_;
  std::vector<FactorPairs> found_;
};

class ScaleComparer {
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
    const Outcome outcome = changed_ > 0 ? Outcome::changed() : Outcome::kept();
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
  std::pair<const Target*, const Target*> firstChanged_;
};

}  // namespace

bool areAdapters(const ModelPair& models) {
  // Asking a model for its adapter unpacks it, which takes long for a large one.
  const auto mayBeOne = [](const ModelPtr& model) {
    return std::ranges::any_of(model->stored()->tensors, isFactor, &TensorInfo::name);
  };
  return std::ranges::all_of(models, mayBeOne) && models[kA]->adapter() && models[kB]->adapter();
}

void pairFactors(Matcher& matcher, Comparison& comparison, const Family& family) {
  FactorPairer(comparison, family).pair(matcher);
}

void compareScales(Comparison& comparison, const Work& work) {
  ScaleComparer(comparison, work).run();
}

}  // namespace loupe
