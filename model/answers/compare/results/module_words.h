#pragma once

#include "model/meaning/names/role.h"

/// What people call a tensor's module.
namespace loupe {

struct ModuleWords {
  /// "Q", "the experts' up", "the embedding", or else the module's own name. Several tensors may share it.
  std::string text;
  /// Other, unless it is a matrix of a known kind.
  ModuleKind kind = ModuleKind::Other;
  bool isOfCrossAttention = false;
};

ModuleWords wordsForModuleOf(std::string_view tensorName);

}  // namespace loupe
