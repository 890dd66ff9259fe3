#include "model/meaning/diffusion/lineage.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/diffusion/places.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/names/names.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using TraitKind = Trait::Kind;

/// SDXL with its EMA copy has about 4,200.
constexpr size_t kMostDiffusionTensors = 20'000;

bool anyHolds(std::span<const std::string> lowerNames, const std::vector<std::string>& clues) {
  return std::ranges::any_of(clues, [&](const std::string& clue) {
    return std::ranges::any_of(lowerNames,
                               [&](const std::string& name) { return name.find(clue) != std::string::npos; });
  });
}

/// Null for a faulty file of the user's, which the command `families` explains.
std::shared_ptr<const Family> readPortrayed(const FamilyFile& file, std::span<const std::string> names = {}) {
  static const JsonTree kNoConfig;
  std::shared_ptr<Family> family;
  errorIn([&] { family = std::make_shared<Family>(readDiffusionFamily(file, {&kNoConfig}, names)); });
  if (family) family->architecture = file.name;
  return family;
}

/// A user's file hides the built-in one of its name.
std::vector<FamilyFile> portrayedFiles() {
  std::vector<FamilyFile> files = familyFiles();
  std::set<std::string> seen;
  std::erase_if(
      files, [&](const FamilyFile& file) { return file.clues().empty() || !seen.insert(file.name).second; });
  return files;
}

/// Sets names and shapes against one family's portrait.
class Likeness {
public:
  Likeness(const Family& family, std::span<const NamedShape> tensors) : family_(family) {
    for (const NamedShape& tensor : tensors) {
      for (const Renaming& renaming :
           inDiffusersNames(tensor.outside.empty() ? &family : nullptr, tensor.name)) {
        renamed_ += renaming.target == tensor.name ? 0 : 1;
        const std::string name = tensor.outside + renaming.target;
        modules_.push_back(
            {&tensor, std::string(withoutWeightEnding(name)), shapeAfter(renaming.transforms, tensor.shape)});
      }
    }
  }

  /// A few such names also occur in older pipelines, and in botched conversions.
  bool isOriginal() const { return 5 * renamed_ > modules_.size(); }

  bool hasSigns() const {
    const auto signs = portrait().all(TraitKind::Sign);
    return !signs.empty() && std::ranges::all_of(signs, [&](const Trait* sign) { return holds(*sign); });
  }

  bool hasOnlyItsModules() const {
    const auto known = portrait().all(TraitKind::Modules);
    return !modules_.empty() && std::ranges::all_of(modules_, [&](const Module& module) {
      return std::ranges::any_of(known, [&](const Trait* trait) { return trait->matches(module.name); });
    });
  }

  std::vector<const Trait*> holding(TraitKind kind) const {
    std::vector<const Trait*> traits = portrait().all(kind);
    std::erase_if(traits, [&](const Trait* trait) { return !holds(*trait); });
    return traits;
  }

  /// A model may be pruned or grown, but an adapter's blocks must be there in its base.
  Lineage::Match match(bool countsBlocks) const {
    Lineage::Match found{family_.architecture, portrait().title};
    for (const Release& release : portrait().releases)
      if (hasSizesOf(release) && (!countsBlocks || staysWithin(release)))
        found.releases.push_back(release.title);
    return found;
  }

  /// Adds a tensor for each of the first few lines that speak of one.
  void cite(const std::vector<const Trait*>& traits, size_t most, std::vector<std::string>& evidence) const {
    for (const Trait* trait : traits) {
      const Module* example = exampleOf(*trait);
      if (!example) continue;
      std::string line =
          fmt::format("{} is {}", printable(example->tensor->stored, 200), bracketed(example->tensor->shape));
      if (std::ranges::count(evidence, line) == 0) evidence.push_back(std::move(line));
      if (--most == 0) return;
    }
  }

private:
  struct Module {
    const NamedShape* tensor;
    /// As diffusers has it, without ".weight".
    std::string name;
    Shape shape;
  };

  const Portrait& portrait() const { return family_.portrait; }

  const Module* exampleOf(const Trait& trait) const {
    const auto found = std::ranges::find_if(modules_, [&](const Module& module) {
      return trait.matches(module.name) && trait.allows(module.shape, {});
    });
    return found == modules_.end() ? nullptr : &*found;
  }

  bool holds(const Trait& trait) const { return (exampleOf(trait) == nullptr) == trait.isAbsence; }

  /// Most of a line's tensors are enough, so that a damaged one does not hide the family.
  bool hasSizesOf(const Release& release) const {
    bool anyMeasured = false;
    for (const Trait* trait : portrait().all(TraitKind::Sized)) {
      std::array<int64_t, 2> votes{};
      for (const Module& module : modules_)
        if (!module.shape.empty() && trait->matches(module.name))
          ++votes[trait->allows(module.shape, release) ? 1 : 0];
      if (votes[0] > 0 && votes[0] >= votes[1]) return false;
      anyMeasured = anyMeasured || votes[1] > 0;
    }
    return anyMeasured;
  }

  bool staysWithin(const Release& release) const {
    return std::ranges::all_of(portrait().all(TraitKind::Below), [&](const Trait* trait) {
      const int64_t count = release.sizeOf(trait->label).value_or(INT_MAX);
      return std::ranges::all_of(
          modules_, [&](const Module& module) { return trait->numberIn(module.name).value_or(0) < count; });
    });
  }

  const Family& family_;
  std::vector<Module> modules_;
  size_t renamed_ = 0;
};

/// A VAE or an embedding is of no family itself, but goes with some.
void addServedFamilies(const Likeness& likeness, Lineage& lineage) {
  const auto served = likeness.holding(TraitKind::Serves);
  if (served.empty()) return;
  likeness.cite(served, 1, lineage.evidence);
  const std::vector<FamilyFile> files = portrayedFiles();
  for (const std::string_view name : split(served.front()->label, '|')) {
    const auto file = std::ranges::find(files, name, &FamilyFile::name);
    if (const auto family = file == files.end() ? nullptr : readPortrayed(*file))
      lineage.matches.push_back({file->name, family->portrait.title});
  }
}

void addOwnFamily(const Family& family, const Likeness& likeness, Lineage& lineage) {
  const Portrait& portrait = family.portrait;
  Lineage::Match match = likeness.match(false);
  if (match.releases.empty() && !portrait.isKnownByNames) return lineage.lookalikes.push_back(portrait.title);
  if (lineage.matches.empty()) {
    lineage.evidence.clear();
    likeness.cite(portrait.all(TraitKind::Sign), 1, lineage.evidence);
    likeness.cite(portrait.all(TraitKind::Sized), 1, lineage.evidence);
    const auto variants = likeness.holding(TraitKind::Variant);
    likeness.cite(variants, variants.size(), lineage.evidence);
    for (const Trait* variant : variants) lineage.variants.push_back(variant->label);
    if (match.releases.empty()) lineage.variants.emplace_back("at the size of no release");
  }
  lineage.matches.push_back(std::move(match));
}

}  // namespace

std::optional<std::string> Lineage::family() const {
  return matches.size() == 1 ? std::optional(matches.front().family) : std::nullopt;
}

std::string Lineage::title() const {
  std::vector<std::string> titles;
  titles.reserve(matches.size());
  for (const Match& match : matches) {
    const bool hasRelease = match.releases.size() == 1 && !match.releases.front().empty();
    titles.push_back(hasRelease ? fmt::format("{} {}", match.title, match.releases.front()) : match.title);
  }
  return listed(std::move(titles), 8, "or") +
         (variants.empty() ? "" : fmt::format(" ({})", joined(variants, ", ")));
}

bool Lineage::overlaps(const Lineage& other) const {
  return std::ranges::any_of(matches, [&](const Match& ours) {
    const auto theirs = std::ranges::find(other.matches, ours.family, &Match::family);
    return theirs != other.matches.end() &&
           (ours.releases.empty() || theirs->releases.empty() ||
            std::ranges::find_first_of(ours.releases, theirs->releases) != ours.releases.end());
  });
}

bool hasDiffusionClue(std::span<const TensorInfo> tensors) {
  if (tensors.size() > kMostDiffusionTensors) return false;
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), lowerCase, &TensorInfo::name);
  return anyHolds(names, {"diffusion_model.", "unet.", "lora_unet_", "lora_t", "lycoris_", "text_encoder"}) ||
         std::ranges::any_of(portrayedFiles(),
                             [&](const FamilyFile& file) { return anyHolds(names, file.clues()); });
}

Recognition recognisePart(std::span<const NamedShape> tensors) {
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), &NamedShape::name);
  std::vector<std::string> lowerNames(names.size());
  std::ranges::transform(names, lowerNames.begin(), lowerCase);
  Recognition found;
  for (const FamilyFile& file : portrayedFiles()) {
    const auto family = anyHolds(lowerNames, file.clues()) ? readPortrayed(file, names) : nullptr;
    if (!family) continue;
    const Likeness likeness(*family, tensors);
    const auto roles = likeness.holding(TraitKind::Part);
    if (!likeness.hasSigns() || roles.empty()) continue;
    const bool wasSettled = !found.lineage.matches.empty();
    if (family->portrait.releases.empty())
      addServedFamilies(likeness, found.lineage);
    else
      addOwnFamily(*family, likeness, found.lineage);
    if (!found.family || (!wasSettled && !found.lineage.matches.empty()))
      found = {family, roles.front()->label, likeness.isOriginal(), std::move(found.lineage)};
  }
  if (!found.lineage.matches.empty()) found.lineage.lookalikes.clear();
  return found;
}

Lineage recogniseBase(std::span<const NamedShape> updates) {
  Lineage lineage;
  for (const FamilyFile& file : portrayedFiles()) {
    const auto family = readPortrayed(file);
    if (!family) continue;
    const Likeness likeness(*family, updates);
    if (!likeness.hasOnlyItsModules()) continue;
    Lineage::Match match = likeness.match(true);
    if (match.releases.empty()) {
      lineage.lookalikes.push_back(match.title);
      continue;
    }
    if (lineage.matches.empty()) likeness.cite(family->portrait.all(TraitKind::Sized), 2, lineage.evidence);
    lineage.matches.push_back(std::move(match));
  }
  if (lineage.matches.empty()) return lineage;
  lineage.lookalikes.clear();
  for (std::string& line : lineage.evidence) line.insert(0, "the update of ");
  lineage.evidence.push_back(lineage.matches.size() == 1
                                 ? "no other known family has all its targets, in those shapes"
                                 : "each of these families has all its targets, in those shapes");
  return lineage;
}

std::optional<Lineage::Match> familyCalled(std::string_view words) {
  const std::string lower = lowerCase(trimmed(words));
  for (const FamilyFile& file : portrayedFiles())
    if (std::ranges::any_of(file.statedNames(),
                            [&](const std::string& start) { return lower.starts_with(start); }))
      if (const auto family = readPortrayed(file)) return Lineage::Match{file.name, family->portrait.title};
  return std::nullopt;
}

std::vector<Renaming> inDiffusersNames(const Family* family, std::string_view name) {
  std::vector<Renaming> all = family ? family->rules.renamings(name, family->sizes) : std::vector<Renaming>();
  if (all.empty()) all.push_back({std::string(name)});
  return all;
}

}  // namespace loupe
