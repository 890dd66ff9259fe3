#include "model/answers/compare/pair/adapter_pairing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/base/text/text.h"
#include "model/meaning/adapter/dialects.h"
#include "model/meaning/names/names.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Target = Adapter::Target;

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

const std::vector<Adapter::Target>& targetsOf(const Comparison& comparison, size_t side) {
  static const std::vector<Target> kNone;
  const std::optional<Adapter>& adapter = comparison.models[side]->adapter();
  return adapter ? adapter->targets : kNone;
}

}  // namespace loupe
