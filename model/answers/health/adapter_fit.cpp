#include "model/answers/health/adapter_fit.h"

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>

#include "model/answers/health/base_weights.h"
#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/answers/health/peft_fit.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Status = AdapterFit::Status;

bool isMisfit(const AdapterFit::Match& match) {
  return match.status == Status::WrongShape || match.status == Status::Unmatched;
}

/// Such as T5's encoder, which is a model in its own right.
bool isTextEncoder(const Checkpoint& base) {
  const auto isInEncoder = [](const std::string& name) { return Tags(name).has(Tag::TextEncoder); };
  return 5 * std::ranges::count_if(base.tensors, isInEncoder, &TensorInfo::name) >
         4 * std::ssize(base.tensors);
}

/// Gives each part of an adapter, such as its targets in a text encoder, the part of the base that suits it.
class PartFitter {
public:
  PartFitter(const Examination& examined, const Adapter& adapter, AdapterFit& fit)
      : examined_(examined), adapter_(adapter), base_(*fit.base), fit_(fit) {
    for (size_t number = 0; number < adapter.targets.size(); ++number)
      targetsBySlot_[adapter.targets[number].place.slot].push_back(number);
    if (const auto& diffusion = base_.diffusion())
      for (const Part& part : diffusion->parts) parts_.push_back(&part);
    else
      parts_.push_back(nullptr);
    for (const Part* part : parts_) weights_.emplace_back(*examined.model, base_, part);
    fit.matches.assign(adapter.targets.size(), {Status::OtherPart});
  }

  void run(const Work& work) {
    std::vector<Trial> trials;
    for (const auto& [slot, targets] : targetsBySlot_) {
      for (size_t part = 0; part < parts_.size(); ++part) {
        work.throwIfStopped();
        if (canServe(parts_[part], slot)) trials.push_back(tryPart(slot, part));
      }
    }
    std::ranges::stable_sort(trials, std::greater(), &Trial::merit);
    std::set<size_t> taken;
    for (Trial& trial : trials) {
      const Part* part = parts_[trial.part];
      const bool areDenoisers = part != nullptr && part->role == kDenoiser && isForDenoiser(trial.slot);
      // A text encoder serves one of the adapter's, and a denoiser's targets may come under two prefixes.
      if (fitted_.contains(trial.slot) ||
          (!areDenoisers && (!isPlausible(trial) || taken.contains(trial.part))))
        continue;
      taken.insert(trial.part);
      accept(trial);
    }
    const bool areUnrelated =
        fitted_.empty() && (!adapter_.base || (!base_.diffusion() && !isTextEncoder(*base_.unpacked())));
    for (const auto& [slot, targets] : targetsBySlot_) {
      if (areUnrelated) {
        Trial trial = tryPart(slot, 0);
        accept(trial);
      } else if (!fitted_.contains(slot)) {
        reportUnchecked(codes::kAdapterUnchecked, std::ssize(targets),
                        fmt::format("the base does not hold the {} that they are for",
                                    nounOfRole(slot.empty() ? kDenoiser : roleOfSlot(slot))));
      }
    }
  }

private:
  struct Trial {
    std::string_view slot;
    size_t part;
    std::vector<AdapterFit::Match> matches;
    /// How many fit, how many were found, and whether the slots agree.
    std::array<int64_t, 3> merit{};
  };

  static bool isForDenoiser(std::string_view slot) { return slot.empty() || roleOfSlot(slot) == kDenoiser; }

  static bool canServe(const Part* part, std::string_view slot) {
    return !part || slot.empty() || part->role.empty() || part->role == roleOfSlot(slot);
  }

  /// One of several text encoders that fits no target is another of them, rather than a wrong one.
  bool isPlausible(const Trial& trial) const {
    const Part* part = parts_[trial.part];
    const Place& place = adapter_.targets[targetsBySlot_.at(trial.slot).front()].place;
    const bool isOneOfSeveral =
        roleOfSlot(trial.slot) == kTextEncoder && place.prefix.find_first_of("123") != std::string::npos;
    return trial.merit[isOneOfSeveral && (!part || part->slot != trial.slot) ? 0 : 1] > 0;
  }

  Trial tryPart(std::string_view slot, size_t part) const {
    Trial trial{slot, part};
    for (const size_t number : targetsBySlot_.at(slot)) {
      const Adapter::Target& target = adapter_.targets[number];
      AdapterFit::Match& match = trial.matches.emplace_back(weights_[part].match(target));
      trial.merit[0] += match.status == Status::Fits ? 1 : 0;
      trial.merit[1] += match.status == Status::Unmatched ? 0 : 1;
      // Such a target may be for a layer that the adapter adds, or for experts that the base names otherwise.
      if ((target.isUnknownVariant || target.isOfStackedParameter) && match.status != Status::Fits)
        match = {Status::Unchecked, match.baseName};
    }
    trial.merit[2] = parts_[part] != nullptr && parts_[part]->slot == slot ? 1 : 0;
    return trial;
  }

  /// Why a target that was not found may yet be there, under a name that no rule leads to. Empty if it
  /// cannot.
  std::string translationGapFor(const Part* part) const {
    const Checkpoint& base = *base_.unpacked();
    const Checkpoint& named = base.isGguf() ? base : *examined_.checkpoint;
    const auto isOfLanguage = [&] {
      return std::ranges::any_of(base.tensors, isTokenEmbedding, &TensorInfo::name);
    };
    const bool isBaseKnown = part ? part->family != nullptr : isOfLanguage();
    if (adapter_.base)
      return isBaseKnown ? "" : "the base names its modules otherwise, and its family is not known here";
    if (part || base.isGguf() == examined_.checkpoint->isGguf() || familyOf(&named, nullptr).isKnown())
      return {};
    return "just one of the two has GGUF names, and there is no translation between them for this model";
  }

  void accept(Trial& trial) {
    fitted_.insert(trial.slot);
    const std::string gap = translationGapFor(parts_[trial.part]);
    int64_t untranslated = 0;
    for (size_t i = 0; const size_t number : targetsBySlot_.at(trial.slot)) {
      AdapterFit::Match& match = fit_.matches[number] = std::move(trial.matches[i++]);
      if (gap.empty() || match.status != Status::Unmatched ||
          weights_[trial.part].hasRoleOf(adapter_.targets[number]))
        continue;
      match.status = Status::Untranslated;
      ++untranslated;
    }
    if (untranslated > 0) reportUnchecked(codes::kAdapterUntranslated, untranslated, gap);
  }

  void reportUnchecked(FindingCode code, int64_t count, const std::string& reason) {
    fit_.findings.push_back(
        {code, fmt::format("{} could not be checked: {}", plural(count, "target"), reason)});
  }

  const Examination& examined_;
  const Adapter& adapter_;
  const Model& base_;
  AdapterFit& fit_;
  std::map<std::string_view, std::vector<size_t>> targetsBySlot_;
  /// A base that is no diffusion model has one, which is null.
  std::vector<const Part*> parts_;
  std::deque<BaseWeights> weights_;
  std::set<std::string_view> fitted_;
};

/// Says that the adapter is for another family than the base's. Empty unless both families are known, and
/// differ.
std::string misfitOf(const Adapter& adapter, const Model& base) {
  if (!adapter.base || adapter.base->matches.empty()) return {};
  std::string theirs = printable(base.settings().modelType(), 60);
  if (theirs.empty() && std::ranges::any_of(base.unpacked()->tensors, isTokenEmbedding, &TensorInfo::name))
    theirs = "a language model";
  if (const auto& diffusion = base.diffusion()) {
    const Lineage& lineage = diffusion->main().lineage;
    theirs = lineage.overlaps(*adapter.base) ? "" : Lineage{lineage.matches}.title();
  }
  return theirs.empty() ? "" : fmt::format("made for {}; this is {}", adapter.base->title(), theirs);
}

}  // namespace

std::string_view nameOf(Status status) {
  return std::array{
      "matched", "shape", "unmatched", "untranslated", "other_part", "unchecked"}[static_cast<size_t>(
      status)];
}

std::string_view wordsFor(Status status) {
  return std::array{"matched",        "wrongly shaped",   "unmatched",
                    "not translated", "for another part", "not checked"}[static_cast<size_t>(status)];
}

bool AdapterFit::Match::add(WeightPiece piece) {
  Shape shape = piece.tensor->shape;
  for (const Transform& transform : piece.transforms) shape = transform.shapeAfter(shape).value_or(Shape());
  if (shape.empty() || !isSoundShape(shape)) return false;
  if (pieces.empty()) {
    baseName = piece.tensor->name;
    baseShape = shape;
  } else {
    if (!std::ranges::equal(shape | std::views::drop(1), baseShape | std::views::drop(1))) return false;
    baseShape.front() += shape.front();
  }
  pieces.push_back(std::move(piece));
  return true;
}

TensorPtr AdapterFit::Match::open() const {
  std::vector<TensorPtr> tensors;
  for (const WeightPiece& piece : pieces) {
    TensorPtr& tensor = tensors.emplace_back(openTensor(*piece.tensor));
    for (const Transform& transform : piece.transforms) tensor = transform.apply(tensor);
  }
  return joinedRows(std::move(tensors));
}

std::string AdapterFit::headline() const {
  if (!misfit.empty()) return misfit;
  std::map<Status, int64_t> byStatus;
  for (const Match& match : matches) ++byStatus[match.status];
  std::vector<std::string> counts;
  counts.reserve(byStatus.size());
  for (const auto& [status, count] : byStatus)
    counts.push_back(fmt::format("{} {}", groupDigits(count), wordsFor(status)));
  if (wrongWholeTensors > 0) counts.push_back(plural(wrongWholeTensors, "whole tensor") + " wrongly shaped");
  if (!unsavedModule.empty()) counts.push_back(fmt::format("{} not saved", unsavedModule));
  if (isForOtherClass) return joined(counts, ", ") + ", but under the names of another class";
  const bool failsEverywhere = matches.size() > 1 && hasMisfits() && !byStatus.contains(Status::Fits) &&
                               !isIncomplete(*base->stored());
  return joined(counts, ", ") + (failsEverywhere ? "; it is probably for another base" : "");
}

bool AdapterFit::hasMisfits() const {
  return wrongWholeTensors > 0 || isForOtherClass || !unsavedModule.empty() ||
         std::ranges::any_of(matches, isMisfit);
}

AdapterFit fitToBase(const Examination& examined, const ModelPtr& base, const Work& work) {
  if (!isProjector(*examined.checkpoint)) return fitAdapter(examined, base, work);
  return {base, {}, {fitProjector(*examined.checkpoint, *base)}};
}

AdapterFit fitAdapter(const Examination& examined, const ModelPtr& base, const Work& work) {
  if (!examined.adapter)
    throw Error("it has no LoRA factors in any names that are known here, so it cannot be fitted to a base");
  const Adapter& adapter = *examined.adapter;
  AdapterFit fit{.base = base, .isToNamedBase = examined.namedBase && examined.namedBase->is(*base)};
  PartFitter(examined, adapter, fit).run(work);
  if (std::ranges::any_of(fit.matches, isMisfit)) fit.misfit = misfitOf(adapter, *base);
  if (!fit.misfit.empty()) {
    const bool isOfShape =
        std::ranges::count(fit.matches, Status::WrongShape, &AdapterFit::Match::status) > 0;
    fit.findings = {{isOfShape ? codes::kAdapterShape : codes::kAdapterUnmatched, fit.misfit}};
    return fit;
  }

  for (size_t number = 0; number < fit.matches.size(); ++number) {
    const Adapter::Target& target = adapter.targets[number];
    const AdapterFit::Match& match = fit.matches[number];
    // The rows of an update come from its up factor, and all else from its down factor.
    const bool isUpAtFault =
        match.status == Status::WrongShape && target.up &&
        std::ranges::equal(target.shape | std::views::drop(1), match.baseShape | std::views::drop(1));
    const std::string& name = examined.tensor(isUpAtFault ? *target.up : target.anyFactor()).name;
    if (match.status == Status::Unmatched) {
      fit.findings.push_back(
          {codes::kAdapterUnmatched,
           fmt::format("the base has no weight for it to update{}",
                       isIncomplete(*base->stored()) ? ", though a part of the base is missing" : ""),
           name});
    } else if (match.status == Status::WrongShape) {
      fit.findings.push_back(
          {codes::kAdapterShape.because(Status::WrongShape),
           fmt::format("its update has the shape {}, but the base's {} has {}", bracketed(target.shape),
                       printable(match.baseName, 200), bracketed(match.baseShape)),
           name});
    } else if (match.status == Status::Unchecked && !target.shape.empty() && !target.isOfStackedParameter) {
      fit.findings.push_back(
          {codes::kAdapterUnchecked.because(match.isAssembled),
           fmt::format("the base has its weight, but {}, so the shapes were not compared",
                       match.isAssembled ? "transformers rearranges it as it loads" : "packed"),
           name});
    }
  }
  if (!base->diffusion()) fitAsPeftLoads(examined, adapter, fit);
  return fit;
}

}  // namespace loupe
