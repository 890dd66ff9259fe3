#include "model/answers/series/loss.h"

#include <algorithm>
#include <ranges>

#include "model/base/json/json_tree.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr const char* kTrainerState = "trainer_state.json";

std::vector<Series::Loss> lossIn(const JsonTree& state) {
  std::vector<Series::Loss> loss;
  for (const JsonTree& entry : state["log_history"].items) {
    const auto step = statedWhole(entry["step"].value);
    const auto value = statedNumber(entry["loss"].value);
    if (step && value) loss.push_back({*step, *value});
  }
  std::ranges::stable_sort(loss, {}, &Series::Loss::step);
  return loss;
}

}  // namespace

StampedFile lossFileOf(const Series& series) {
  if (series.steps.empty()) return {};
  std::vector<Path> folders;
  for (const Series::Step& step : series.steps | std::views::reverse) folders.emplace_back(step.path);
  folders.push_back(folders.front().parent_path());
  for (const Path& folder : folders)
    if (const auto stamp = FileStamp::of(folder / kTrainerState))
      return {(folder / kTrainerState).string(), stamp};
  return {};
}

void readLoss(Series& series) {
  series.lossFile = lossFileOf(series);
  series.lossFault.clear();
  if (series.lossFile.first.empty()) return;
  const std::string error = faultIn([&] {
    const SourceFilePtr file = localFiles().open(series.lossFile.first);
    series.loss = lossIn(JsonTree::parse(asText(file->bytes()), kTrainerState));
  });
  if (!error.empty()) series.lossFault = "the loss cannot be read: " + error;
}

}  // namespace loupe
