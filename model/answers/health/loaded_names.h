#pragma once

#include <set>

#include "model/base/json/json_tree.h"
#include "model/meaning/encoding/pattern.h"
#include "model/meaning/families/transform.h"

namespace loupe {

/// A name that a stored tensor may have in memory. Adapters and lists of modules are saved with such names.
struct LoadedName {
  std::string name;
  /// They take the piece of the stored tensor that has this name, if that is not all of it.
  Transforms piece;
  /// Whether it is of a tensor that is made from the stored one in a way that is not followed here.
  bool isAssembled = false;

  bool isRearranged() const { return isAssembled || !piece.empty(); }
};

/// How transformers renames a model's tensors as it loads them, by resources/facts/renamings.txt.
class LoadedNames {
public:
  explicit LoadedNames(const JsonTree& config);

  /// Only those that mean a change. A config does not tell which module each class governs, so there may be
  /// several, of which the loader gives just one.
  std::vector<LoadedName> of(const std::string& stored) const;

private:
  enum class Deed : uint8_t { Rename, RenameOtherwise, Tie, Split, Assemble };

  struct Renaming {
    Deed deed;
    Pattern pattern;
    std::vector<std::string_view> replacements;
  };

  /// The renamings of one class.
  using Section = std::vector<Renaming>;

  void addSectionsOf(const JsonTree& config, std::set<std::string_view>& added);
  static std::vector<LoadedName> renamedWithin(std::string_view module, const LoadedName& before,
                                               const Section& section);

  std::vector<Section> sections_;
};

}  // namespace loupe
