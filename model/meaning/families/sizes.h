#pragma once

#include <set>

#include "model/base/json/json_tree.h"
#include "model/base/tensor/checkpoint.h"
#include "model/meaning/families/expression.h"
#include "model/meaning/families/setting_value.h"

namespace loupe {

/// A line of a family file that says where a config, and where a GGUF, states something.
struct Definition {
  enum class Kind : uint8_t {
    Size,     ///< a whole number above 0, compared where both sides give it
    Setting,  ///< changes the output but no shape, so a conversion must keep it
    Remark,   ///< is compared, but converters are known to change it
    Value,    ///< is only used by other lines
  };

  Kind kind = Kind::Value;
  std::string name;
  /// Expressions. "-" means that it is not known, and "=" that a later definition says.
  std::string inConfig;
  std::string inGguf;
  std::string meaning;
};

/// In a formula, these start the name of a layer's GGUF module for its rows, that of a layer's tensor in the
/// source for its one value, and a key of the source's image processor.
inline constexpr std::string_view kRowsOf = "rows.";
inline constexpr std::string_view kValueOf = "value.";
inline constexpr std::string_view kInProcessor = "processor.";

/// The definitions of a family, applied to a model's config, to its GGUF keys or to both. It keeps pointers
/// to those.
struct Sizes {
  const JsonTree* config = nullptr;
  const Checkpoint* gguf = nullptr;
  /// Of several with one name, the first counts.
  std::vector<Definition> definitions;
  UnreadKeys unreadKeys = UnreadKeys::Count;
  /// Gives the names that start in those three ways. Only a comparison has what that takes.
  std::function<std::optional<Quantity>(std::string_view name, int layer)> lookBeyondKeys = nullptr;

  /// The definition of that name, with each "=" replaced by what it stands for.
  std::optional<Definition> definitionOf(std::string_view name) const;
  /// A lookup for checking an expression: it knows no value, and throws an Error for a name that is not
  /// defined.
  std::optional<Quantity> requireDefinition(std::string_view name) const;
  /// By the GGUF's keys if they give it, and otherwise by the config. A list has an item for each layer.
  std::optional<Quantity> find(std::string_view name, int layer = 0) const;
  std::optional<Quantity> evaluate(std::string_view expression, int layer = 0) const;
  /// In full, every key that its formula asks for: of the GGUF if there is one, and otherwise of the config.
  std::set<std::string> keysBehind(std::string_view name) const;
};

/// Whether it is the GGUF of a vision or audio part.
bool isProjector(const Checkpoint& checkpoint);

}  // namespace loupe
