#include <ostream>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/analysis/load_profile.h"
#include "model/tensor/text.h"

namespace loupe::cli {
namespace {

LoadOptions optionsFrom(const Arguments& arguments) {
  const std::string io = arguments.text("io").value_or("mmap");
  if (io != "mmap" && io != "read")
    throw UsageError(concat("--io takes mmap or read, not '", printable(io), "'"));
  return {.readCalls = io == "read", .cold = arguments.has("cold"), .convert = !arguments.has("no-convert")};
}

void writePhases(JsonWriter& json, const PhaseTimes& times) {
  json.key("phases").object([&] {
    for (const PhaseInfo& phase : kPhases) json.field(phase.name, times[phase.phase]);
  });
}

void writeJson(std::ostream& out, const Checkpoint& checkpoint, const LoadProfile& profile) {
  JsonWriter json(out);
  json.document([&] {
    json.field("wall_ms", profile.wallMilliseconds);
    json.field("bytes", profile.bytes);
    writePhases(json, profile.phases);
    json.objects("tensors", profile.tensors, [&](const TensorLoad& load) {
      json.field("name", checkpoint.tensors[load.tensor].name);
      json.field("bytes", load.bytes);
      json.field("thread", load.thread);
      json.field("start_ms", load.startMilliseconds);
      writePhases(json, load.phases);
    });
    writeFindings(json, profile.findings);
  });
}

void printText(std::ostream& out, const Checkpoint& checkpoint, const LoadProfile& profile) {
  TextTable tensors("<>>>>>>");
  std::vector<std::string> heading{"tensor", "size"};
  for (const PhaseInfo& phase : kTensorPhases) heading.emplace_back(phase.name);
  heading.emplace_back("throughput");
  tensors.add(heading);
  for (const TensorLoad& load : profile.tensors) {
    std::vector row{printable(checkpoint.tensors[load.tensor].name), humanBytes(load.bytes)};
    for (const PhaseInfo& phase : kTensorPhases) row.push_back(humanMilliseconds(load.phases[phase.phase]));
    row.push_back(humanThroughput(load.bytes, load.phases.total()));
    tensors.add(std::move(row));
  }
  tensors.print(out);

  TextTable phases("<><");
  phases.add({"phase", "time", "summed over threads"});
  for (const PhaseInfo& phase : kPhases) {
    phases.add({std::string(phase.name), humanMilliseconds(profile.phases[phase.phase]),
                std::string(phase.meaning)});
  }
  phases.print(out << '\n');
  out << '\n' << profile.summary() << '\n';
  printFindings(out, profile.findings);
}

int runProfile(Invocation& invocation) {
  const LoadOptions options = optionsFrom(invocation.arguments());
  Checkpoint checkpoint = invocation.open();
  if (options.cold) {
    // Only opening tells which files there are, so a cold open has to be the second one.
    dropFromPageCache(checkpoint);
    checkpoint = invocation.open();
  }
  LoadProfile profile =
      profileLoad(checkpoint, invocation.matchingTensors(checkpoint), options, invocation.work());
  profile.findings.insert(profile.findings.begin(), checkpoint.findings.begin(), checkpoint.findings.end());
  (invocation.wantsJson() ? writeJson : printText)(invocation.out(), checkpoint, profile);
  return exitCodeFor(profile.findings);
}

}  // namespace

Command profileCommand() {
  return {"profile",
          "PATH",
          "Load every tensor and time each phase",
          {{"io", "mmap|read", "fault mapped pages in (the default), or use read calls"},
           {"cold", "", "drop the files from the page cache first"},
           {"no-convert", "", "keep the stored dtype, as an inference engine's loader does"},
           kMatchFlag},
          runProfile};
}

}  // namespace loupe::cli
