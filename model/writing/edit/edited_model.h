#pragma once

#include "model/base/tensor/edit.h"
#include "model/meaning/open/model.h"

namespace loupe {

/// One thing that an edit did.
struct Effect {
  size_t edit = 0;      ///< its position among the edits
  std::string subject;  ///< a key or a tensor; empty for the whole model
  std::string message;  ///< printable: "5 becomes 2"

  std::string text() const;
};

/// The text of each, but of no more than `most` for one edit.
std::vector<std::string> abridged(std::span<const Effect> effects, size_t most);

/// A model with edits made to it, of which nothing has been written.
struct EditedModel {
  ModelPtr original;
  /// The original, if the edits change nothing.
  ModelPtr model;
  Edits edits;
  std::vector<Effect> effects;
  /// These put back the values that were set, and nothing else.
  Edits undoing;
  /// The further files that the edits read.
  std::vector<std::shared_ptr<const SourceFile>> inputs;
  /// Whether packed weights have been replaced by their values.
  bool isUnpacked = false;
  /// That of the last cast that changed anything.
  std::optional<DType> castType;
  /// Whether a cast of a GGUF spares the tensors whose dtype llama.cpp may depend on.
  bool servesLlamaCpp = true;
};

/// Its message starts with the edit's flag and value.
class EditRefused : public Error {
public:
  EditRefused(const Edit& edit, const std::string& cause);
  std::string cause;
};

/// In their order, except that unpacking comes first, and that all the globs to keep count together. It reads
/// no tensor's values.
EditedModel applyEdits(ModelPtr original, Edits edits = {}, const Work& work = {});
/// The same edits, for a copy of a GGUF that llama.cpp will not load.
EditedModel withoutNeedsOfLlamaCpp(EditedModel edited);

}  // namespace loupe
