#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// What the names of modules tell of the order in which they run. A module is given by the position of its
/// name.
class RunningOrder {
public:
  explicit RunningOrder(std::span<const std::string_view> names);

  /// Inputs, the layers by their numbers, and then the rest. Within a layer they go by their roles, and a
  /// module follows its parts. Where nothing is known, they go by the alphabet.
  std::vector<int> presumed() const;
  /// Such as "layer 3", "layer 3 of encoder.block" or "the modules before the layers". Empty if that is not
  /// known.
  std::string layerOf(int module) const;
  /// For two modules of a layer: whether the second is known not to feed the first.
  bool cannotRunAfter(int first, int second) const;
  /// A dropout only passes its input on, and many run twice in a pass, so their place is seldom known.
  bool isStrayDropout(int module) const;
  /// Whether an order of all modules has the layers by their numbers, and in each attention before the
  /// feed-forward part and a module after its parts.
  bool allows(std::span<const int> order) const;

private:
  enum class Stage : uint8_t { Input, Encoder, EncoderEnd, DecoderInput, Layers, Rest, Output };
  enum class Block : uint8_t { Attention, FeedForward, End, Unknown };

  struct Module {
    /// In lower case.
    std::string name;
    Stage stage = Stage::Rest;
    /// Within a stage, these are in natural order as their modules presumably run.
    std::string sortKey;
    std::string stack;
    int layer = -1;
    Block block = Block::Unknown;
    /// Its row of [steps] in resources/facts/names.txt.
    int step = 0;
    bool isStepKnown = false;
    /// Whether it looks up embeddings, so that no module feeds it.
    bool isTable = false;
  };

  static Stage stageOf(std::string_view name);
  static void placeInLayer(Module& module, std::string dotted);
  static bool contains(const Module& outer, const Module& inner);

  std::vector<Module> modules_;
  size_t stacks_ = 0;
};

/// `RunningOrder::presumed`, for those who need no more.
std::vector<int> runningOrderOf(std::span<const std::string_view> names);

}  // namespace loupe
