#include "model/answers/compare/pair/diffusion_pairing.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/open/model.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// A part, with its tensors in the checkpoint that is being compared.
struct SidePart {
  const Part* part = nullptr;
  std::map<std::string_view, const TensorInfo*> byInnerName;
  /// What its tensors come to in diffusers' layout.
  std::set<std::pair<std::string, Shape>> weights;
  SidePart* partner = nullptr;
};

using SideParts = std::vector<SidePart>;

SideParts sidePartsOf(const DiffusionModel& model, const Checkpoint& checkpoint) {
  SideParts parts(model.parts.size());
  for (size_t number = 0; number < parts.size(); ++number) parts[number].part = &model.parts[number];
  for (const TensorInfo& tensor : checkpoint.tensors) {
    const Part* part = model.partOf(tensor.name);
    if (!part) continue;
    SidePart& side = parts[part - model.parts.data()];
    const std::string_view inner = part->innerNameOf(tensor.name);
    side.byInnerName.try_emplace(inner, &tensor);
    for (const Renaming& renaming : inDiffusersNames(part->family.get(), inner))
      side.weights.emplace(renaming.target, withoutOnes(shapeAfter(renaming.transforms, tensor.shape)));
  }
  return parts;
}

/// How much the start of one weight differs. Wan 2.2 has two denoisers that only their values tell apart.
double distanceBetween(const SidePart& a, const SidePart& b) {
  const auto startOf = [](const TensorInfo& tensor) {
    Region region = wholeRegion(tensor.shape);
    for (Range& range : region)
      range.count = std::min<int64_t>(range.count, &range == &region.back() ? 1024 : 4);
    return cutOut(openTensor(tensor), region, [](size_t /*axis*/) { return true; });
  };
  double distance = 0;
  for (const auto& [inner, tensor] : a.byInnerName) {
    const auto same = b.byInnerName.find(inner);
    if (same == b.byInnerName.end() || same->second->shape != tensor->shape || tensor->shape.size() < 2 ||
        tensor->count() == 0)
      continue;
    const TensorInfo& ours = *tensor;
    errorIn(
        [&] { distance = measureDifference(*startOf(ours), *startOf(*same->second), {}).relativeRmse(); });
    break;
  }
  return std::isfinite(distance) ? distance : 1;
}

/// Layouts number their text encoders differently, so the weights that two parts share decide before the
/// slots.
void findPartners(std::array<SideParts, 2>& sides, bool readsValues) {
  const auto isDenoiser = [](const SidePart& each) { return each.part->role == kDenoiser; };
  const bool mustChoose = readsValues && std::ranges::count_if(sides[kA], isDenoiser) !=
                                             std::ranges::count_if(sides[kB], isDenoiser);
  using Merit = std::tuple<int64_t, double, bool>;
  std::vector<std::tuple<Merit, SidePart*, SidePart*>> choices;
  for (SidePart& a : sides[kA]) {
    for (SidePart& b : sides[kB]) {
      if (a.part->role != b.part->role) continue;
      const int64_t shared =
          std::ranges::count_if(a.weights, [&](const auto& weight) { return b.weights.contains(weight); });
      const double distance = mustChoose && isDenoiser(a) ? distanceBetween(a, b) : 0;
      if (shared > 0 || a.part->isDenoiser())
        choices.emplace_back(Merit{shared, -distance, a.part->slot == b.part->slot}, &a, &b);
    }
  }
  std::ranges::stable_sort(choices, std::greater(), [](const auto& choice) { return std::get<0>(choice); });
  for (const auto& [merit, a, b] : choices) {
    if (a->partner || b->partner) continue;
    a->partner = b;
    b->partner = a;
  }
}

bool wasConverted(const SidePart& side) {
  if (!side.partner) return false;
  return std::ranges::any_of(side.byInnerName, [&](const auto& named) {
    const auto same = side.partner->byInnerName.find(named.first);
    if (same == side.partner->byInnerName.end()) {
      const Renaming first = inDiffusersNames(side.part->family.get(), named.first).front();
      return side.partner->weights.contains(
          {first.target, withoutOnes(shapeAfter(first.transforms, named.second->shape))});
    }
    return same->second->name != named.second->name || same->second->dtypeName() != named.second->dtypeName();
  });
}

/// Pairs the tensors of this side that have other names or are in pieces on the other. Older pipelines name a
/// VAE's attention in a third way, so neither side need have the names of diffusers.
void pairThroughDiffusersNames(Matcher& matcher, const SidePart& part, size_t side) {
  std::map<std::string, std::string> partners;
  for (const auto& [inner, tensor] : part.partner->byInnerName)
    for (const Renaming& renaming : inDiffusersNames(part.partner->part->family.get(), inner))
      if (renaming.transforms.empty()) partners.try_emplace(renaming.target, tensor->name);
  std::map<const TensorInfo*, std::vector<Renaming>> renamings;
  for (const auto& [inner, tensor] : part.byInnerName) {
    if (part.partner->byInnerName.contains(inner)) {
      const std::string& same = part.partner->byInnerName.at(inner)->name;
      if (same != tensor->name) renamings[tensor] = {Renaming{same}};
      continue;
    }
    for (Renaming& renaming : inDiffusersNames(part.part->family.get(), inner)) {
      const auto partner = partners.find(renaming.target);
      if (partner == partners.end()) continue;
      renaming.target = partner->second;
      renamings[tensor].push_back(std::move(renaming));
    }
  }
  matcher.pairByRenamings([&](const TensorInfo& tensor) { return renamings[&tensor]; }, side,
                          PairedBy::Family);
}

/// The family's rules speak of names without the part's prefix.
std::string rulesForSpareTensors(const SidePart& part) {
  std::string rules;
  for (const auto& [inner, tensor] : part.byInnerName)
    if (const Rule* rule =
            part.part->family ? part.part->family->rules.find(Rule::Verb::Unpaired, inner) : nullptr)
      rules +=
          fmt::format("{} unpaired {}\n", asMapWord(literalPattern(tensor->name)), asMapWord(rule->reason));
  return rules;
}

/// Whether a name that both sides have belongs to the other side's layout alone.
bool isOfOtherLayout(const Part& part, std::string_view inner) {
  if (!part.isOriginal) return part.family->firstRenaming(inner).has_value();
  const std::string_view module = inner.substr(0, inner.rfind('.'));
  const auto isListed = [&](SignatureLine::Kind kind) {
    return std::ranges::any_of(part.family->signature.all(kind),
                               [&](const SignatureLine* each) { return each->matches(module); });
  };
  return !part.family->firstRenaming(inner) && isListed(SignatureLine::Kind::Modules) &&
         !isListed(SignatureLine::Kind::Shared);
}

/// These leave every value intact, but a loader does not find it.
void noteLayoutFaults(const SideParts& parts, const SidePart& side, size_t number, Comparison& comparison) {
  const Part& part = *side.part;
  const Part& partner = *side.partner->part;
  std::vector<std::string>& faults = comparison.layoutFaults;
  const auto hasCrossed = [&](const SidePart& other) {
    return other.partner && other.part->slot == partner.slot && other.partner->part->slot == part.slot;
  };
  if (number == kA && part.slot < partner.slot && std::ranges::any_of(parts, hasCrossed))
    faults.push_back(fmt::format("the two {}s have changed places", nounOfRole(part.role)));
  const auto& model = comparison.models[number]->diffusion();
  if (!part.family || !model) return;
  if (const std::string fault = layoutFaultOf(part, *model, *comparison.checkpoints[number]); !fault.empty())
    faults.push_back(fmt::format("in {}, {}", number == kA ? "A" : "B", fault));
  std::vector<std::string> names;
  for (const auto& [inner, tensor] : side.byInnerName)
    if (part.isOriginal != partner.isOriginal && side.partner->byInnerName.contains(inner) &&
        isOfOtherLayout(part, inner))
      names.push_back(printable(tensor->name, 200));
  if (!names.empty())
    faults.push_back(fmt::format("{} kept the name{} of the other layout", listed(names, 2),
                                 names.size() == 1 ? "" : "s"));
}

/// A part may be left out, unless the other side has one in its place, has lost a file, or has all
/// but the denoiser.
std::string rulesForLoneParts(const std::array<SideParts, 2>& sides, size_t side, Comparison& comparison) {
  const std::string_view other = side == kA ? "B" : "A";
  if (std::ranges::count(comparison.checkpoints[1 - side]->findings, codes::kMissingShard, &Finding::code) >
      0)
    return {};
  const auto isPart = [](const SidePart& each) { return !each.part->role.empty(); };
  const bool hasLostItsDenoiser =
      std::ranges::count_if(sides[1 - side], isPart) > 1 && !sides[1 - side].front().part->isDenoiser();
  std::string rules;
  std::vector<std::string> prefixes;
  for (const SidePart& lone : sides[side]) {
    const Part& part = *lone.part;
    const auto isRival = [&](const SidePart& each) { return !each.partner && each.part->role == part.role; };
    if (lone.partner || part.prefix.empty() || (part.role == kDenoiser && hasLostItsDenoiser) ||
        std::ranges::any_of(sides[1 - side], isRival))
      continue;
    rules +=
        fmt::format("{} unpaired {} does not have this {}\n", asMapWord(literalPattern(part.prefix) + ".*"),
                    other, asMapWord(nounOfRole(part.role)));
    prefixes.push_back(printable(part.prefix.substr(0, part.prefix.size() - 1), 60));
  }
  if (!prefixes.empty())
    comparison.omissions.push_back(fmt::format("{} has nothing for {}", other, listed(prefixes, 4)));
  return rules;
}

}  // namespace

bool areDiffusionModels(const ModelPair& models) {
  return models[kA]->diffusion() && models[kB]->diffusion();
}

Family pairDiffusionModels(Matcher& matcher, Comparison& comparison) {
  std::array<SideParts, 2> sides;
  for (const size_t side : {kA, kB})
    if (const auto& model = comparison.models[side]->diffusion())
      sides[side] = sidePartsOf(*model, *comparison.checkpoints[side]);
  findPartners(sides, !comparison.options.headersOnly);
  if (std::ranges::none_of(sides[kA], wasConverted) && !comparison.crossesFormats()) return {};

  const size_t before = comparison.pairs.size();
  std::string rules = "use diffusion\n";
  for (const size_t side : {kA, kB}) {
    for (const SidePart& part : sides[side]) {
      if (!part.partner) continue;
      pairThroughDiffusersNames(matcher, part, side);
      noteLayoutFaults(sides[side], part, side, comparison);
      rules += rulesForSpareTensors(part);
      if (part.part->isOriginal && !part.partner->part->isOriginal)
        comparison.builtInRules += part.part->family->text;
    }
    rules += rulesForLoneParts(sides, side, comparison);
  }
  if (comparison.pairs.size() > before) {
    const Part& main =
        *std::ranges::find_if(sides[kA], [](const SidePart& part) { return part.partner != nullptr; })->part;
    comparison.family = (main.isDenoiser() ? main.lineage.family() : std::nullopt).value_or("diffusion");
  }
  return readMap(rules);
}

}  // namespace loupe
