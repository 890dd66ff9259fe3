#pragma once

#include "model/meaning/families/rules.h"
#include "model/meaning/families/signature.h"

namespace loupe {

/// What one axis of a weight is, where that takes more than a size's name to say.
struct AxisDefinition {
  std::string name;
  std::string size;     ///< an expression
  std::string groups;   ///< an expression for the heads, or other equal parts, along it
  std::string meaning;  ///< "{heads:head} × {head_size}"
};

/// What a map file says, with the files that it uses, for one model or one conversion.
struct Family {
  /// As GGUF names it. Empty if no file knows the model.
  std::string architecture;
  /// The architectures and model types in those of its lines that apply.
  std::vector<std::string> claimedNames;
  /// The rules that apply.
  std::string text;
  Rules rules;
  Sizes sizes;
  std::vector<AxisDefinition> axes;
  /// The axes of each module's weight.
  std::map<std::string, std::vector<std::string>, std::less<>> shapes;
  /// Modules that each layer has, and that the model has once. Each may be a choice, as in "attn_q|attn_qkv".
  std::vector<std::string> layerNeeds;
  std::vector<std::string> modelNeeds;
  /// Tensors that a converter must compute from the config.
  std::vector<std::string> generated;
  Signature signature;
  /// Set if the user's file for this family cannot be used.
  std::optional<Finding> fault;

  bool isKnown() const { return !architecture.empty(); }
  /// Whether a rule that applies has that size among its arguments.
  bool rulesUse(std::string_view size) const;
  std::optional<Renaming> firstRenaming(std::string_view name) const {
    return rules.firstRenaming(name, sizes);
  }
};

/// By the GGUF's architecture if there is a GGUF, and otherwise by the config's `model_type`. Either may be
/// null, and both must outlive the family.
Family familyOf(const Checkpoint* gguf, const JsonTree* config);
/// The family itself if it is known. Otherwise its rules guess by the names that most decoders have.
Family withUsualNames(Family family);

}  // namespace loupe
