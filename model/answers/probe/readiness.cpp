#include "model/answers/probe/readiness.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr int64_t kFloatBytes = 4;

int64_t statedSize(const Model& model, Size size) {
  return model.settings().size(size).value_or(StatedSize()).value;
}

/// Where the settings do not give them, the embedding does.
struct RunSizes {
  int64_t layers;
  int64_t heads;
  int64_t hidden;
  int64_t vocabulary;

  explicit RunSizes(const Model& model)
      : layers(statedSize(model, Size::Layers)),
        heads(statedSize(model, Size::Heads)),
        hidden(statedSize(model, Size::Hidden)),
        vocabulary(statedSize(model, Size::Vocabulary)) {
    const Checkpoint& checkpoint = *model.unpacked();
    for (const TensorId id : checkpoint.allTensors()) {
      const Shape& shape = checkpoint.tensor(id).shape;
      if (model.roles().kindOf(id) != ModuleKind::TokenEmbedding || shape.size() != 2) continue;
      vocabulary = shape[0];
      hidden = shape[1];
      break;
    }
  }
};

/// Sizes come from files, so their products are taken in doubles.
int64_t productOf(std::initializer_list<int64_t> factors) {
  double product = 1;
  for (const int64_t factor : factors) product *= static_cast<double>(factor);
  return static_cast<int64_t>(std::min(product, 1e17));
}

/// As an encoder or a classifier does. Where that is not stated, the engine finds out.
bool givesNoLogits(const Model& model) {
  const Settings& settings = model.settings();
  if (settings.isGguf()) return statedFlag(settings["attention.causal"].value) == false;
  const auto mayWriteText = [](const JsonTree& name) {
    return facts("models", "classes that may write text").matches(name.text());
  };
  const std::vector<JsonTree>& classes = model.sideFiles().settings("config.json")["architectures"].items;
  return !classes.empty() && !settings.writesText() && std::ranges::none_of(classes, mayWriteText);
}

}  // namespace

void requireRunnable(const Model& model, const Engine& engine) {
  const Checkpoint& checkpoint = *model.stored();
  if (model.repository().isRemote()) throw Error("only a model on this computer can be run");
  if (checkpoint.edited) throw Error("an engine reads the files, so save the changes to a copy and run that");
  if (model.adapter()) throw Error("an adapter cannot be run by itself");
  if (givesNoLogits(model)) throw Error("only a model that writes text can be run");
  if (engine.isLlamaCpp() && !checkpoint.isGguf()) throw Error("llama.cpp runs only a GGUF");
  if (!engine.isTransformers()) return;
  const bool isLoadable =
      checkpoint.format == FileFormat::Safetensors || checkpoint.format == FileFormat::PyTorch;
  if (!isLoadable || checkpoint.isFolderOfTensors || checkpoint.pipeline)
    throw Error("transformers runs only a language model in safetensors or PyTorch files");
  if (checkpoint.files.size() > 1 && checkpoint.indexPath.empty())
    throw Error("transformers needs an index of the shards, which a copy that is saved here would have");
  if (!localFiles().stamp(Path(checkpoint.files.front().path).parent() / "config.json"))
    throw Error("transformers needs a config.json beside the weights");
}

int64_t memoryToRun(const Model& model, const Engine& engine, int64_t tokens) {
  const Checkpoint& checkpoint = *model.unpacked();
  const Totals totals = checkpoint.totalsOf(checkpoint.allTensors());
  const RunSizes sizes(model);
  if (engine.isLlamaCpp()) {
    constexpr int64_t kBatchTokens = 512;
    const int64_t cache = productOf({2, kFloatBytes, tokens, sizes.layers, sizes.hidden});
    const int64_t logitsTwice = productOf({2, kFloatBytes, std::min(tokens, kBatchTokens), sizes.vocabulary});
    const int64_t scores = productOf({kFloatBytes, sizes.heads, tokens, std::min(tokens, kBatchTokens)});
    return totals.bytes + cache + scores + logitsTwice;
  }
  if (!engine.isTransformers()) return totals.bytes;
  constexpr int64_t kTorchItself = 600 << 20;
  const int64_t scoresThrice = productOf({3, kFloatBytes, sizes.heads, tokens, tokens});
  const int64_t logitsTwice = productOf({2, kFloatBytes, tokens, sizes.vocabulary});
  return kTorchItself + productOf({kFloatBytes, totals.parameters}) + scoresThrice + logitsTwice;
}

void requireMemory(const Model& model, const Engine& engine, int64_t tokens) {
  const int64_t needed = memoryToRun(model, engine, tokens);
  const int64_t available = availableMemoryBytes().value_or(INT64_MAX);
  if (needed <= available) return;
  throw Error("{} would need about {} of memory for it and {}, and at most {} is free{}",
              printable(engine.name), humanBytes(needed), plural(tokens, "token"), humanBytes(available),
              engine.isTransformers() ? "; it runs in F32, so a GGUF of it would need less" : "");
}

ResultBytes bytesOfResults(const Model& model, int64_t tokens) {
  const RunSizes sizes(model);
  return {productOf({kFloatBytes, tokens, sizes.vocabulary}),
          productOf({kFloatBytes, tokens, 2 * sizes.layers + 1, sizes.hidden})};
}

std::optional<int64_t> contextOf(const Model& model) {
  const Settings& settings = model.settings();
  const SettingValue context = settings[settings.isGguf() ? "context_length" : "max_position_embeddings"];
  const std::optional<int64_t> tokens = statedWhole(context.value);
  return tokens > 1 ? tokens : std::nullopt;
}

}  // namespace loupe
