#include <algorithm>
#include <cmath>
#include <ostream>
#include <ranges>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/prompt_input.h"
#include "app/cli/text_table.h"
#include "model/answers/probe/probe.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe::cli {
namespace {

TokenIds idsIn(std::string_view json) {
  TokenIds ids;
  for (const JsonTree& item : JsonTree::parseList(json, "it").items) {
    const int64_t id = statedWhole(item.value).value_or(-1);
    if (id < 0 || id > INT32_MAX) throw Error("its item {} is not the id of a token", ids.size());
    ids.push_back(static_cast<TokenId>(id));
  }
  if (ids.empty()) throw Error("it has no ids");
  return ids;
}

ProbeRequest probeRequestOf(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const auto inputs = std::ranges::count_if(std::array{"text", "text-file", "chat", "ids"},
                                            [&](const char* flag) { return arguments.has(flag); });
  if (inputs > 1) throw UsageError("give only one of --text, --text-file, --chat and --ids");
  ProbeRequest request{.keep = arguments.text("keep")};
  if (const auto json = fileNamedBy(invocation, "ids"))
    request.ids = idsIn(*json);
  else if (inputs == 1)
    request.input = promptInputOf(invocation);
  if (const auto name = arguments.text("engine")) request.engine = Engine{*name};
  for (const std::string& path : arguments.operands()) request.models.push_back(invocation.open(path));
  // From here on, an error names its own model.
  invocation.setSubject({});
  return request;
}

/// NaN if any is.
std::optional<double> largestActivationOf(const ModelRun& run) {
  const std::vector<double>& largest = run.largestActivations;
  if (largest.empty()) return std::nullopt;
  return std::ranges::any_of(largest, [](double each) { return std::isnan(each); })
             ? NAN
             : std::ranges::max(largest);
}

std::optional<std::string_view> nameOfPlace(Agreement::Place place) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"", "embedding", "layer", "attention", "feed_forward", "head"});
  return unlessEmpty(kNames[static_cast<size_t>(place)]);
}

void writeRun(JsonWriter& json, const ModelRun& run) {
  const auto streamError = [](const LayerError& layer) { return layer.whole.stream; };
  json.field("path", run.model->stored()->path);
  json.field("bytes", run.model->stored()->fileBytes());
  json.field("engine", unlessEmpty(run.end.engine));
  json.field("verdict", unlessEmpty(run.agreement.name()));
  json.field("headline", run.headline());
  const auto measured = std::span(run.predictions).first(run.meanKl ? run.predictions.size() : 0);
  json.field("kl", measured | std::views::transform(&Prediction::kl));
  json.field("kl_mean", run.meanKl);
  json.field("same_top", run.sameTop);
  json.field("layer_errors", run.errors.layers | std::views::transform(streamError));
  json.field("usual_errors", run.agreement.usualErrors);
  json.field("first_divergence", run.agreement.layer);
  json.field("diverges_in", nameOfPlace(run.agreement.place));
  json.field("perplexity", perplexityOf(run.predictions));
  json.field("largest_activation", largestActivationOf(run));
  json.field("largest_activations", run.largestActivations);
  writeFindings(json, run.findings);
}

void printRuns(const Probe& probe, std::span<const std::string> names, std::ostream& out) {
  const auto cell = [](std::optional<double> number, int digits) {
    return number ? rounded(*number, digits) : "";
  };
  TextTable table("<><>>>>");
  table.add({"model", "size", "engine", "perplexity", "mean KL", "same top", "largest activation"});
  for (size_t number = 0; number < names.size(); ++number) {
    const ModelRun& run = probe.runs[number];
    table.add({printable(names[number]), humanBytes(run.model->stored()->fileBytes()), run.end.engine,
               cell(perplexityOf(run.predictions), 4), cell(run.meanKl, 2), run.sameTopText(),
               cell(largestActivationOf(run), 5)});
  }
  table.print(out);
  if (probe.tokensLeftOut > 0) out << "\nNote: " << probe.cutText() << '\n';
  for (size_t number = 0; number < names.size(); ++number) {
    out << '\n' << printable(names[number]) << '\n' << probe.runs[number].headline() << '\n';
    printFindings(out, probe.runs[number].findings);
  }
}

int runProbeCommand(Invocation& invocation) {
  const Probe probe = probeModels(probeRequestOf(invocation), invocation.work());
  if (invocation.wantsJson()) {
    JsonWriter json(invocation.out());
    json.document([&] {
      json.field("ids", probe.ids);
      json.field("tokens_left_out", probe.tokensLeftOut);
      json.objects("models", probe.runs, [&](const ModelRun& run) { writeRun(json, run); });
    });
  } else {
    printRuns(probe, invocation.arguments().operands(), invocation.out());
  }
  const auto fails = [](const ModelRun& run) {
    return run.agreement.kind == Agreement::Kind::Differs || run.agreement.kind == Agreement::Kind::Refused;
  };
  return std::ranges::any_of(probe.runs, fails) ? 1 : 0;
}

struct EngineState {
  Engine engine;
  std::string version;
  /// Why there is no version.
  std::string fault = "not set up";
};

int runEngines(Invocation& invocation) {
  const std::vector<Engine> engines = knownEngines();
  std::vector<EngineState> states;
  for (const Engine& engine : engines) {
    EngineState& state = states.emplace_back(EngineState{engine});
    if (engine.isSetUp())
      state.fault = errorIn([&] { state.version = engine.version(invocation.work().stop); });
  }
  const std::string command = commandToSetUp(engines);
  std::ostream& out = invocation.out();
  if (invocation.wantsJson()) {
    JsonWriter json(out);
    json.document([&] {
      json.objects("engines", states, [&](const EngineState& state) {
        json.field("name", state.engine.name);
        json.field("version", unlessEmpty(state.version));
        json.field("probe", state.engine.probe().string());
        json.field("fault", unlessEmpty(state.fault));
      });
      json.field("set_up", unlessEmpty(command));
    });
    return 0;
  }
  TextTable table("<<");
  for (const EngineState& state : states)
    table.add({printable(state.engine.name), state.fault.empty() ? state.version : state.fault});
  table.print(out);
  if (!command.empty()) out << "\nTo set up what is missing, run " << command << '\n';
  return 0;
}

}  // namespace

Command probeCommand() {
  return {"probe",
          "A [B]...",
          "Run the models on the same tokens, and say whether each gives A's answers",
          {{"text", "TEXT", "a text in place of the built-in one"},
           {"text-file", "FILE", "the same, from a file"},
           {"chat", "FILE", "a conversation in JSON, to render with the chat template"},
           {"ids", "FILE", "a list of token ids in JSON"},
           {"keep", "FOLDER", "leave the activations and the logits there"},
           {"engine", "NAME", "run each B, or a lone A, in this engine"}},
          runProbeCommand};
}

Command enginesCommand() {
  return {"engines", "", "Say which engines are set up to run models", {}, runEngines};
}

}  // namespace loupe::cli
