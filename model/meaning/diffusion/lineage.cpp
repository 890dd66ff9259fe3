#include "model/meaning/diffusion/lineage.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/diffusion/places.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/names/names.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using LineKind = SignatureLine::Kind;

/// SDXL with its EMA copy has about 4,200.
constexpr size_t kMostDiffusionTensors = 20'000;

bool anyHolds(std::span<const std::string> lowerNames, const std::vector<std::string>& clues) {
  return std::ranges::any_of(clues, [&](const std::string& clue) {
    return std::ranges::any_of(lowerNames,
                               [&](const std::string& name) { return name.find(clue) != std::string::npos; });
  });
}

/// Null for a faulty file of the user's, which the command `families` explains.
std::shared_ptr<const Family> readIfSound(const FamilyFile& file, std::span<const std::string> names = {}) {
  static const JsonTree kNoConfig;
  std::shared_ptr<Family> family;
  errorIn([&] { family = std::make_shared<Family>(readDiffusionFamily(file, {&kNoConfig}, names)); });
  if (family) family->architecture = file.name;
  return family;
}

/// A user's file hides the built-in one of its name.
std::vector<FamilyFile> diffusionFamilyFiles() {
  std::vector<FamilyFile> files = familyFiles();
  std::set<std::string> seen;
  std::erase_if(
      files, [&](const FamilyFile& file) { return file.clues().empty() || !seen.insert(file.name).second; });
  return files;
}

/// Sets names and shapes against one family's signature.
class SignatureMatcher {
public:
  SignatureMatcher(const Family& family, std::span<const NamedShape> tensors) : family_(family) {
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
    const auto signs = signature().all(LineKind::Sign);
    return !signs.empty() &&
           std::ranges::all_of(signs, [&](const SignatureLine* sign) { return holds(*sign); });
  }

  bool hasOnlyItsModules() const {
    const auto known = signature().all(LineKind::Modules);
    return !modules_.empty() && std::ranges::all_of(modules_, [&](const Module& module) {
      return std::ranges::any_of(known,
                                 [&](const SignatureLine* each) { return each->matches(module.name); });
    });
  }

  std::vector<const SignatureLine*> holding(LineKind kind) const {
    std::vector<const SignatureLine*> lines = signature().all(kind);
    std::erase_if(lines, [&](const SignatureLine* each) { return !holds(*each); });
    return lines;
  }

  /// A model may have been pruned or grown, so only its sizes count.
  Lineage::Match matchOfModel() const {
    return matchWhere([this](const Release& release) { return hasSizesOf(release); });
  }

  /// An adapter's blocks must also be there in its base.
  Lineage::Match matchOfAdapter() const {
    return matchWhere([this](const Release& release) { return hasSizesOf(release) && staysWithin(release); });
  }

  /// Adds a tensor for each of the first few lines that speak of one.
  void cite(const std::vector<const SignatureLine*>& lines, size_t most,
            std::vector<std::string>& evidence) const {
    for (const SignatureLine* each : lines) {
      const Module* example = exampleOf(*each);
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

  const Signature& signature() const { return family_.signature; }

  Lineage::Match matchWhere(const std::function<bool(const Release&)>& fits) const {
    Lineage::Match found{family_.architecture, signature().title};
    for (const Release& release : signature().releases)
      if (fits(release)) found.releases.push_back(release.title);
    return found;
  }

  const Module* exampleOf(const SignatureLine& each) const {
    const auto found = std::ranges::find_if(modules_, [&](const Module& module) {
      return each.matches(module.name) && each.allows(module.shape, {});
    });
    return found == modules_.end() ? nullptr : &*found;
  }

  bool holds(const SignatureLine& each) const { return (exampleOf(each) == nullptr) == each.isAbsence; }

  /// Most of a line's tensors are enough, so that a damaged one does not hide the family.
  bool hasSizesOf(const Release& release) const {
    bool anyMeasured = false;
    for (const SignatureLine* each : signature().all(LineKind::Sized)) {
      int64_t fitting = 0;
      int64_t misfits = 0;
      for (const Module& module : modules_)
        if (!module.shape.empty() && each->matches(module.name))
          ++(each->allows(module.shape, release) ? fitting : misfits);
      if (misfits > 0 && misfits >= fitting) return false;
      anyMeasured = anyMeasured || fitting > 0;
    }
    return anyMeasured;
  }

  bool staysWithin(const Release& release) const {
    return std::ranges::all_of(signature().all(LineKind::Below), [&](const SignatureLine* each) {
      const int64_t count = release.sizeOf(each->label).value_or(INT_MAX);
      return std::ranges::all_of(
          modules_, [&](const Module& module) { return each->numberIn(module.name).value_or(0) < count; });
    });
  }

  const Family& family_;
  std::vector<Module> modules_;
  size_t renamed_ = 0;
};

/// A VAE or an embedding is of no family itself, but goes with some.
void addServedFamilies(const SignatureMatcher& matcher, Lineage& lineage) {
  const auto served = matcher.holding(LineKind::Serves);
  if (served.empty()) return;
  matcher.cite(served, 1, lineage.evidence);
  const std::vector<FamilyFile> files = diffusionFamilyFiles();
  for (const std::string_view name : split(served.front()->label, '|')) {
    const auto file = std::ranges::find(files, name, &FamilyFile::name);
    if (const auto family = file == files.end() ? nullptr : readIfSound(*file))
      lineage.matches.push_back({file->name, family->signature.title});
  }
}

void addOwnFamily(const Family& family, const SignatureMatcher& matcher, Lineage& lineage) {
  const Signature& signature = family.signature;
  Lineage::Match match = matcher.matchOfModel();
  if (match.releases.empty() && !signature.isKnownByNames)
    return lineage.lookalikes.push_back(signature.title);
  if (lineage.matches.empty()) {
    lineage.evidence.clear();
    matcher.cite(signature.all(LineKind::Sign), 1, lineage.evidence);
    matcher.cite(signature.all(LineKind::Sized), 1, lineage.evidence);
    const auto variants = matcher.holding(LineKind::Variant);
    matcher.cite(variants, variants.size(), lineage.evidence);
    for (const SignatureLine* variant : variants) lineage.variants.push_back(variant->label);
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
  const Facts& clues = facts("names", "clues of diffusion");
  return std::ranges::any_of(names, [&](const std::string& name) { return clues.matches(name); }) ||
         std::ranges::any_of(diffusionFamilyFiles(),
                             [&](const FamilyFile& file) { return anyHolds(names, file.clues()); });
}

Recognition recognisePart(std::span<const NamedShape> tensors) {
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), &NamedShape::name);
  std::vector<std::string> lowerNames(names.size());
  std::ranges::transform(names, lowerNames.begin(), lowerCase);
  Recognition found;
  for (const FamilyFile& file : diffusionFamilyFiles()) {
    const auto family = anyHolds(lowerNames, file.clues()) ? readIfSound(file, names) : nullptr;
    if (!family) continue;
    const SignatureMatcher matcher(*family, tensors);
    const auto roles = matcher.holding(LineKind::Part);
    if (!matcher.hasSigns() || roles.empty()) continue;
    const bool wasSettled = !found.lineage.matches.empty();
    if (family->signature.releases.empty())
      addServedFamilies(matcher, found.lineage);
    else
      addOwnFamily(*family, matcher, found.lineage);
    if (!found.family || (!wasSettled && !found.lineage.matches.empty()))
      found = {family, roles.front()->label, matcher.isOriginal(), std::move(found.lineage)};
  }
  if (!found.lineage.matches.empty()) found.lineage.lookalikes.clear();
  return found;
}

Lineage recogniseBase(std::span<const NamedShape> updates) {
  Lineage lineage;
  for (const FamilyFile& file : diffusionFamilyFiles()) {
    const auto family = readIfSound(file);
    if (!family) continue;
    const SignatureMatcher matcher(*family, updates);
    if (!matcher.hasOnlyItsModules()) continue;
    Lineage::Match match = matcher.matchOfAdapter();
    if (match.releases.empty()) {
      lineage.lookalikes.push_back(match.title);
      continue;
    }
    if (lineage.matches.empty()) matcher.cite(family->signature.all(LineKind::Sized), 2, lineage.evidence);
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
  for (const FamilyFile& file : diffusionFamilyFiles())
    if (std::ranges::any_of(file.statedNames(),
                            [&](const std::string& start) { return lower.starts_with(start); }))
      if (const auto family = readIfSound(file)) return Lineage::Match{file.name, family->signature.title};
  return std::nullopt;
}

std::vector<Renaming> inDiffusersNames(const Family* family, std::string_view name) {
  std::vector<Renaming> all = family ? family->rules.renamings(name, family->sizes) : std::vector<Renaming>();
  if (all.empty()) all.push_back({std::string(name)});
  return all;
}

}  // namespace loupe
