#include "model/series/steps.h"

#include <re2/re2.h>
#include <algorithm>
#include <map>

#include "model/decode/stored_tensor.h"
#include "model/formats/model_folder.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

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

bool mayBeStep(const Path& entry, const std::string& name) {
  // Trainers write under such a name, and rename it when they are done.
  if (name.starts_with("tmp") || name.ends_with("tmp") || name.ends_with(".part")) return false;
  return isAmong(Path(name).extension().string(), ".safetensors .pt .pth .ckpt .bin .gguf .npz") ||
         localFiles().isFolder(entry);
}

/// 0 if its name has none.
int64_t epochOf(const StepPath& step) {
  static const re2::RE2 kEpoch(R"((?i)ep(?:och)?[-_=.]?(\d+))", re2::RE2::Latin1);
  std::string digits;
  re2::RE2::PartialMatch(Path(step.path).filename().string(), kEpoch, &digits);
  return parseNumber<int64_t>(digits).value_or(0);
}

/// Of several files for one step, such as a model's and its average's, the one with the shortest name is
/// taken. Where the numbers start again with each epoch, the steps are counted instead.
void putInOrder(std::vector<StepPath>& steps) {
  const auto placeOf = [](const StepPath& step) { return std::pair(epochOf(step), step.number); };
  std::ranges::stable_sort(steps, {},
                           [&](const StepPath& step) { return std::pair(placeOf(step), step.path.size()); });
  const auto twins = std::ranges::unique(steps, {}, placeOf);
  steps.erase(twins.begin(), twins.end());
  if (std::ranges::adjacent_find(steps, std::greater_equal(), &StepPath::number) == steps.end()) return;
  for (int64_t count = 0; StepPath & step : steps) step.number = ++count;
}

/// Names of one kind agree up to their first number. What follows may be a loss, and so even "nan".
std::vector<StepPath> stepsDirectlyIn(const Path& folder, StepNames names) {
  std::map<std::pair<bool, std::string>, std::vector<StepPath>> byKind;
  for (const Path& entry : localFiles().list(folder)) {
    const std::string name = lowerCase(entry.filename().string());
    const auto number = stepNumberIn(name, names);
    if (number && mayBeStep(entry, name))
      byKind[{!containsAny(name, "optim sched rng"), name.substr(0, name.find_first_of("0123456789"))}]
          .push_back({entry.string(), *number});
  }
  const auto best = std::ranges::max_element(
      byKind, {}, [](const auto& kind) { return std::pair(kind.first.first, kind.second.size()); });
  if (best == byKind.end()) return {};
  limits::kSteps.enforce(best->second.size());
  putInOrder(best->second);
  return best->second;
}

}  // namespace

std::vector<StepPath> findSteps(const std::string& folder, StepNames names) {
  for (const StepNames kind : {StepNames::Worded, names}) {
    for (const Path& place : {Path(folder), Path(folder) / "checkpoints"}) {
      if (!localFiles().isFolder(place)) continue;
      if (std::vector<StepPath> steps = stepsDirectlyIn(place, kind); !steps.empty()) return steps;
    }
  }
  return {};
}

std::vector<StepPath> stepsAt(std::span<const std::string> paths) {
  limits::kSteps.enforce(paths.size());
  std::map<int64_t, std::string> byNumber;
  for (const std::string& path : paths) {
    const Path entry = Path(path).has_filename() ? Path(path) : Path(path).parent_path();
    const auto numberOf = [](const Path& each, StepNames names) {
      return stepNumberIn(lowerCase(each.filename().string()), names);
    };
    auto number = numberOf(entry, StepNames::Numbered);
    if (!number) number = numberOf(entry.parent_path(), StepNames::Numbered);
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
