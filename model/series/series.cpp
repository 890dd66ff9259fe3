#include "model/series/series.h"

#include <algorithm>

#include "model/tensor/text.h"

namespace loupe {
namespace {

/// Empty unless a step holds several models.
std::string onlyModelReadIn(const Series& series) {
  const auto step = std::ranges::find_if(series.steps, &Series::Step::hasOtherModels);
  return step == series.steps.end()
             ? ""
             : printable(Path(step->model).lexically_relative(step->path).string(), 200);
}

}  // namespace

std::string Series::headline() const {
  if (steps.empty()) return "No step is complete yet";
  const std::string model = onlyModelReadIn(*this);
  if (!trouble)
    return fmt::format("No NaN, blow-up or collapse in {}{} over {}", plural(std::ssize(tensors), "tensor"),
                       model.empty() ? "" : " of " + model, plural(std::ssize(steps), "step"));
  return fmt::format(
      "Trouble at step {}: {} {}{}", steps[trouble->step].number,
      printable(tensors[trouble->tensor].name, 200), trouble->what,
      trouble->others > 0 ? fmt::format(", and {} too", plural(trouble->others, "other tensor")) : "");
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
  if (!lossFault.empty()) lines.push_back(lossFault);
  return lines;
}

}  // namespace loupe
