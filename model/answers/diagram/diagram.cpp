#include "model/answers/diagram/diagram.h"

#include <algorithm>
#include <array>

#include "model/answers/diagram/captions.h"
#include "model/answers/diagram/sections.h"
#include "model/answers/health/checks.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe::diagram {
namespace {

/// Layers with the same one are drawn as one.
std::string signatureOf(const Modules& modules, const StackSizes& sizes, int layer,
                        const Checkpoint& checkpoint) {
  std::string signature = fmt::format("{} {} {}", sizes.window(layer).value_or(0),
                                      sizes.heads(layer).value_or(0), sizes.keyValueHeads(layer).value_or(0));
  for (const Module& module : modules) {
    const std::optional<TensorId> shown = module.shown;
    signature += fmt::format("\n{} {} {} {} {}", module.name.size(), module.name, module.tensors.size(),
                             module.isMisshapen, shown ? bracketed(checkpoint.tensor(*shown).shape) : "");
  }
  return signature;
}

bool hasCrossAttention(const StackModules& stack) {
  return std::ranges::any_of(stack.layers,
                             [](const auto& layer) { return moduleIn(layer.second, "cross_q"); });
}

/// Whether the model's output is its token embedding, by its settings.
bool hasTiedHead(const Examination& examined) {
  const Settings& settings = examined.settings;
  const JsonTree* config = settings.family().sizes.config;
  if (settings.isGguf() || !config)
    return settings.tiesOutput() && !facts("wiring", "have no head").lists(settings.modelType());
  const std::string classes = summaryText((*config)["architectures"].flat(), 200);
  return facts("wiring", "classes with a head").matches(classes) &&
         statedFlag(configSetting(*config, "tie_word_embeddings").value).value_or(false);
}

/// Adds the modules that run with the token embedding's weight, and have none of their own.
void addTiedModules(std::vector<StackModules>& stacks, const Examination& examined) {
  const auto hasEmbedding = [](const StackModules& stack) {
    return moduleIn(stack.around, "token_embedding");
  };
  const auto owner = std::ranges::find_if(stacks, hasEmbedding);
  if (owner == stacks.end() || isIncomplete(*examined.checkpoint)) return;
  StackModules& main = stacks[mainStackOf(stacks)];
  const bool isShared = facts("wiring", "shared embeddings").lists(hasEmbedding(*owner)->name);
  if (isShared && !hasEmbedding(main) && hasCrossAttention(main))
    main.around.push_back({.name = "(embedding)", .slot = "token_embedding", .isTied = true});
  const auto isHead = [](const Module& module) {
    return module.slot == "head" || module.slot == "other_head";
  };
  if (hasEmbedding(main) && hasTiedHead(examined) && std::ranges::none_of(main.around, isHead))
    main.around.push_back({.name = "(head)", .slot = "head", .isTied = true});
}

class StackBuilder {
public:
  StackBuilder(StackModules& modules, const StackSizes& sizes, const Examination& examined)
      : modules_(modules), sizes_(sizes), examined_(examined), circumstances_{examined.settings} {
    const auto has = [&](std::string_view slot) { return moduleIn(modules.around, slot) != nullptr; };
    if (modules.kind.isTower || has("patch_embedding") || has("second_convolution"))
      circumstances_.words.insert("tower");
    if (!isIncomplete(*examined.checkpoint)) circumstances_.words.insert("whole");
  }

  Stack build(const Work& work) {
    Stack stack{modules_.kind.title, modules_.prefix};
    if (stack.title == "Layers" && moduleIn(modules_.around, "token_embedding"))
      stack.title = "Language model";
    applyReadings(modules_.around, circumstances_, *examined_.checkpoint);
    stack.kinds = kindsOfLayers(work);
    if (stack.kinds.empty()) {
      stack.outputs = wired(Where::InProjector, std::nullopt);
    } else if (const std::optional<int64_t> width = stack.kinds.front().width) {
      stack.inputs = wired(Where::BeforeLayers, width);
      stack.outputs = wired(Where::AfterLayers, stack.kinds.back().width.value_or(*width));
    }
    stack.outputs.unconnected = unconnectedBoxesOf(modules_.around, {&stack.inputs, &stack.outputs});
    addTensors(stack.inputs, 0, modules_.around, *examined_.checkpoint);
    addTensors(stack.outputs, 0, modules_.around, *examined_.checkpoint);
    return stack;
  }

private:
  Section wired(Where where, std::optional<int64_t> stream) const {
    return wireAround(where, modules_.around, stream, circumstances_, examined_);
  }

  std::vector<LayerKind> kindsOfLayers(const Work& work) {
    Circumstances inLayers = circumstances_;
    for (const Module& module : modules_.around) inLayers.words.insert(module.slot);
    std::vector<LayerKind> kinds;
    std::map<std::string, size_t> kindsBySignature;
    for (auto& [layer, modules] : modules_.layers) {
      work.throwIfStopped();
      const std::string signature = signatureOf(modules, sizes_, layer, *examined_.checkpoint);
      const auto [found, isNew] = kindsBySignature.try_emplace(signature, kinds.size());
      if (isNew) {
        applyReadings(modules, inLayers, *examined_.checkpoint);
        kinds.push_back(wireLayer(modules, inLayers, examined_));
      }
      LayerKind& kind = kinds[found->second];
      kind.layers.push_back(layer);
      addTensors(kind, layer, modules, *examined_.checkpoint);
    }
    for (LayerKind& kind : kinds) addCaptions(kind, sizes_);
    tellApart(kinds, *examined_.checkpoint);
    return kinds;
  }

  StackModules& modules_;
  const StackSizes& sizes_;
  const Examination& examined_;
  Circumstances circumstances_;
};

/// Marks the stored weights that are the same as the first token embedding.
void linkTiedWeights(Diagram& diagram, const Examination& examined) {
  std::vector<Block*> tables;
  for (Stack& stack : diagram.stacks)
    for (Section* section : {&stack.inputs, &stack.outputs})
      for (Block& block : section->blocks)
        if (isAmong(block.boxes.front().slot, "token_embedding head")) tables.push_back(&block);
  if (tables.empty()) return;
  Box& embedding = tables.front()->boxes.front();
  const std::optional<TensorId> weight = embedding.shown;
  if (!weight) return;
  const TensorInfo& tensor = examined.tensor(*weight);
  // llama.cpp uses a head that is stored, and transformers does not if the config ties it.
  const bool isHeadTied = !examined.settings.isGguf() && hasTiedHead(examined) && tables.size() == 2;
  for (Block* block : std::span(tables).subspan(1)) {
    Box& box = block->boxes.front();
    const bool isHead = box.slot == "head";
    const bool sharesBytes = std::ranges::count(diagram.checkpoint->sharersOf(tensor), box.shown) > 0;
    box.sharesEmbedding = box.sharesEmbedding || sharesBytes || (isHead && isHeadTied);
    embedding.sharesEmbedding = embedding.sharesEmbedding || box.sharesEmbedding;
    if (box.kind == Box::Kind::Tied && tensor.shape.size() == 2 && !embedding.isMisshapen)
      block->lines.back().width = tensor.shape[isHead ? 0 : 1];
  }
}

bool isAllByFamily(std::span<const StackModules> stacks) {
  const auto areByFamily = [](const Modules& modules) {
    return std::ranges::all_of(modules, [](const Module& module) {
      return module.isSlotByFamily || module.slot.empty() || module.isTied;
    });
  };
  return std::ranges::all_of(stacks, [&](const StackModules& stack) {
    return areByFamily(stack.around) &&
           std::ranges::all_of(stack.layers, [&](const auto& layer) { return areByFamily(layer.second); });
  });
}

}  // namespace

bool Section::hasFault() const {
  return std::ranges::any_of(
      boxes(), [](const Box* box) { return box->isMisshapen || box->kind == Box::Kind::Missing; });
}

int64_t Stack::layerCount() const {
  int64_t count = 0;
  for (const LayerKind& kind : kinds) count += std::ssize(kind.layers);
  return count;
}

std::vector<const Section*> Diagram::sections() const {
  std::vector<const Section*> all;
  for (const Stack& stack : stacks) {
    all.push_back(&stack.inputs);
    for (const LayerKind& kind : stack.kinds) all.push_back(&kind);
    all.push_back(&stack.outputs);
  }
  return all;
}

std::vector<const Box*> Section::boxes() const {
  std::vector<const Box*> all;
  for (const Block& block : blocks)
    for (const Box& box : block.boxes) all.push_back(&box);
  for (const Box& box : unconnected) all.push_back(&box);
  return all;
}

std::vector<const Box*> Diagram::boxes() const {
  std::vector<const Box*> all;
  for (const Section* section : sections()) std::ranges::copy(section->boxes(), std::back_inserter(all));
  return all;
}

Diagram diagramOf(const Examination& examined, const Work& work) {
  Diagram diagram{examined.checkpoint};
  diagram.parts.assign(examined.checkpoint->tensors.size(), Part::Other);
  const bool isAdapterAlone = examined.adapter && !examined.embedding && !examined.diffusion;
  if (examined.isDump || isAdapterAlone) return diagram;
  std::vector<StackModules> stacks = findModules(examined, work);
  if (stacks.empty()) return diagram;
  addTiedModules(stacks, examined);

  const size_t main = mainStackOf(stacks);
  const auto sizesOf = [&](size_t stack) {
    const bool isTwinOfMain = examined.settings.family().isKnown() && stacks[stack].kind.title == "Encoder" &&
                              hasCrossAttention(stacks[main]);
    return StackSizes(examined.settings, stacks[stack].kind, stack == main || isTwinOfMain);
  };
  for (size_t stack = 0; stack < stacks.size(); ++stack)
    diagram.stacks.push_back(StackBuilder(stacks[stack], sizesOf(stack), examined).build(work));
  linkTiedWeights(diagram, examined);
  for (const Box* box : diagram.boxes())
    for (const auto& [layer, tensors] : box->tensorsByLayer)
      for (const TensorId id : tensors) diagram.parts[id] = box->part;
  diagram.isAllByFamily = isAllByFamily(stacks);
  diagram.figures = figuresOf(diagram, diagram.stacks[main], sizesOf(main));
  return diagram;
}

std::string_view nameOf(Part part) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"embedding", "norm", "attention", "feed-forward", "experts", "recurrent", "other"});
  return kNames[static_cast<size_t>(part)];
}

}  // namespace loupe::diagram
