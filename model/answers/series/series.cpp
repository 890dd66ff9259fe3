#include "model/answers/series/series.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Empty unless a step holds several models.
std::string onlyModelReadIn(const Series& series) {
  const auto step = std::ranges::find_if(series.steps, &Series::Step::hasOtherModels);
  return step == series.steps.end() ? "" : printable(Path(step->model).relativeTo(step->path).string(), 200);
}

/// An all-clear must not seem to cover these.
std::string checkpointsNotRead(const Series& series) {
  const int64_t count =
      std::ssize(series.skipped) + std::ranges::count_if(series.leftOut, &LeftOut::mayBeCheckpoint);
  return count == 0 ? ""
                    : fmt::format("; {} not read",
                                  plural(count, "other checkpoint") + (count == 1 ? " was" : " were"));
}

/// One line for each cause.
std::vector<std::string> remarksOnLeftOut(std::span<const LeftOut> entries) {
  std::vector<std::string> lines;
  std::vector<std::string> names;
  for (size_t i = 0; i < entries.size(); ++i) {
    names.push_back(printable(Path(entries[i].path).filename().string()));
    if (i + 1 < entries.size() && entries[i + 1].cause == entries[i].cause) continue;
    lines.push_back(fmt::format("left out, since {}: {}", entries[i].reason(), joined(names, ", ")));
    names.clear();
  }
  return lines;
}

}  // namespace

std::string Series::headline() const {
  if (steps.empty()) return "No step is complete yet";
  const std::string model = onlyModelReadIn(*this);
  if (!trouble)
    return fmt::format("No NaN, blow-up or collapse in {}{} over {}{}", plural(std::ssize(tensors), "tensor"),
                       model.empty() ? "" : " of " + model, plural(std::ssize(steps), "step"),
                       checkpointsNotRead(*this));
  // The count comes first, since a long name may push the rest out of sight.
  const std::string count =
      trouble->others > 0 ? fmt::format(" in {}", plural(trouble->others + 1, "tensor")) : "";
  return fmt::format("Trouble at step {}{}: {} {}", steps[trouble->step].number, count,
                     printable(tensors[trouble->tensor].name, 200), trouble->what);
}

std::vector<std::string> Series::remarks() const {
  std::vector<std::string> lines;
  lines.reserve(skipped.size());
  for (const Skipped& step : skipped)
    lines.push_back(fmt::format("step {} is left out: {}", step.number, step.reason));
  const int64_t gaps = std::ranges::count_if(tensors, [](const Track& track) {
    return std::ranges::any_of(track.values, [](const auto& values) { return !values; });
  });
  if (gaps > 0)
    lines.push_back(fmt::format("{} could not be measured at every step", plural(gaps, "tensor")));
  if (const std::string model = onlyModelReadIn(*this); !model.empty())
    lines.push_back(fmt::format("a step holds several models, and only {} was read", model));
  if (!logFault.empty()) lines.push_back(logFault);
  std::ranges::move(remarksOnLeftOut(leftOut), std::back_inserter(lines));
  return lines;
}

}  // namespace loupe
