#pragma once

#include <map>
#include <set>

#include "model/answers/health/examination.h"

/// How a model is built, in the order in which it runs. A stream runs down each stack. A block either stands
/// on it, or reads it and adds its result. resources/facts/wiring.txt says what feeds what.
namespace loupe::diagram {

enum class Part : uint8_t { Embedding, Norm, Attention, FeedForward, Experts, StateSpace, Other };

/// A module in all layers of one kind, or a step between modules.
struct Box {
  enum class Kind : uint8_t {
    Weights,
    Step,     ///< has no weights, as an activation has none
    Missing,  ///< a finding says that it should be there
    Tied,     ///< runs with the token embedding's weight
  };

  Kind kind = Kind::Weights;
  Part part = Part::Other;
  /// Its place in wiring.txt. Empty if it has none.
  std::string_view slot;
  /// "Q", or the module's name if it is unconnected.
  std::string title;
  /// After the layer's number.
  std::string module;
  /// What a step says under its title, such as "9 heads".
  std::vector<std::string> details;
  /// The tensor whose shape stands for all.
  std::optional<TensorId> shown;
  /// Of that tensor in each layer.
  std::set<std::string> dtypes;
  /// How many experts have a tensor each. 0 for any other module.
  int64_t experts = 0;
  /// The weight comes first, and the biases follow. Outside the layers, the layer is 0.
  std::map<int, TensorIds> tensorsByLayer;
  /// Whether its shape contradicts the settings or the other layers.
  bool isMisshapen = false;
  /// All the boxes with this mark have one weight.
  bool sharesEmbedding = false;

  /// Its place in its block. A lane between two numbers lies between those lanes.
  int column = 0;
  double lane = 0;
};

/// Stands for the stream at an end of a line.
inline constexpr int kStream = -1;

struct Line {
  /// Positions among the block's boxes.
  int from = kStream;
  int to = kStream;
  std::optional<int64_t> width;
  /// "576 ≠ 192", if two widths that must agree do not.
  std::string fault;
};

struct Block {
  /// Then it has one box. Otherwise its result is added to the stream.
  bool isOnStream = false;
  /// Each follows those that feed it.
  std::vector<Box> boxes;
  std::vector<Line> lines;
};

struct Section {
  std::vector<Block> blocks;
  /// The modules whose wiring is not known.
  std::vector<Box> unconnected;

  bool isEmpty() const { return blocks.empty() && unconnected.empty(); }
  std::vector<const Box*> boxes() const;
  /// Whether a box is misshapen or missing.
  bool hasFault() const;
};

/// Layers with the same modules, shapes and window.
struct LayerKind : Section {
  std::vector<int> layers;
  /// "attention and feed-forward". Empty if no block is known.
  std::string title;
  /// How it differs from the commonest kind of that title, as in "with Position bias". It may be empty.
  std::string distinction;
  std::optional<int64_t> width;
};

struct Stack {
  std::string title;
  /// What precedes the layers' numbers.
  std::string prefix;
  Section inputs;
  /// In the order of their first layers.
  std::vector<LayerKind> kinds;
  Section outputs;

  int64_t layerCount() const;
};

/// Each of the checkpoint's tensors is in exactly one box.
struct Diagram {
  CheckpointPtr checkpoint;
  std::vector<Stack> stacks;
  PerTensor<Part> parts;
  /// Otherwise some of the wiring is inferred from the usual names.
  bool isAllByFamily = false;
  /// Each is a caption and a value, such as "heads" and "9".
  std::vector<std::pair<std::string, std::string>> figures;

  std::vector<const Section*> sections() const;
  std::vector<const Box*> boxes() const;
};

/// It has no stacks if the file holds no model with layers, or more kinds of modules than could be read.
Diagram diagramOf(const Examination& examined, const Work& work = {});

/// "feed-forward"
std::string_view nameOf(Part part);

}  // namespace loupe::diagram
