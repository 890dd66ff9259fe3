#pragma once

#include "model/base/io/new_file.h"
#include "model/writing/edit/edited_model.h"

namespace loupe {

/// The bytes of a GGUF that its edits overwrite.
struct InPlacePlan {
  EditedModel edited;
  Path path;
  std::vector<BytePatch> patches;

  /// The words of the command that puts the earlier values back.
  std::vector<std::string> undoCommand() const;
};

/// Writes nothing. Throws an Error unless the edits only set numbers and bools that the file has, in their
/// types.
InPlacePlan planInPlace(EditedModel edited);
/// The only thing that ever changes a checkpoint.
void overwrite(const InPlacePlan& plan);

}  // namespace loupe
