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

/// A folder may hold several files for each step, such as a model's and an optimizer's.
std::vector<StepPath> stepsDirectlyIn(const Path& folder, StepNames names) {
  static const re2::RE2 kNumber(R"(\d+)", re2::RE2::Latin1);
  std::map<std::string, std::vector<StepPath>> byPattern;
  for (const Path& entry : localFiles().list(folder)) {
    std::string name = lowerCase(entry.filename().string());
    const auto number = stepNumberIn(name, names);
    if (!number || !mayBeStep(entry, name)) continue;
    re2::RE2::GlobalReplace(&name, kNumber, "#");
    byPattern[name].push_back({entry, *number});
  }
  const auto best = std::ranges::max_element(byPattern, {}, [](const auto& each) {
    return std::pair(!containsAny(each.first, "optim sched rng"), each.second.size());
  });
  if (best == byPattern.end()) return {};
  limits::kSteps.enforce(best->second.size());
  std::ranges::stable_sort(best->second, {}, &StepPath::number);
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
