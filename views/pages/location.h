#pragma once

#include <optional>
#include <string>

#include "views/pages/view_name.h"

namespace loupe {

/// Where to look within the open files, in the terms of the command line.
struct Location {
  std::optional<std::string> tensor;
  std::optional<View> view;
  std::optional<std::string> key;
  /// See Plane::parse and parseIndex.
  std::optional<std::string> plane;
  std::optional<std::string> index;
  /// For an adapter: the paths of its base and of a merged model.
  std::optional<std::string> base;
  std::optional<std::string> merged;
  /// The part of their names that some tensors share.
  std::optional<std::string> group;
  /// In a comparison of just two tensors, that of B.
  std::optional<std::string> against;
  bool rawCodes = false;

  bool operator==(const Location&) const = default;
  bool needsValues() const { return plane || index || (view && *view < View::Timing); }
};

}  // namespace loupe
