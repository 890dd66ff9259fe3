#include "model/answers/diagram/widths.h"

#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/base/text/text.h"

namespace loupe::diagram {
namespace {

constexpr std::string_view kStreamWidth = "stream";

/// Where a line meets a weight.
struct Port {
  /// Ports of one name agree, once each is divided by its factor.
  std::string_view name;
  int64_t factor = 1;
  std::optional<int64_t> actual;
  std::optional<int64_t> wanted;

  bool isWrong() const { return actual && wanted && actual != wanted; }
};

struct Ports {
  Port in;
  Port out;
};

Port portNamed(std::string_view name) {
  constexpr std::string_view kTwice = "2*";
  return name.starts_with(kTwice) ? Port{name.substr(kTwice.size()), 2} : Port{name};
}

struct Axes {
  std::optional<size_t> in;
  std::optional<size_t> out;
};

Axes axesOfMatrix(const TensorInfo& tensor, const ExpectedShape& expected, std::optional<int64_t> stream,
                  const Node& node) {
  const size_t last = tensor.shape.size() - 1;
  const Axes usual{last, last - 1};
  const Axes turned{last - 1, last};
  if (!expected.empty() && expected[last].size) return expected[last].flow == "outputs" ? turned : usual;
  if (tensor.isTransposedByExport()) return turned;
  // Outside a GGUF these are stored either way round, so only their side of the stream can tell.
  const size_t sideOfStream = node.inputs == kStreamWidth ? last : last - 1;
  const bool mayBeTurned =
      Tags(tensor.name).has(Tag::Conv1d, Tag::StackedExperts) && !tensor.name.starts_with("blk.");
  return mayBeTurned && stream && tensor.shape[sideOfStream] != stream ? turned : usual;
}

Axes axesOf(const TensorInfo& tensor, const ExpectedShape& expected, std::optional<int64_t> stream,
            const Node& node) {
  using enum Node::Kind;
  const size_t rank = tensor.shape.size();
  if (rank == 0 || isPackedCodes(tensor)) return {};
  if (node.kind == Matrix && (rank == 2 || rank == 3)) return axesOfMatrix(tensor, expected, stream, node);
  if (node.kind == Norm && rank == 1 && !node.inputs.empty()) return {0, 0};
  if (node.kind == Filter && rank > 1) return {std::nullopt, 0};
  if (node.kind == Table && !node.outputs.empty()) return {std::nullopt, rank - 1};
  return {};
}

/// Only what the settings give is wanted so far.
std::vector<Ports> portsOf(const Circuit& circuit, std::optional<int64_t> stream,
                           const Examination& examined) {
  std::vector<Ports> all;
  for (size_t box = 0; box < circuit.nodes.size(); ++box) {
    const Node& node = *circuit.nodes[box];
    Ports& ports = all.emplace_back(Ports{portNamed(node.inputs), portNamed(node.outputs)});
    const std::optional<TensorId> id = circuit.block.boxes[box].shown;
    if (!id) continue;
    const TensorInfo& tensor = examined.tensor(*id);
    const auto& stated = examined.expectedShapes[*id];
    const ExpectedShape expected =
        (stated ? alignedWith(tensor.shape, *stated) : std::nullopt).value_or(ExpectedShape());
    const auto measure = [&](Port& port, std::optional<size_t> axis) {
      if (!axis) return;
      port.actual = tensor.shape[*axis];
      if (!expected.empty()) port.wanted = expected[*axis].size;
    };
    const Axes axes = axesOf(tensor, expected, stream, node);
    measure(ports.in, axes.in);
    measure(ports.out, axes.out);
  }
  return all;
}

class Ballot {
public:
  void add(const Ports& ports, const Box& box) {
    for (const Port& port : {ports.in, ports.out}) {
      const std::optional<int64_t> width = port.wanted || box.isMisshapen ? port.wanted : port.actual;
      if (width && !port.name.empty()) ++votes_[port.name][*width / port.factor];
    }
  }

  std::optional<int64_t> winnerOf(std::string_view name) const {
    const auto found = votes_.find(name);
    if (found == votes_.end()) return std::nullopt;
    return std::ranges::max_element(found->second, {}, [](const auto& votes) { return votes.second; })->first;
  }

private:
  std::map<std::string_view, std::map<int64_t, int>> votes_;
};

void completeWanted(std::vector<Ports>& all, const Block& block, std::optional<int64_t> stream) {
  Ballot ballot;
  for (size_t box = 0; box < all.size(); ++box) ballot.add(all[box], block.boxes[box]);
  for (Ports& ports : all) {
    for (Port* port : {&ports.in, &ports.out}) {
      const std::optional<int64_t> agreed = port->name == kStreamWidth ? stream : ballot.winnerOf(port->name);
      if (!port->wanted && agreed) port->wanted = *agreed * port->factor;
    }
  }
}

std::string faultBetween(const Port& from, const Port& to) {
  const auto unequal = [](std::optional<int64_t> given, std::optional<int64_t> taken) {
    return fmt::format("{} ≠ {}", groupDigits(given.value_or(0)), groupDigits(taken.value_or(0)));
  };
  if (from.isWrong()) return unequal(from.actual, from.wanted);
  return to.isWrong() ? unequal(to.wanted, to.actual) : "";
}

}  // namespace

std::optional<int64_t> streamWidthOf(std::span<const Circuit> circuits, const Examination& examined) {
  Ballot ballot;
  for (const Circuit& circuit : circuits) {
    const std::vector<Ports> ports = portsOf(circuit, std::nullopt, examined);
    for (size_t box = 0; box < ports.size(); ++box) ballot.add(ports[box], circuit.block.boxes[box]);
  }
  return ballot.winnerOf(kStreamWidth);
}

bool measureLines(Circuit& circuit, std::optional<int64_t> stream, const Examination& examined) {
  const std::vector<Box>& boxes = circuit.block.boxes;
  std::vector<Ports> ports = portsOf(circuit, stream, examined);
  completeWanted(ports, circuit.block, stream);
  const auto hasWrongPort = [&](int box) { return ports[box].in.isWrong() || ports[box].out.isWrong(); };
  for (int box = 0; box < std::ssize(boxes); ++box)
    if (hasWrongPort(box) && !boxes[box].isMisshapen) return false;

  for (Line& line : circuit.block.lines) {
    static const Port kOfStream;
    const Port& from = line.from == kStream ? kOfStream : ports[line.from].out;
    const Port& to = line.to == kStream ? kOfStream : ports[line.to].in;
    line.width = from.actual ? from.actual : to.actual;
    line.fault = faultBetween(from, to);
    if (line.from != kStream && boxes[line.from].isMisshapen && !hasWrongPort(line.from))
      line.fault = "wrong shape";
  }
  return true;
}

}  // namespace loupe::diagram
