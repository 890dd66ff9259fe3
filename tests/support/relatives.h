#pragma once

#include "tests/support/conversions.h"

/// A Llama that is wide enough for a low rank to show, and the ways in which people make others of it.
namespace loupe::test {

/// The weights by transformers' names.
struct Llama {
  static constexpr int64_t kHidden = 64;
  static constexpr int64_t kTokens = 200;
  static constexpr int kLayers = 6;

  Arrays weights;

  static Llama random(Random& random);
  /// `change` gets each weight in whose name one of the words occurs.
  Llama with(std::string_view words, const std::function<Array(const Array&)>& change) const;
  /// Each by that share of its size, with a change of full rank.
  Llama trained(Random& random, double share, std::string_view words = "weight") const;
  Llama updated(Random& random, int64_t rank, double share,
                std::string_view words = "q_proj v_proj up_proj") const;
  /// That share of one direction goes from what each layer writes.
  Llama abliterated(Random& random, float share = 1) const;
  Llama withLayers(const std::vector<int>& origins) const;
  Llama withTokensAdded(Random& random, int64_t count) const;
  /// With a buffer of whole numbers, whose squares far outweigh those of the weights.
  Llama withPositionIds() const;
  /// This one times `share`, and the other times the rest, in the weights that the words name.
  Llama mixedWith(const Llama& other, float share, std::string_view words = "weight") const;
  /// Still stored in F32.
  Llama roundedToBrainFloats() const;

  /// One module of each layer, under a name in which {} stands for the layer's number.
  Arrays moduleAs(std::string_view module, std::string_view name) const;

  /// Each returns the path. A GGUF is in F32, Q8_0 or Q4_0.
  std::string writeFolder() const;
  std::string writeGguf(DType type) const;
};

/// A folder with just these weights and this config.json. Returns its path.
std::string writeModel(const Arrays& weights, const std::string& config = "{}");

/// a + factor x b
Array sumOf(const Array& a, const Array& b, float factor = 1);
Array productOf(const Array& left, const Array& right);
double normOf(const Array& array);

}  // namespace loupe::test
