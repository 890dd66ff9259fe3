#include "model/answers/series/trainer_log.h"

#include <algorithm>
#include <ranges>

#include "model/base/json/json_tree.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr const char* kTrainerState = "trainer_state.json";

std::vector<Series::Logged> loggedAs(std::string_view key, const JsonTree& state) {
  std::vector<Series::Logged> logged;
  for (const JsonTree& entry : state["log_history"].items) {
    const auto step = statedWhole(entry["step"].value);
    const auto value = statedNumber(entry[key].value);
    if (step && value) logged.push_back({*step, *value});
  }
  std::ranges::stable_sort(logged, {}, &Series::Logged::step);
  return logged;
}

}  // namespace

StampedFile logFileOf(const Series& series) {
  if (series.steps.empty()) return {};
  std::vector<Path> folders;
  for (const Series::Step& step : series.steps | std::views::reverse) folders.emplace_back(step.path);
  folders.push_back(folders.front().parent());
  for (const Path& folder : folders)
    if (const auto stamp = FileStamp::of(folder / kTrainerState))
      return {(folder / kTrainerState).string(), stamp};
  return {};
}

void readLog(Series& series) {
  series.logFile = logFileOf(series);
  series.logFault.clear();
  if (series.logFile.first.empty()) return;
  const std::string error = faultIn([&] {
    const SourceFilePtr file = localFiles().open(series.logFile.first);
    const JsonTree state = JsonTree::parse(asText(file->bytes()), kTrainerState);
    series.log = {loggedAs("loss", state), loggedAs("learning_rate", state), loggedAs("grad_norm", state)};
  });
  if (!error.empty()) series.logFault = "the log cannot be read: " + error;
}

}  // namespace loupe
