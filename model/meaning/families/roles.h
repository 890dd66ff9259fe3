#pragma once

#include "model/meaning/families/family.h"
#include "model/meaning/names/layer_grid.h"
#include "model/meaning/names/role.h"

namespace loupe {

/// What each tensor of a checkpoint is. The conventions for names say so, unless the family's rules know
/// better.
class Roles {
public:
  /// The checkpoint must outlive this.
  Roles(const Checkpoint& checkpoint, const Family& family);

  /// Any id of the checkpoint will do, also that of an extra.
  Role operator[](TensorId id) const;
  /// Quicker, for a search among all tensors.
  ModuleKind kindOf(TensorId id) const { return known_[id].kind; }
  /// Its cells hold the positions of the checkpoint's tensors.
  const LayerGrid& grid() const { return grid_; }

private:
  /// What a role has beyond its name. It is small, since a model may have a hundred thousand tensors.
  struct Known {
    ModuleKind kind = ModuleKind::Other;
    bool isStoredLessOne = false;
    uint8_t depth = 0;
  };

  static Known knownOf(std::string_view name, const Family& family);

  const Checkpoint& checkpoint_;
  LayerGrid grid_;
  PerTensor<Known> known_;
};

}  // namespace loupe
