#include <algorithm>
#include <ostream>

#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/answers/series/log_jumps.h"
#include "model/answers/series/series.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"

namespace loupe::cli {
namespace {

void writeTrack(JsonWriter& json, const Series::Track& track) {
  const auto write = [&](std::string_view name, auto member, bool needsFinite) {
    json.key(name).array([&] {
      for (const auto& values : track.values) {
        const bool isKnown = values && (values->finite > 0 || !needsFinite);
        json.value(isKnown ? std::optional((*values).*member) : std::nullopt);
      }
    });
  };
  json.field("name", track.name);
  write("rms", &StepValues::rms, true);
  write("max_abs", &StepValues::maxAbs, true);
  write("nan", &StepValues::nan, false);
  write("inf", &StepValues::inf, false);
  write("change", &StepValues::change, true);
}

void writeLogged(JsonWriter& json, std::string_view name, const std::vector<Series::Logged>& log) {
  json.objects(name, log, [&](const Series::Logged& entry) {
    json.field("step", entry.step);
    json.field(name, entry.value);
  });
}

void writeSeries(const Series& series, std::ostream& out) {
  JsonWriter json(out);
  const auto writePath = [&](const StepPath& step) {
    json.field("path", step.path);
    json.field("step", step.number);
  };
  json.document([&] {
    json.field("headline", series.headline());
    json.field("remarks", series.remarks());
    json.objects("steps", series.steps, [&](const Series::Step& step) {
      writePath(step);
      json.field("model", step.model);
    });
    json.objects("skipped", series.skipped, [&](const Series::Skipped& step) {
      writePath(step);
      json.field("message", step.reason);
    });
    json.objects("left_out", series.leftOut, [&](const LeftOut& entry) {
      json.field("path", entry.path);
      json.field("message", entry.reason());
    });
    json.objects("tensors", series.tensors, [&](const Series::Track& track) { writeTrack(json, track); });
    writeLogged(json, "loss", series.log.loss);
    writeLogged(json, "learning_rate", series.log.learningRate);
    writeLogged(json, "grad_norm", series.log.gradientNorm);
    json.objects("jumps", jumpsIn(series), [&](const LogJump& jump) {
      json.field("step", jump.step);
      json.field("message", jump.text);
    });
    if (!series.trouble) return json.key("first_trouble").null();
    json.key("first_trouble").object([&] {
      json.field("step", series.steps[series.trouble->step].number);
      json.field("tensor", series.tensors[series.trouble->tensor].name);
      json.field("message", series.headline());
      const std::optional<int> sound = stepToResumeFrom(series);
      json.field("resume_from", sound ? std::optional(series.steps[*sound].number) : std::nullopt);
    });
  });
}

std::vector<std::string> rowOfStep(const Series& series, size_t step) {
  int64_t nan = 0;
  double largest = 0;
  double change = -1;
  std::string mostChanged;
  for (const Series::Track& track : series.tensors) {
    const StepValues values = track.values[step].value_or(StepValues());
    nan += values.nan;
    if (!track.isReal) continue;
    largest = std::max(largest, values.maxAbs);
    if (values.change <= change) continue;
    change = values.change.value_or(0);
    mostChanged = change > 0 ? printable(track.name, 200) : "";
  }
  return {std::to_string(series.steps[step].number), groupDigits(nan), rounded(largest, 4),
          change < 0 ? "" : rounded(change, 3), mostChanged};
}

void printSeries(const Series& series, std::ostream& out) {
  TextTable table(">>>><");
  table.add({"step", "nan", "max_abs", "most change", "in"});
  for (size_t step = 0; step < series.steps.size(); ++step) table.add(rowOfStep(series, step));
  table.print(out);
  out << '\n';
  for (const std::string& remark : series.remarks()) out << remark << '\n';
  if (const std::string advice = adviceOn(series); !advice.empty()) out << advice << '\n';
  out << series.headline() << '\n';
}

int runSeries(Invocation& invocation) {
  const std::vector<std::string>& operands = invocation.arguments().operands();
  for (const std::string& path : operands) {
    invocation.setSubject(path);
    if (!FileStamp::of(path)) throw Error("there is no such file or folder");
  }
  const RunListing run =
      operands.size() > 1 ? RunListing{stepsAt(operands)} : listRun(operands.front(), StepNames::Numbered);
  if (run.steps.empty())
    throw Error("it is no folder of steps, such as checkpoint-500; give one, or each step's path");
  const Series series = scanSeries(
      run, {}, [&](const std::string& name) { return invocation.matches(name); }, invocation.work());
  if (series.steps.empty()) {
    invocation.setSubject(series.skipped.front().path);
    throw Error(series.skipped.front().reason);
  }
  if (series.tensors.empty()) invocation.refuseEmptyMatch();
  (invocation.wantsJson() ? writeSeries : printSeries)(series, invocation.out());
  return series.trouble || !series.skipped.empty() ? 1 : 0;
}

}  // namespace

Command seriesCommand() {
  return {"series",
          "PATH...",
          "Follow each tensor over the steps of a run, and name the first trouble",
          {kMatchFlag},
          runSeries};
}

}  // namespace loupe::cli
