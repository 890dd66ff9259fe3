#include "model/answers/diagram/circuit.h"

#include <algorithm>
#include <numeric>

namespace loupe::diagram {
namespace {

using Feeds = std::vector<int>;

/// A node that has come to be.
struct Vertex {
  const Node* node;
  const Module* module;
  Feeds feeds;
  /// Counted over all plans.
  std::optional<int> lane;
};

class Wirer {
public:
  Wirer(const Modules& modules, bool sharesNorm) : modules_(modules), sharesNorm_(sharesNorm) {}

  void add(const Plan& plan) {
    constexpr int kLanesOfAPlan = 100;
    for (const Node& node : plan.nodes) {
      const Feeds feeds = feedsOf(node);
      if (node.kind == Node::Kind::End)
        ends_.insert(ends_.end(), feeds.begin(), feeds.end());
      else if (sharesNorm_ && node.slot == "ffn_norm")
        addSharedNorm(node);
      else if (!outputs_.contains(node.slot))
        addNode(node, feeds, moduleIn(modules_, node.slot));
    }
    firstLane_ += kLanesOfAPlan;
  }

  Circuit finish() const {
    const std::vector<bool> isNeeded = findNeeded();
    Circuit circuit;
    std::map<int, int> positions{{kStream, kStream}};
    for (int number = 0; number < std::ssize(vertices_); ++number) {
      if (!isNeeded[number]) continue;
      const Vertex& vertex = vertices_[number];
      positions[number] = static_cast<int>(circuit.nodes.size());
      for (const int feed : vertex.feeds) circuit.block.lines.push_back({positions[feed], positions[number]});
      Box box = vertex.module ? boxOf(*vertex.module) : Box{Box::Kind::Step};
      box.part = vertex.node->part;
      box.slot = vertex.node->slot;
      box.title = vertex.node->title;
      box.lane = vertex.lane.value_or(kFreeLane);
      circuit.block.boxes.push_back(std::move(box));
      circuit.nodes.push_back(vertex.node);
      circuit.modules.push_back(vertex.module);
    }
    for (const int end : ends_)
      if (end != kStream) circuit.block.lines.push_back({positions[end], kStream});
    return circuit;
  }

  static constexpr int kFreeLane = -1;

private:
  Feeds feedsOf(const Node& node) const {
    Feeds feeds;
    for (const std::string_view source : node.sources)
      if (const auto found = outputs_.find(source); found != outputs_.end())
        for (const int feed : found->second)
          if (std::ranges::count(feeds, feed) == 0) feeds.push_back(feed);
    return feeds;
  }

  void addNode(const Node& node, const Feeds& feeds, const Module* module) {
    using enum Node::Kind;
    const bool mayBeSkipped = node.kind == Norm || node.kind == Filter;
    const bool needsFeed = node.kind != Table && !node.sources.empty();
    if ((mayBeSkipped && !module) || (node.kind == Product && feeds.size() < 2)) {
      outputs_[node.slot] = feeds;
    } else if ((module || !node.hasWeights()) && (!feeds.empty() || !needsFeed)) {
      outputs_[node.slot] = {static_cast<int>(vertices_.size())};
      const std::optional<int> lane = node.lane ? std::optional(firstLane_ + *node.lane) : std::nullopt;
      vertices_.push_back({&node, node.hasWeights() ? module : nullptr, feeds, lane});
    }
  }

  void addSharedNorm(const Node& node) {
    if (const auto norm = outputs_.find("attn_norm"); norm != outputs_.end())
      outputs_[node.slot] = norm->second;
    else
      addNode(node, {kStream}, moduleIn(modules_, "attn_norm"));
  }

  std::vector<bool> findNeeded() const {
    std::vector<bool> isNeeded(vertices_.size());
    const auto need = [&](const Feeds& feeds) {
      for (const int feed : feeds)
        if (feed != kStream) isNeeded[feed] = true;
    };
    need(ends_);
    for (size_t number = vertices_.size(); number-- > 0;)
      if (isNeeded[number]) need(vertices_[number].feeds);
    return isNeeded;
  }

  const Modules& modules_;
  bool sharesNorm_;
  std::vector<Vertex> vertices_;
  /// For each slot so far, the vertices that stand for it.
  std::map<std::string_view, Feeds> outputs_{{"stream", {kStream}}};
  Feeds ends_;
  int firstLane_ = 0;
};

std::vector<Box*> boxesFeeding(Block& block, int box) {
  std::vector<Box*> boxes;
  for (const Line& line : block.lines)
    if (line.to == box && line.from != kStream) boxes.push_back(&block.boxes[line.from]);
  return boxes;
}

std::vector<Box*> boxesFedBy(Block& block, int box) {
  std::vector<Box*> boxes;
  for (const Line& line : block.lines)
    if (line.from == box && line.to != kStream) boxes.push_back(&block.boxes[line.to]);
  return boxes;
}

/// Each box stands right of all that feed it. One that nothing feeds stands just before the first that it
/// feeds.
void placeInColumns(Block& block) {
  const int count = static_cast<int>(block.boxes.size());
  for (int box = 0; box < count; ++box)
    for (const Box* feed : boxesFeeding(block, box))
      block.boxes[box].column = std::max(block.boxes[box].column, feed->column + 1);
  for (int box = 0; box < count; ++box) {
    const std::vector<Box*> fed = boxesFedBy(block, box);
    if (std::ranges::count(block.lines, box, &Line::to) == 0 && !fed.empty())
      block.boxes[box].column = std::ranges::min(fed, {}, &Box::column)->column - 1;
  }
}

/// Closes the gaps between the stated lanes, and puts each other box amid its neighbours.
void placeInLanes(Block& block) {
  const auto isPlaced = [](const Box* box) { return box->lane != Wirer::kFreeLane; };
  std::set<double> lanes;
  for (const Box& box : block.boxes)
    if (isPlaced(&box)) lanes.insert(box.lane);
  for (Box& box : block.boxes)
    if (isPlaced(&box)) box.lane = static_cast<double>(std::distance(lanes.begin(), lanes.find(box.lane)));

  for (int number = 0; number < std::ssize(block.boxes); ++number) {
    Box& box = block.boxes[number];
    if (isPlaced(&box)) continue;
    std::vector<Box*> neighbours = boxesFeeding(block, number);
    if (neighbours.empty()) neighbours = boxesFedBy(block, number);
    std::erase_if(neighbours, std::not_fn(isPlaced));
    box.lane = 0;
    if (neighbours.empty()) continue;
    const auto [first, last] = std::ranges::minmax(neighbours, {}, &Box::lane);
    box.lane = std::midpoint(first->lane, last->lane);
  }
}

}  // namespace

Circuit wire(std::span<const Plan* const> plans, const Modules& modules, bool sharesNorm) {
  Wirer wirer(modules, sharesNorm);
  for (const Plan* plan : plans) wirer.add(*plan);
  Circuit circuit = wirer.finish();
  circuit.block.isOnStream = plans.front()->place == Plan::Place::On;
  placeInColumns(circuit.block);
  placeInLanes(circuit.block);
  return circuit;
}

Box boxOf(const Module& module) {
  Box box{.module = module.name,
          .shown = module.shown,
          .experts = module.experts,
          .isMisshapen = module.isMisshapen,
          .sharesEmbedding = module.isTied};
  if (module.tensors.empty()) box.kind = module.isTied ? Box::Kind::Tied : Box::Kind::Missing;
  return box;
}

}  // namespace loupe::diagram
