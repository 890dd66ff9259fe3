#pragma once

#include <unordered_map>

#include "model/answers/health/adapter_fit.h"
#include "model/answers/health/loaded_names.h"

namespace loupe {

/// Finds an adapter's targets among the weights of a base, or of one part of it. It goes through GGUF's names
/// if just one side has those, and through diffusers' names between the two layouts of a diffusion model.
class BaseWeights {
public:
  /// The part may be null. It and both models must outlive this.
  BaseWeights(const Model& adapter, const Model& base, const Part* part);

  AdapterFit::Match match(const Adapter::Target& target) const;
  /// Whether the base has such a module in any layer.
  bool hasRoleOf(const Adapter::Target& target) const;

private:
  struct Weight {
    WeightPiece piece;
    bool isOneOfStack = false;
    bool isAssembled = false;
  };

  void add(const TensorInfo& tensor);
  void addLoadedNames(const TensorInfo& tensor, const LoadedNames& names);
  /// Null if there is none.
  const Weight* storedWeightOf(const Adapter::Target& target, const std::string& key) const;
  AdapterFit::Match matchWith(const Adapter::Target& target, const Weight& weight) const;
  /// Without the prefix of its part.
  std::string moduleOf(const Adapter::Target& target) const;
  AdapterFit::Match matchByName(const Adapter::Target& target) const;
  AdapterFit::Match matchAcrossLayouts(const Adapter::Target& target) const;

  const Part* part_;
  Family adapterNames_;
  Family baseNames_;
  std::unordered_map<std::string, Weight> weights_;
  std::unordered_map<std::string, WeightPiece> inDiffusersNames_;
  /// By the names that transformers gives them as it loads.
  std::unordered_map<std::string, Weight> inMemory_;
  std::set<std::string> roles_;
  /// The keys of the weights that several layers run, by their names within a layer.
  std::map<std::string, std::string> sharedByLayers_;
  /// A tied output has no weight of its own.
  std::string embeddingKey_;
};

}  // namespace loupe
