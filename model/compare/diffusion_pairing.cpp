#include "model/compare/diffusion_pairing.h"

#include <algorithm>

#include "model/families/map_file.h"
#include "model/open/model.h"
#include "model/tensor/text.h"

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
    const std::string_view inner = innerName(std::string_view(tensor.name).substr(part->prefix.size()));
    side.byInnerName.try_emplace(inner, &tensor);
    for (const Renaming& renaming : inDiffusersNames(part->family.get(), inner))
      side.weights.emplace(renaming.target, withoutOnes(shapeAfter(renaming.transforms, tensor.shape)));
  }
  return parts;
}

/// Layouts number their text encoders differently, so the weights that two parts share decide before the
/// slots.
void findPartners(std::array<SideParts, 2>& sides) {
  std::vector<std::tuple<int64_t, bool, SidePart*, SidePart*>> choices;
  for (SidePart& a : sides[kA]) {
    for (SidePart& b : sides[kB]) {
      if (a.part->role != b.part->role) continue;
      const int64_t shared =
          std::ranges::count_if(a.weights, [&](const auto& weight) { return b.weights.contains(weight); });
      if (shared > 0 || a.part->isDenoiser())
        choices.emplace_back(shared, a.part->slot == b.part->slot, &a, &b);
    }
  }
  std::ranges::stable_sort(choices, std::greater(), [](const auto& choice) {
    return std::pair(std::get<0>(choice), std::get<1>(choice));
  });
  for (const auto& [shared, haveOneSlot, a, b] : choices) {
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

/// Such a tensor pairs by its name, with every value intact, but a loader does not find it.
void noteUnconvertedNames(const SidePart& part, std::vector<std::string>& names) {
  if (!part.part->family || part.part->isOriginal || !part.partner->part->isOriginal) return;
  for (const auto& [inner, tensor] : part.byInnerName)
    if (part.partner->byInnerName.contains(inner) && part.part->family->firstRenaming(inner))
      names.push_back(printable(tensor->name, 200));
}

/// A part may be left out, unless the other side has one in its place or has lost a file.
std::string rulesForLoneParts(const std::array<SideParts, 2>& sides, size_t side, Comparison& comparison) {
  const std::string_view other = side == kA ? "B" : "A";
  if (std::ranges::count(comparison.checkpoints[1 - side]->findings, codes::kMissingShard, &Finding::code) >
      0)
    return {};
  std::string rules;
  std::vector<std::string> prefixes;
  for (const SidePart& lone : sides[side]) {
    const Part& part = *lone.part;
    const auto isRival = [&](const SidePart& each) { return !each.partner && each.part->role == part.role; };
    if (lone.partner || part.prefix.empty() || std::ranges::any_of(sides[1 - side], isRival)) continue;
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
  findPartners(sides);
  if (std::ranges::none_of(sides[kA], wasConverted) && !comparison.crossesFormats()) return {};

  const size_t before = comparison.pairs.size();
  std::string rules = "use diffusion\n";
  for (const size_t side : {kA, kB}) {
    for (const SidePart& part : sides[side]) {
      if (!part.partner) continue;
      pairThroughDiffusersNames(matcher, part, side);
      noteUnconvertedNames(part, comparison.unconvertedNames);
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
