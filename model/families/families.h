#pragma once

#include <string>

#include "model/families/rules.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

/// How a GGUF model's architecture is converted from Hugging Face's names. Empty for a model that names none.
struct Family {
  std::string rulesText;
  Rules rules;
  HeadCounts headCounts;  ///< zero where the metadata does not say
};

Family familyOf(const Checkpoint& checkpoint);
/// As the text of a map file. An unknown architecture gets llama's names with no transforms.
std::string conversionRules(std::string_view architecture);
/// GGUF's name for the architecture of a config's `model_type`. Empty unless its shapes are known.
std::string_view architectureOfModelType(std::string_view modelType);
bool hasKnownShapes(std::string_view architecture);
/// Buffers that any conversion, or just saving again, may drop or add.
std::string_view bufferRules();

/// Without the prefixes that trainers and wrapper classes add.
std::string_view unwrapped(std::string_view name);
bool isTokenEmbedding(std::string_view name);
bool isOutputHead(std::string_view name);

/// A name taken apart at its first number: "blk.3.attn_q.weight" is role "attn_q.weight" in layer 3 of stack
/// "blk".
struct Role {
  std::string stack;
  std::optional<int> layer;
  /// Any further numbers, such as an expert's, become '*'.
  std::string name;
};

Role roleOf(std::string_view tensorName);

}  // namespace loupe
