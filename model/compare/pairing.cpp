#include "model/compare/pairing.h"

#include <algorithm>
#include <unordered_map>

#include "model/compare/usual_error.h"
#include "model/families/families.h"
#include "model/families/rules.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

using Kind = Transform::Kind;

/// Settles what the headers can about a pair with both sides.
void judgeHeaders(Pair& pair, const CompareOptions& options) {
  const auto& [a, b] = pair.sides;
  const bool sameShape =
      options.strict ? a.shape() == b.shape() : withoutOnes(a.shape()) == withoutOnes(b.shape());
  pair.status = sameShape ? PairStatus::SameShape : PairStatus::OtherShape;
  if (sameShape && options.strict && a.tensor->dtypeName() != b.tensor->dtypeName())
    pair.status = PairStatus::OtherDType;
  pair.usualError = usualError(*a.tensor, *b.tensor);
  if (options.headersOnly) return;
  const TensorInfo* faulty = a.tensor->fault ? a.tensor : b.tensor;
  pair.pending = !faulty->fault;
  if (faulty->fault && sameShape) {
    pair.status = PairStatus::Unreadable;
    pair.hint = fmt::format("in {}, {}", a.tensor->fault ? "A" : "B", faulty->fault->message);
  }
}

/// One checkpoint's tensors, and which of them have found a partner.
struct Inventory {
  const Checkpoint& checkpoint;
  std::unordered_map<std::string_view, std::vector<const TensorInfo*>> byBareName;
  /// The parts that are taken: experts by number, or kWhole.
  std::unordered_map<const TensorInfo*, std::set<int64_t>> taken;

  static constexpr int64_t kWhole = -1;

  explicit Inventory(const Checkpoint& source) : checkpoint(source) {
    for (const TensorInfo& tensor : checkpoint.tensors) byBareName[unwrapped(tensor.name)].push_back(&tensor);
  }

  bool isFree(const TensorInfo& tensor, int64_t part = kWhole) const {
    const auto parts = taken.find(&tensor);
    return parts == taken.end() ||
           (part != kWhole && !parts->second.contains(part) && !parts->second.contains(kWhole));
  }

  /// The tensor of just that name if it is free, or else, unless `exactly`, one that differs only in its
  /// wrappers.
  const TensorInfo* findFree(std::string_view name, bool exactly, int64_t part = kWhole) const {
    constexpr size_t kMostNamesakes = 64;
    const auto namesakes = byBareName.find(unwrapped(name));
    if (namesakes == byBareName.end()) return nullptr;
    const TensorInfo* found = nullptr;
    for (const TensorInfo* tensor :
         std::span(namesakes->second).first(std::min(namesakes->second.size(), kMostNamesakes))) {
      if (!isFree(*tensor, part)) continue;
      if (tensor->name == name) return tensor;
      if (!found && !exactly) found = tensor;
    }
    return found;
  }
};

class Matcher {
public:
  Matcher(Comparison& comparison, const Work& work)
      : comparison_(comparison),
        work_(work),
        sides_{Inventory(*comparison.checkpoints[kA]), Inventory(*comparison.checkpoints[kB])} {}

  void pairByName(bool exactly) {
    for (const TensorInfo& tensor : sides_[kA].checkpoint.tensors) {
      const TensorInfo* partner =
          sides_[kA].isFree(tensor) ? sides_[kB].findFree(tensor.name, exactly) : nullptr;
      if (partner) add(kA, {&tensor}, {partner});
    }
  }

  void pairByRules(const Rules& rules, size_t from, bool changesValues) {
    for (const TensorInfo& tensor : sides_[from].checkpoint.tensors) {
      work_.throwIfStopped();
      if (!sides_[from].isFree(tensor)) continue;
      for (const Rule& rule : rules) {
        auto match = rule.rename(tensor.name, comparison_.headCounts);
        if (!match && unwrapped(tensor.name) != tensor.name)
          match = rule.rename(unwrapped(tensor.name), comparison_.headCounts);
        if (!match) continue;
        if (!changesValues)
          std::erase_if(match->transforms, [](const Transform& step) { return !step.selects(); });
        // After one half of a tensor, the other still needs its partner.
        if (follow(from, tensor, *match) &&
            std::ranges::count(match->transforms, Kind::Half, &Transform::kind) == 0)
          break;
      }
    }
  }

  void listUnpaired(const Rules& rules, size_t side) {
    const Inventory& inventory = sides_[side];
    const auto isPairedEmbedding = [&](const TensorInfo& tensor) {
      return !inventory.isFree(tensor) && isTokenEmbedding(tensor.name);
    };
    const auto embedding = std::ranges::find_if(inventory.checkpoint.tensors, isPairedEmbedding);
    for (const TensorInfo& tensor : inventory.checkpoint.tensors) {
      if (!inventory.isFree(tensor)) {
        listUnpairedExperts(side, tensor);
        continue;
      }
      Pair& pair = addUnpaired(side, {&tensor});
      pair.hint = reasonFor(tensor, inventory, rules);
      const bool mayBeTied = embedding != inventory.checkpoint.tensors.end() && isOutputHead(tensor.name) &&
                             embedding->shape == tensor.shape;
      if (pair.hint.empty() && mayBeTied) {
        pair.tiedTo = &*embedding;
        pair.pending = !comparison_.options.headersOnly;
        pair.hint = fmt::format("presumably a tied copy of {}", printable(embedding->name, 200));
      }
      if (!pair.hint.empty()) pair.status = PairStatus::Explained;
    }
  }

private:
  bool follow(size_t from, const TensorInfo& tensor, const Rule::Match& match) {
    const auto expert = std::ranges::find(match.transforms, Kind::Expert, &Transform::kind);
    const bool isExpert = expert != match.transforms.end();
    PairSide target{sides_[1 - from].findFree(
        match.target, false, isExpert ? static_cast<int64_t>(expert->amount) : Inventory::kWhole)};
    if (!target.tensor || (isExpert && !expert->shapeAfter(target.tensor->shape))) return false;
    if (isExpert) target.transforms = {*expert};
    PairSide source{&tensor};
    std::string hint;
    for (const Transform& step : match.transforms) {
      if (step.kind == Kind::Expert) continue;
      if (step.shapeAfter(source.shape())) {
        source.transforms.push_back(step);
      } else {
        hint = fmt::format("{} was left out, since it does not fit the shape {}", step.text(),
                           bracketed(source.shape()));
      }
    }
    add(from, source, target, hint);
    return true;
  }

  void add(size_t from, const PairSide& source, const PairSide& target, std::string hint = {}) {
    sides_[from].taken[source.tensor].insert(Inventory::kWhole);
    sides_[1 - from].taken[target.tensor].insert(
        target.transforms.empty() ? Inventory::kWhole
                                  : static_cast<int64_t>(target.transforms.front().amount));
    Pair& pair = comparison_.pairs.emplace_back(Pair{.hint = std::move(hint)});
    pair.sides[from] = source;
    pair.sides[1 - from] = target;
    judgeHeaders(pair, comparison_.options);
  }

  Pair& addUnpaired(size_t side, PairSide alone) {
    Pair& pair =
        comparison_.pairs.emplace_back(Pair{.status = side == kA ? PairStatus::OnlyA : PairStatus::OnlyB});
    pair.sides[side] = std::move(alone);
    return pair;
  }

  void listUnpairedExperts(size_t side, const TensorInfo& stack) {
    const std::set<int64_t>& taken = sides_[side].taken.at(&stack);
    if (taken.contains(Inventory::kWhole) || std::ssize(taken) == stack.shape.front()) return;
    int64_t first = 0;
    while (taken.contains(first)) ++first;
    addUnpaired(side, {&stack, {{Kind::Expert, static_cast<double>(first)}}}).hint =
        fmt::format("no partner for {} of its {}", stack.shape.front() - std::ssize(taken),
                    plural(stack.shape.front(), "expert"));
  }

  static std::string reasonFor(const TensorInfo& tensor, const Inventory& inventory, const Rules& rules) {
    for (const Rule& rule : rules) {
      for (const std::string_view name : {std::string_view(tensor.name), unwrapped(tensor.name)})
        if (const auto reason = rule.explain(name)) return *reason;
    }
    const auto viewOf = [](const TensorInfo& view) {
      return std::tie(view.sourceOffset, view.shape, view.strides, view.dtype);
    };
    const auto sharers = inventory.checkpoint.sharersOf(tensor);
    for (const TensorId id : sharers.first(std::min<size_t>(sharers.size(), 64))) {
      const TensorInfo& twin = inventory.checkpoint.tensor(id);
      if (!inventory.isFree(twin) && viewOf(twin) == viewOf(tensor))
        return fmt::format("tied to {}", printable(twin.name, 200));
    }
    return {};
  }

  Comparison& comparison_;
  const Work& work_;
  std::array<Inventory, 2> sides_;
};

}  // namespace

Comparison pairModels(const ModelPair& models, CompareOptions options, const Work& work) {
  Comparison comparison{.models = models, .options = std::move(options)};
  for (const size_t side : {kA, kB})
    comparison.checkpoints[side] =
        comparison.options.unpacks ? models[side]->unpacked() : models[side]->stored();
  const auto& [a, b] = comparison.checkpoints;
  const size_t converted = models[kB]->family().rules.empty() ? kA : kB;
  const Family& family = models[converted]->family();
  const bool oneIsConverted = models[1 - converted]->family().rules.empty();
  comparison.headCounts = family.headCounts;
  comparison.builtInRules = fmt::format("{}{}", oneIsConverted ? family.rulesText : "", bufferRules());

  Rules rules = parseRules(comparison.options.rules);
  Rules builtIn = oneIsConverted ? family.rules : Rules();
  std::ranges::move(parseRules(bufferRules()), std::back_inserter(builtIn));

  Matcher matcher(comparison, work);
  for (const size_t from : {kA, kB}) matcher.pairByRules(rules, from, true);
  for (const bool exactly : {true, false}) matcher.pairByName(exactly);
  matcher.pairByRules(builtIn, 1 - converted, comparison.options.appliesTransforms);
  rules.insert(rules.end(), builtIn.begin(), builtIn.end());
  for (const size_t side : {kA, kB}) matcher.listUnpaired(rules, side);

  std::ranges::stable_sort(comparison.pairs, naturalLess,
                           [](const Pair& pair) { return unwrapped(pair.mainSide().tensor->name); });
  comparison.metadata =
      findMetadataDifferences({MetadataList(a, &a->metadata), MetadataList(b, &b->metadata)});
  comparison.sideFiles = compareSideFiles(models);
  return comparison;
}

Comparison pairTensors(const ModelPair& models, std::array<TensorId, 2> tensors) {
  Comparison comparison{models, {models[kA]->unpacked(), models[kB]->unpacked()}};
  Pair& pair = comparison.pairs.emplace_back();
  for (const size_t side : {kA, kB})
    pair.sides[side].tensor = &comparison.checkpoints[side]->tensor(tensors[side]);
  judgeHeaders(pair, {});
  return comparison;
}

std::optional<Shape> commonShape(const Pair& pair) {
  Shape a = pair.sides[kA].shape();
  Shape b = pair.sides[kB].shape();
  if (a == b) return a;
  a = withoutOnes(a);
  b = withoutOnes(b);
  if (a == b) return a;
  if (a.size() != b.size() || !std::equal(a.begin() + 1, a.end(), b.begin() + 1)) return std::nullopt;
  a.front() = std::min(a.front(), b.front());
  return a;
}

}  // namespace loupe
