#include "model/answers/series/steps.h"

#include <re2/re2.h>
#include <algorithm>
#include <map>

#include "model/base/facts/facts.h"
#include "model/base/io/file_system.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/model_folder.h"

namespace loupe {
namespace {

std::optional<int64_t> stepNumberIn(const std::string& name, StepNames names) {
  static const re2::RE2 kStep(R"((?:step|iter|iteration)s?[-_=.]?(\d+))", re2::RE2::Latin1);
  static const re2::RE2 kSave(R"((?:checkpoint|ckpt|epoch)[-_=.]?(\d+))", re2::RE2::Latin1);
  static const re2::RE2 kLast(R"((\d+)\D*$)", re2::RE2::Latin1);
  static const re2::RE2 kShard(R"(\d-of-\d)", re2::RE2::Latin1);
  if (re2::RE2::PartialMatch(name, kShard)) return std::nullopt;
  std::string digits;
  const bool isWorded =
      re2::RE2::PartialMatch(name, kStep, &digits) || re2::RE2::PartialMatch(name, kSave, &digits);
  if (!isWorded && names == StepNames::Numbered) re2::RE2::PartialMatch(name, kLast, &digits);
  return parseNumber<int64_t>(digits);
}

/// Trainers write under such a name, and rename it when they are done.
bool isTemporary(const std::string& name) {
  return name.starts_with('.') || name.starts_with("tmp") || name.ends_with("tmp") || name.ends_with(".part");
}

bool mayHoldModel(const Path& entry, const std::string& name) {
  return isAmong(Path(name).extension().string(), ".safetensors .sft .pt .pth .ckpt .bin .gguf .npz") ||
         localFiles().isFolder(entry);
}

/// 0 if its name has none. It may have a fraction, as in "epoch-1.5".
double epochOf(const StepPath& step) {
  static const re2::RE2 kEpoch(R"((?i)ep(?:och)?[-_=.]?(\d+(?:\.\d+)?))", re2::RE2::Latin1);
  std::string number;
  re2::RE2::PartialMatch(Path(step.path).filename().string(), kEpoch, &number);
  return parseNumber<double>(number).value_or(0);
}

/// Of several files for one step, such as a model's and its average's, the one with the shortest name is
/// taken. Where the numbers do not keep rising, as when they start again with each epoch, the steps are
/// counted instead.
void addInOrder(std::vector<StepPath> candidates, RunListing& run) {
  const auto placeOf = [](const StepPath& step) { return std::pair(epochOf(step), step.number); };
  std::ranges::stable_sort(candidates, {},
                           [&](const StepPath& step) { return std::pair(placeOf(step), step.path.size()); });
  std::vector<StepPath>& steps = run.steps;
  for (StepPath& candidate : candidates)
    if (!steps.empty() && placeOf(steps.back()) == placeOf(candidate))
      run.leftOut.push_back({candidate.path, LeftOut::Cause::SameNumber});
    else
      steps.push_back(std::move(candidate));
  if (std::ranges::adjacent_find(steps, std::greater_equal(), &StepPath::number) == steps.end()) return;
  for (int64_t count = 0; StepPath & step : steps) step.number = ++count;
}

/// Names of one kind agree up to their first number. What follows may be a loss, and so even "nan".
struct NameKind {
  bool isOfModel = true;
  std::string start;

  auto operator<=>(const NameKind&) const = default;
};

NameKind nameKindOf(const std::string& name) {
  return {.isOfModel = !facts("files", "state of trainers").matches(name),
          .start = name.substr(0, name.find_first_of("0123456789"))};
}

/// With the hidden ones that are named like a step.
std::vector<Path> entriesOfRun(const Path& folder) {
  std::vector<Path> entries = localFiles().list(folder);
  if (std::ssize(entries) > limits::kFolderEntries.most) return entries;
  forEachNameIn(folder, [&](const std::string& name) {
    if (name.starts_with('.') && stepNumberIn(lowerCase(name), StepNames::Worded))
      entries.push_back(folder / name);
    return true;
  });
  return entries;
}

RunListing listDirectly(const Path& folder, StepNames names) {
  RunListing run;
  std::map<NameKind, std::vector<StepPath>> byKind;
  for (const Path& entry : entriesOfRun(folder)) {
    const std::string name = lowerCase(entry.filename().string());
    // The run's losses are read from it, so it is not left out.
    if (name == "trainer_state.json") continue;
    const auto number = stepNumberIn(name, names);
    if (number && isTemporary(name))
      run.leftOut.push_back({entry.string(), LeftOut::Cause::Temporary});
    else if (!number || !mayHoldModel(entry, name))
      run.leftOut.push_back({entry.string(), LeftOut::Cause::NoStep});
    else
      byKind[nameKindOf(name)].push_back({entry.string(), *number});
  }
  const auto best = std::ranges::max_element(
      byKind, {}, [](const auto& kind) { return std::pair(kind.first.isOfModel, kind.second.size()); });
  if (best == byKind.end()) return {};
  limits::kSteps.enforce(best->second.size());
  addInOrder(std::move(byKind.extract(best).mapped()), run);
  for (const auto& [kind, others] : byKind)
    for (const StepPath& other : others)
      run.leftOut.push_back(
          {other.path, kind.isOfModel ? LeftOut::Cause::OtherNaming : LeftOut::Cause::TrainerState});
  return run;
}

/// For a run whose steps lie in a subfolder.
void addEntriesBeside(const Path& subfolder, StepNames names, RunListing& run) {
  for (const Path& entry : localFiles().list(subfolder.parent())) {
    if (entry == subfolder) continue;
    const std::string name = lowerCase(entry.filename().string());
    const bool isNamedAsStep = stepNumberIn(name, names) && mayHoldModel(entry, name);
    run.leftOut.push_back(
        {entry.string(), isNamedAsStep ? LeftOut::Cause::OtherNaming : LeftOut::Cause::NoStep});
  }
}

}  // namespace

std::string_view LeftOut::reason() const {
  switch (cause) {
    case Cause::SameNumber: return "another step has the same number";
    case Cause::OtherNaming: return "the steps are named otherwise";
    case Cause::TrainerState: return "the name is that of a trainer's state";
    case Cause::Temporary: return "the name is that of an unfinished save";
    case Cause::NoStep: break;
  }
  return "the name is no step's";
}

RunListing listRun(const std::string& folder, StepNames names) {
  const Path subfolder = Path(folder) / "checkpoints";
  for (const StepNames kind : {StepNames::Worded, names}) {
    for (const Path& place : {Path(folder), subfolder}) {
      RunListing run = listDirectly(place, kind);
      if (run.steps.empty()) continue;
      if (place == subfolder) addEntriesBeside(subfolder, names, run);
      std::ranges::stable_sort(run.leftOut, {}, &LeftOut::cause);
      return run;
    }
  }
  return {};
}

std::vector<StepPath> stepsAt(std::span<const std::string> paths) {
  limits::kSteps.enforce(paths.size());
  std::map<int64_t, std::string> byNumber;
  for (const std::string& path : paths) {
    const Path entry = Path(path).hasFilename() ? Path(path) : Path(path).parent();
    const auto numberOf = [](const Path& each, StepNames names) {
      return stepNumberIn(lowerCase(each.filename().string()), names);
    };
    auto number = numberOf(entry, StepNames::Numbered);
    if (!number) number = numberOf(entry.parent(), StepNames::Numbered);
    if (number) byNumber.emplace(*number, path);
  }
  std::vector<StepPath> steps;
  steps.reserve(paths.size());
  if (byNumber.size() == paths.size())
    for (const auto& [number, path] : byNumber) steps.push_back({path, number});
  else
    for (const std::string& path : paths) steps.push_back({path, std::ssize(steps)});
  return steps;
}

std::string faultIn(const std::function<void()>& read) {
  try {
    return errorIn(read);
  } catch (const FileChanged&) {
    return "its files changed while they were read";
  }
}

ModelPtr openStep(const std::string& path, const Work& work) {
  ModelPtr model = openModel(findModels(path).front(), work.withoutProgress());
  for (const Finding& finding : model->stored()->findings)
    if (finding.code.severity == Severity::Error && finding.code != codes::kUnknownType)
      throw Error(finding.message);
  if (model->stored()->tensors.empty()) throw Error("it holds no tensors");
  return model;
}

}  // namespace loupe
