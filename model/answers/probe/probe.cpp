#include "model/answers/probe/probe.h"

#include <algorithm>
#include <cmath>

#include "model/answers/probe/agreement.h"
#include "model/answers/probe/readiness.h"
#include "model/base/io/file_system.h"
#include "model/base/io/folders.h"
#include "model/base/io/privacy.h"
#include "model/base/io/user_folders.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr FindingCode kOverflowsF16{"f16_overflow", Severity::Warning};

/// An Error of the step gets the model's name.
void onBehalfOf(const Model& model, const std::function<void()>& step) try {
  step();
} catch (const Error& error) {
  throw Error("{}: {}", printable(model.stored()->path), error.what());
}

TokenIds idsOfInput(const ModelPtr& model, const std::optional<PromptInput>& input, const Work& work) {
  if (!model) throw Error("none of the models has a tokenizer, so they can be given only ids");
  Prompt prompt;
  onBehalfOf(*model, [&] {
    const PromptInput passage{std::string(builtInPrompts("passage")["text"].text())};
    prompt = promptOf(*model, input.value_or(passage), localTimeNow(), work.withoutProgress());
    if (prompt.templateError)
      throw Error("its template stopped: {}", printable(prompt.templateError->what(), 300));
    if (!prompt.obstacle.empty()) throw Error(prompt.obstacle);
  });
  return prompt.ids;
}

Probe withTokens(const ProbeRequest& request, const Work& work) {
  const auto hasTokenizer = [](const ModelPtr& model) {
    return model->tokenizer() && model->tokenizer()->size > 0;
  };
  const auto tokenizer = std::ranges::find_if(request.models, hasTokenizer);
  Probe probe{.ids = request.ids, .tokenizer = tokenizer == request.models.end() ? nullptr : *tokenizer};
  if (probe.ids.empty()) probe.ids = idsOfInput(probe.tokenizer, request.input, work);
  if (probe.ids.empty()) throw Error("the text has no tokens");

  // Past its context a model has no right answers, and some engines stop.
  int64_t tokens = std::ssize(probe.ids);
  for (const ModelPtr& model : request.models) tokens = std::min(tokens, contextOf(*model).value_or(tokens));
  if (tokens > limits::kRunTokens.most)
    throw Error("there are {}, and the limit is {}", plural(tokens, "token"),
                groupDigits(limits::kRunTokens.most));
  probe.tokensLeftOut = std::ssize(probe.ids) - tokens;
  probe.ids.resize(tokens);
  return probe;
}

/// "a" for the reference, and then "b", "b2", "b3" and so on.
std::string folderNameOf(size_t number) {
  if (number < 2) return number == 0 ? "a" : "b";
  return fmt::format("b{}", number);
}

/// The window shows it, if the activations are opened.
std::string titleOfResults(const Model& model) {
  const Path path = absolutePath(model.stored()->path);
  const Path name = model.stored()->isGguf() ? path.stem() : path.parent().filename();
  return printable(name.string(), 100) + " activations";
}

void requireDisk(const ProbeRequest& request, const Probe& probe) {
  int64_t needed = 0;
  for (size_t number = 0; number < request.models.size(); ++number) {
    const ResultBytes bytes = bytesOfResults(*request.models[number], std::ssize(probe.ids));
    // Unless they are kept, only the reference's logits and one other's are there at a time.
    needed += bytes.activations + (request.keep || number < 2 ? bytes.logits : 0);
  }
  const Path& folder = probe.scratch->path();
  const int64_t available = freeBytesIn(folder).value_or(needed);
  if (needed > available)
    throw MachineLimit(fmt::format("the results need about {} in {}, and {} is free; give fewer tokens{}",
                                   humanBytes(needed), printable(folder.parent().string()),
                                   humanBytes(available), request.keep ? "" : ", or set TMPDIR"));
}

void prepareToKeep(const Path& folder, size_t models) {
  if (const std::error_code failure = makeFolders(folder))
    throw Error("{}: {}", printable(folder.string()), systemReason(failure));
  for (size_t number = 0; number < models; ++number)
    if (const Path kept = folder / folderNameOf(number); FileStamp::of(kept))
      throw Error("{} is there already; keep the results in another folder", printable(kept.string()));
}

std::vector<Finding> findingsOnRange(std::span<const double> largestActivations) {
  const auto overflows = [](double largest) { return std::isfinite(largest) && largest > kLargestF16; };
  const auto first = std::ranges::find_if(largestActivations, overflows);
  if (first == largestActivations.end()) return {};
  return {
      {kOverflowsF16,
       fmt::format("its activations reach {} in layer {}, past F16's 65,504, so it must run in BF16 or F32",
                   rounded(*first, 3), first - largestActivations.begin())}};
}

void setAgainstReference(ModelRun& run, const ModelRun& reference, const Work& work) {
  const int64_t tokens = std::ssize(run.predictions);
  double kl = 0;
  double sameTop = 0;
  for (int64_t token = 0; token < tokens; ++token) {
    const Prediction& own = run.predictions[token];
    const Prediction& wanted = reference.predictions[token];
    kl += own.kl;
    if (!own.top.empty() && !wanted.top.empty() && own.top.front().id == wanted.top.front().id) ++sameTop;
  }
  run.meanKl = kl / static_cast<double>(tokens);
  run.sameTop = sameTop / static_cast<double>(tokens);
  run.errors = layerErrorsOf({reference.folder, tokens}, {run.folder, tokens}, work);
  run.agreement = agreementOf(run, reference);
}

/// `reference` is null for the reference itself.
void runAndMeasure(ModelRun& run, const ModelRun* reference, const TokenIds& ids, const Work& work) {
  if (reference && !reference->hasRun()) {
    run.agreement.reason = "it was not run, since the model to compare it with did not run";
    return;
  }
  run.end = runProbe(run.engine, *run.model, ids, run.folder, work.part(0, 0.9));
  if (!run.end.refusal.empty()) {
    run.agreement = {.kind = Agreement::Kind::Refused,
                     .reason = fmt::format("{} {}", run.end.engine, run.end.refusal)};
    return;
  }
  const ProbeFiles files(run.folder, std::ssize(ids));
  const TensorPtr logits = files.open(ProbeFiles::kLogits);
  if (!logits) throw Error("the probe of {} wrote no logits.npy", printable(run.engine.name));
  const TensorPtr wanted =
      reference ? ProbeFiles(reference->folder, std::ssize(ids)).open(ProbeFiles::kLogits) : nullptr;
  run.vocabulary = logits->shape()[1];
  run.predictions = predictionsFrom(logits, wanted, ids, work.part(0.9, 1));
  run.largestActivations = largestActivationsOf(files, work.withoutProgress());
  run.findings = findingsOnRange(run.largestActivations);
  if (reference) return setAgainstReference(run, *reference, work.withoutProgress());
  run.agreement.reason = fmt::format("{} in {}", plural(std::ssize(ids), "token"), run.end.engine);
}

void moveToKeep(Probe& probe, const Path& folder) {
  for (size_t number = 0; number < probe.runs.size(); ++number) {
    ModelRun& run = probe.runs[number];
    if (!run.hasRun()) continue;
    // Activations tell much about a model and a text that may be private.
    makeFolderPrivate(run.folder);
    if (const std::error_code failure = moveEntry(run.folder, folder / folderNameOf(number)))
      throw Error("the results cannot be kept in {}: {}", printable(folder.string()), systemReason(failure));
    run.folder = folder / folderNameOf(number);
  }
}

}  // namespace

std::vector<Engine> ProbeRequest::engines() const {
  std::vector<Engine> chosen;
  chosen.reserve(models.size());
  for (const ModelPtr& model : models) {
    const bool isReference = chosen.empty() && models.size() > 1;
    chosen.push_back(engine && !isReference ? *engine : usualEngineFor(*model->stored()));
  }
  return chosen;
}

std::string Probe::cutText() const {
  if (tokensLeftOut == 0) return {};
  return fmt::format("only the first {} of {} fit the context", groupDigits(std::ssize(ids)),
                     plural(std::ssize(ids) + tokensLeftOut, "token"));
}

Probe probeModels(const ProbeRequest& request, const Work& work) {
  const std::vector<Engine> engines = request.engines();
  const size_t count = engines.size();
  const auto forEachModel = [&](const auto& step) {
    for (size_t number = 0; number < count; ++number)
      onBehalfOf(*request.models[number], [&] { step(*request.models[number], number); });
  };
  forEachModel([&](const Model& model, size_t number) { requireRunnable(model, engines[number]); });
  requireSetUp(engines);
  Probe probe = withTokens(request, work);
  forEachModel([&](const Model& model, size_t number) {
    requireMemory(model, engines[number], std::ssize(probe.ids));
  });
  if (request.keep) prepareToKeep(*request.keep, count);
  probe.scratch = std::make_shared<ScratchFolder>(request.keep.value_or(temporaryFolder()));
  requireDisk(request, probe);

  const auto dropLogitsOf = [&](const ModelRun& run) {
    if (!request.keep) ProbeFiles(run.folder, std::ssize(probe.ids)).remove(ProbeFiles::kLogits);
  };
  probe.runs.resize(count);
  forEachModel([&](const Model& /*model*/, size_t number) {
    ModelRun& run = probe.runs[number];
    run = {.model = request.models[number], .engine = engines[number]};
    run.folder = probe.scratch->path() / std::to_string(number) / titleOfResults(*run.model);
    const double share = 1 / static_cast<double>(count);
    const double start = share * static_cast<double>(number);
    runAndMeasure(run, number == 0 ? nullptr : &probe.runs.front(), probe.ids,
                  work.part(start, start + share));
    if (number > 0) dropLogitsOf(run);
  });
  dropLogitsOf(probe.runs.front());
  if (request.keep) moveToKeep(probe, *request.keep);
  return probe;
}

}  // namespace loupe
