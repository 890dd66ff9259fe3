#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/base/io/repository.h"

/// The names under which Hugging Face's libraries look for weights in a folder, and which file they take.
namespace loupe {

enum class Loader : uint8_t { Transformers, Diffusers, Peft };

struct WeightsName {
  enum class Form : uint8_t { Whole, Index, Shard };

  Loader loader = Loader::Transformers;
  Form form = Form::Whole;
  bool isPickle = false;
  /// Such as "fp16". It is empty for the plain files.
  std::string variant;

  /// Nothing for a name that no loader looks for.
  static std::optional<WeightsName> of(const Path& file);

  /// Of several files of one variant, the loader takes the one with the lowest.
  int rank() const;
  /// Whether one call of the loader chooses between the two.
  bool competesWith(const WeightsName& other) const {
    return loader == other.loader && variant == other.variant;
  }
};

/// That of a model's weights. Nothing for an adapter's, or for any other name.
std::optional<std::string> variantOf(const Path& file);
/// For each variant among these files, the one that its loader takes.
std::map<std::string, Path> weightsByVariant(const std::vector<Path>& files);

}  // namespace loupe
