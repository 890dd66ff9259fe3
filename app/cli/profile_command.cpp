#include <ostream>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/answers/profile/explanation.h"
#include "model/base/text/text.h"

namespace loupe::cli {
namespace {

LoadOptions loadOptionsFrom(const Arguments& arguments) {
  const std::string io = arguments.text("io").value_or("mmap");
  if (io != "mmap" && io != "read") throw UsageError("--io takes mmap or read, not '{}'", printable(io));
  return {.io = io == "read" ? Io::ReadCalls : Io::Mapped,
          .cold = arguments.has("cold"),
          .convert = !arguments.has("no-convert")};
}

void writePhases(JsonWriter& json, const PhaseTimes& times) {
  json.key("phases").object([&] {
    for (const PhaseInfo& phase : kPhases) json.field(phase.name, times[phase.phase]);
  });
}

void writeProfile(std::ostream& out, const Checkpoint& checkpoint, const LoadProfile& profile) {
  JsonWriter json(out);
  json.document([&] {
    json.field("wall_ms", profile.wallMilliseconds);
    json.field("bytes", profile.bytes);
    json.field("threads", profile.threads);
    json.field("resident", profile.cachedShare);
    json.field("measuring_ms", profile.measuringMilliseconds);
    json.field("bottleneck", bottleneckText(checkpoint, profile));
    writePhases(json, profile.phases);
    json.objects("dtypes", loadsByDType(checkpoint, profile), [&](const DTypeLoad& type) {
      json.field("dtype", traitsOf(type.dtype).name);
      json.field("tensors", type.tensors);
      json.field("bytes", type.bytes);
      json.field("values", type.values);
      writePhases(json, type.phases);
    });
    json.objects("tensors", profile.tensors, [&](const TensorLoad& load) {
      json.field("name", checkpoint.tensor(load.tensor).name);
      json.field("bytes", load.bytes);
      json.field("thread", load.thread);
      json.field("start_ms", load.startMilliseconds);
      writePhases(json, load.phases);
    });
    writeFindings(json, profile.findings);
  });
}

class LoadTable : public TextTable {
public:
  explicit LoadTable(const std::string& subject) : TextTable("<>>>>>>") {
    std::vector<std::string> heading{subject, "size"};
    for (const PhaseInfo& phase : kTensorPhases) heading.emplace_back(phase.name);
    heading.emplace_back("a thread's speed");
    add(heading);
  }

  void addLoad(const std::string& name, int64_t bytes, const PhaseTimes& times) {
    std::vector row{name, humanBytes(bytes)};
    for (const PhaseInfo& phase : kTensorPhases) row.push_back(humanMilliseconds(times[phase.phase]));
    row.push_back(humanThroughput(bytes, times.total()));
    add(std::move(row));
  }
};

void printProfile(std::ostream& out, const Checkpoint& checkpoint, const LoadProfile& profile) {
  LoadTable tensors("tensor, the slowest first");
  for (const TensorLoad& load : slowestTensors(profile, profile.tensors.size()))
    tensors.addLoad(printable(checkpoint.tensor(load.tensor).name), load.bytes, load.phases);
  tensors.print(out);

  LoadTable types("dtype");
  for (const DTypeLoad& type : loadsByDType(checkpoint, profile))
    types.addLoad(std::string(traitsOf(type.dtype).name), type.bytes, type.phases);
  types.print(out << '\n');

  TextTable phases("<><");
  phases.add({"phase", "time", "summed over threads"});
  for (const PhaseInfo& phase : kPhases) {
    phases.add({std::string(phase.name), humanMilliseconds(profile.phases[phase.phase]),
                std::string(phase.meaning)});
  }
  phases.print(out << '\n');
  out << "\nSettings: " << settingsText(profile) << ". " << cacheText(profile) << '\n'
      << summaryText(profile) << ' ' << bottleneckText(checkpoint, profile) << '\n'
      << kLoadDisclaimer << '\n';
  printFindings(out, profile.findings);
}

int runProfile(Invocation& invocation) {
  const LoadOptions options = loadOptionsFrom(invocation.arguments());
  const ModelPtr model = invocation.open();
  const Checkpoint& checkpoint = *model->stored();
  Work work = invocation.work();
  if (!invocation.arguments().has("threads")) work.threads = std::min(work.threads, kMostUnaskedLoadThreads);
  LoadProfile profile = profileLoad(checkpoint, invocation.matchingTensors(checkpoint), options, work);
  profile.findings.insert(profile.findings.begin(), checkpoint.findings.begin(), checkpoint.findings.end());
  // A load shows no values, so it has none to warn of.
  std::erase_if(profile.findings, [](const Finding& finding) { return finding.code == codes::kPacked; });
  (invocation.wantsJson() ? writeProfile : printProfile)(invocation.out(), checkpoint, profile);
  return exitCodeFor(profile.findings);
}

}  // namespace

Command profileCommand() {
  return {"profile",
          "PATH",
          "Load every tensor, time each phase and name the bottleneck",
          {{"io", "mmap|read", "fault mapped pages in (the default), or use read calls"},
           {"cold", "", "drop the files from the page cache first"},
           {"no-convert", "", "keep the stored dtype, as an inference engine's loader does"},
           kMatchFlag},
          runProfile};
}

}  // namespace loupe::cli
