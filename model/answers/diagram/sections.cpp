#include "model/answers/diagram/sections.h"

#include <algorithm>

#include "model/answers/diagram/widths.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe::diagram {
namespace {

std::vector<Circuit> circuitsOf(Where where, const Modules& modules, const Circumstances& circumstances) {
  const bool sharesNorm = where == Where::InLayer && circumstances.meetAny("one norm for all", modules);
  const bool isSideBySide = sharesNorm || circumstances.meetAny("side by side", modules);
  std::vector<std::vector<const Plan*>> steps;
  for (const Plan& plan : plansFor(where)) {
    if (!circumstances.meet(plan.condition, modules)) continue;
    const bool followsMixer = !steps.empty() && steps.back().front()->place == Plan::Place::Mixer;
    const bool joinsIt = plan.place == Plan::Place::Mixer || (isSideBySide && plan.name == "feed_forward");
    if (!followsMixer || !joinsIt) steps.emplace_back();
    steps.back().push_back(&plan);
  }
  std::vector<Circuit> circuits;
  circuits.reserve(steps.size());
  for (const std::vector<const Plan*>& plans : steps) circuits.push_back(wire(plans, modules, sharesNorm));
  return circuits;
}

std::vector<Block> blocksThatFit(std::vector<Circuit> circuits, std::optional<int64_t> stream,
                                 const Examination& examined) {
  std::vector<Block> blocks;
  for (Circuit& circuit : circuits)
    if (!circuit.nodes.empty() && measureLines(circuit, stream, examined))
      blocks.push_back(std::move(circuit.block));
  return blocks;
}

Part partOfUnconnected(const Module& module) {
  const std::string name = lowerCase(module.name);
  if (facts("wiring", "names of norms").matches(name)) return Part::Norm;
  for (const Where where : {Where::BeforeLayers, Where::InLayer, Where::AfterLayers})
    for (const Plan& plan : plansFor(where))
      for (const Node& node : plan.nodes)
        if (node.hasWeights() && node.slot == module.slot) return node.part;
  return Part::Other;
}

}  // namespace

LayerKind wireLayer(const Modules& modules, const Circumstances& circumstances, const Examination& examined) {
  std::vector<Circuit> circuits = circuitsOf(Where::InLayer, modules, circumstances);
  LayerKind kind;
  const std::optional<int64_t> stream = streamWidthOf(circuits, examined);
  kind.blocks = blocksThatFit(std::move(circuits), stream, examined);
  if (!kind.blocks.empty()) kind.width = stream;
  kind.unconnected = unconnectedBoxesOf(modules, {&kind});
  return kind;
}

Section wireAround(Where where, const Modules& modules, std::optional<int64_t> stream,
                   const Circumstances& circumstances, const Examination& examined) {
  return {blocksThatFit(circuitsOf(where, modules, circumstances), stream, examined)};
}

std::vector<Box> unconnectedBoxesOf(const Modules& modules, std::initializer_list<const Section*> sections) {
  std::set<std::string_view> wired;
  for (const Section* section : sections)
    for (const Block& block : section->blocks)
      for (const Box& box : block.boxes)
        if (box.kind != Box::Kind::Step) wired.insert(box.module);
  std::vector<Box> boxes;
  for (const Module& module : modules) {
    if (wired.contains(module.name) || module.isTied) continue;
    Box& box = boxes.emplace_back(boxOf(module));
    box.part = partOfUnconnected(module);
    box.title = withoutWeightEnding(module.name + std::string(module.ending));
  }
  return boxes;
}

void addTensors(Section& section, int layer, const Modules& modules, const Checkpoint& checkpoint) {
  std::map<std::string_view, const Module*> byName;
  for (const Module& module : modules) byName[module.name] = &module;
  const auto fill = [&](Box& box) {
    if (box.kind != Box::Kind::Weights) return;
    const Module& module = *byName.at(box.module);
    const TensorId weight = module.shown.value_or(module.tensors.front());
    TensorIds& tensors = box.tensorsByLayer.try_emplace(layer, module.tensors).first->second;
    std::iter_swap(tensors.begin(), std::ranges::find(tensors, weight));
    box.dtypes.emplace(checkpoint.tensor(weight).dtypeName());
  };
  for (Block& block : section.blocks) std::ranges::for_each(block.boxes, fill);
  std::ranges::for_each(section.unconnected, fill);
}

}  // namespace loupe::diagram
