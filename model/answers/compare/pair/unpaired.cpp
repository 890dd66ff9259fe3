#include "model/answers/compare/pair/unpaired.h"

#include <algorithm>

#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

const Rule* partOf(const TensorInfo& tensor, std::span<const Family* const> families) {
  for (const Family* family : families)
    if (const Rule* rule = family->rules.partOf(tensor.name)) return rule;
  return nullptr;
}

/// Empty if it cannot be read.
std::vector<double> firstValuesIn(const TensorInfo& tensor) {
  constexpr int64_t kValues = 16;
  std::vector<double> values;
  if (tensor.count() == 0) return values;
  errorIn([&] {
    const TensorPtr opened = openTensor(tensor);
    std::ranges::transform(readExactly(*opened, Tiling(wholeRegion(tensor.shape), kValues).tile(0)),
                           std::back_inserter(values), [](const Scalar& value) { return toDouble(value); });
  });
  return values;
}

class UnpairedLister {
public:
  UnpairedLister(Comparison& comparison, const Inventory& inventory, size_t side,
                 std::span<const Family* const> families)
      : comparison_(comparison),
        inventory_(inventory),
        tensors_(inventory.checkpoint().tensors),
        side_(side),
        families_(families) {
    for (const Pair& pair : comparison.pairs) {
      if (pair.pairedBy == PairedBy::OwnRule) byOwnRules_.insert(pair.side(side).tensor);
      hasInferred_ = hasInferred_ || pair.pairedBy == PairedBy::Values;
    }
  }

  void run() {
    if (std::ranges::all_of(tensors_, [&](const TensorInfo& tensor) {
          return !inventory_.isUntouched(tensor) && inventory_.valuesLeft(tensor) == 0;
        }))
      return;
    for (const TensorInfo& tensor : tensors_) {
      if (inventory_.isUntouched(tensor)) continue;
      if (comparison_.knowsItsSource() && side_ == comparison_.source)
        pairedParts_.insert(partOf(tensor, families_));
      if (!embedding_ && isTokenEmbedding(tensor.name)) embedding_ = &tensor;
    }
    if (!embedding_ && hasInferred_) findNamelessEmbedding();
    for (const TensorInfo& tensor : tensors_)
      if (inventory_.isUntouched(tensor))
        listWhole(tensor);
      else if (inventory_.valuesLeft(tensor) > 0)
        listRest(tensor);
  }

private:
  /// An embedding is the tallest matrix, and only its copies and the output have its shape.
  void findNamelessEmbedding() {
    constexpr int64_t kMostOfItsShape = 4;
    const Shape tallest = tallestShape(inventory_.checkpoint());
    const auto found = std::ranges::find_if(tensors_, [&](const TensorInfo& tensor) {
      return tensor.shape == tallest && !inventory_.isUntouched(tensor);
    });
    isNameless_ = !tallest.empty() && found != tensors_.end() &&
                  std::ranges::count(tensors_, tallest, &TensorInfo::shape) <= kMostOfItsShape;
    if (isNameless_) embedding_ = &*found;
  }

  Match& add(Match::Kind kind, PairSide alone, std::string note) {
    Match match{.sourceSide = comparison_.source, .kind = kind, .note = std::move(note)};
    (side_ == comparison_.source ? match.source : match.converted) = std::move(alone);
    return comparison_.pairs.emplace_back(Pair{std::move(match)});
  }

  bool mayBeTied(const PairSide& alone) const {
    if (!embedding_ || embedding_->shape != alone.shape()) return false;
    return isNameless_ || isOutputHead(alone.tensor->name) || isTokenEmbedding(alone.tensor->name);
  }

  /// An ONNX exporter stores equal tensors once. This finds one that it has kept, and that starts alike.
  const TensorInfo* equalTensorInExport(const TensorInfo& tensor) const {
    if (!comparison_.isOnnxExport() || side_ != comparison_.source || comparison_.options.headersOnly)
      return nullptr;
    const std::vector<double> start = firstValuesIn(tensor);
    const auto isTwin = [&](const TensorInfo& other) {
      return other.shape == tensor.shape && !inventory_.isUntouched(other) && firstValuesIn(other) == start;
    };
    const auto twin = start.empty() ? tensors_.end() : std::ranges::find_if(tensors_, isTwin);
    return twin == tensors_.end() ? nullptr : &*twin;
  }

  void listWhole(const TensorInfo& tensor) {
    PairSide alone{&tensor};
    if (tensor.isTransposedByExport()) alone.transforms.push_back({Transform::Kind::Transpose});
    if (std::string reason = reasonFor(tensor); !reason.empty()) {
      add(Match::Kind::Explained, std::move(alone), std::move(reason));
    } else if (mayBeTied(alone)) {
      Match& match = add(Match::Kind::MayBeTied, std::move(alone), {});
      match.tiedTo = embedding_;
      match.needsValues = !comparison_.options.headersOnly;
    } else if (const TensorInfo* twin = equalTensorInExport(tensor)) {
      Match& match = add(Match::Kind::MayBeTied, std::move(alone), {});
      match.tiedTo = twin;
      match.needsValues = true;
    } else {
      add(Match::Kind::Unpaired, std::move(alone), {});
    }
  }

  void listRest(const TensorInfo& tensor) {
    if (const auto experts = inventory_.expertsLeft(tensor)) {
      add(Match::Kind::UnpairedInPart, {&tensor, {Transform::of(Transform::Kind::Expert, experts->first)}},
          fmt::format("no partner for {} of its {}", experts->second,
                      plural(tensor.shape.front(), "expert")));
      return;
    }
    const std::string note =
        fmt::format("no partner for {} of its {}", groupDigits(inventory_.valuesLeft(tensor)),
                    plural(tensor.count(), "value"));
    if (byOwnRules_.contains(&tensor))
      add(Match::Kind::LeftByOwnRules, {&tensor}, "your rules give " + note);
    else
      add(Match::Kind::UnpairedInPart, {&tensor}, note);
  }

  /// A distributed checkpoint usually holds that beside the weights, and other files hold the weights alone.
  bool isOnlyTrainingState(const TensorInfo& tensor) const {
    const auto isDistributed = [&](size_t side) {
      return comparison_.checkpoints[side]->format == FileFormat::Distributed;
    };
    return isDistributed(side_) && !isDistributed(1 - side_) && Tags(tensor.name).has(Tag::OptimizerState);
  }

  std::string reasonFor(const TensorInfo& tensor) {
    if (std::string reason = statedReasonFor(tensor, families_); !reason.empty()) return reason;
    if (comparison_.isOnnxExport() && tensor.graphUse && tensor.graphUse->isGenerated)
      return "computed by the exporter, and not checked";
    const JsonTree& config = comparison_.models[side_]->sideFiles().settings("config.json");
    if (!comparison_.knowsItsSource() && isDroppedOnLoading(config, tensor.name))
      return "transformers does not load it";
    if (isOnlyTrainingState(tensor)) return "an optimizer's state, which only training uses";
    const auto viewOf = [](const TensorInfo& view) {
      return std::tie(view.sourceOffset, view.shape, view.strides, view.dtype);
    };
    const auto sharers = inventory_.checkpoint().sharersOf(tensor);
    for (const TensorId id : sharers.first(std::min<size_t>(sharers.size(), 64))) {
      const TensorInfo& twin = inventory_.checkpoint().tensor(id);
      if (!inventory_.isUntouched(twin) && viewOf(twin) == viewOf(tensor))
        return fmt::format("tied to {}", printable(twin.name, 200));
    }
    // A part of a model may be absent, but only all of it.
    const Rule* part = pairedParts_.empty() ? nullptr : partOf(tensor, families_);
    if (!part || pairedParts_.contains(part)) return {};
    comparison_.lacksAPart = comparison_.lacksAPart || part->verb == Rule::Verb::Separate;
    return part->reason;
  }

  Comparison& comparison_;
  const Inventory& inventory_;
  const std::vector<TensorInfo>& tensors_;
  size_t side_;
  std::span<const Family* const> families_;
  std::set<const TensorInfo*> byOwnRules_;
  std::set<const Rule*> pairedParts_;
  const TensorInfo* embedding_ = nullptr;
  bool hasInferred_ = false;
  bool isNameless_ = false;
};

}  // namespace

std::string statedReasonFor(const TensorInfo& tensor, std::span<const Family* const> families) {
  if (tensor.isGraphConstant()) return "a constant of the graph";
  for (const Family* family : families)
    if (const Rule* rule = family->rules.find(Rule::Verb::Unpaired, tensor.name)) return rule->reason;
  return {};
}

void listUnpaired(Comparison& comparison, const Inventory& inventory, size_t side,
                  std::span<const Family* const> families) {
  UnpairedLister(comparison, inventory, side, families).run();
}

}  // namespace loupe
