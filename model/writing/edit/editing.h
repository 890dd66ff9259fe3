#pragma once

#include "model/writing/edit/edited_model.h"

namespace loupe {

/// A model while edits are being made to it.
class Editing {
public:
  explicit Editing(EditedModel& result) : result(result), checkpoint(*result.original->stored()) {}

  EditedModel& result;
  Checkpoint checkpoint;
  SideTexts sideTexts;
  size_t editNumber = 0;

  /// Takes note that something has changed.
  EditedNames& changed() { return checkpoint.edited ? *checkpoint.edited : checkpoint.edited.emplace(); }
  void report(std::string subject, std::string message) {
    result.effects.push_back({editNumber, std::move(subject), std::move(message)});
  }
  /// The side files as they are now.
  SideFiles sideFiles() const { return {result.original->repository(), result.original->paths(), sideTexts}; }
  /// An Error names the file.
  SourceFilePtr openInput(const std::string& path);
};

enum class ValueGiven : uint8_t { AsText, AsPathOfFile };

/// "KEY=VALUE" or "KEY:TYPE=VALUE", where the key may end in "[INDEX]".
void setKey(Editing& editing, const std::string& assignment, ValueGiven given);
void putKey(Editing& editing, MetadataEntry entry);
void removeKeys(Editing& editing, const std::function<bool(const std::string&)>& goes);
void deleteKeys(Editing& editing, const std::string& glob);
void setTokenType(Editing& editing, const std::string& assignment);
void takeTokenizer(Editing& editing, const std::string& path, const Work& work);

/// Whether the key is named as by `sideKey`, or is the template's file.
bool isSideKey(const Editing& editing, std::string_view key);
void setSideKey(Editing& editing, const std::string& key, const std::string& text, bool isString);
void deleteSideKeys(Editing& editing, const std::string& glob);

void renameTensors(Editing& editing, const std::string& assignment);
void dropTensors(Editing& editing, const std::string& glob);
void keepOnlyTensors(Editing& editing, std::span<const std::string> globs);
/// Gives the tensor the values of `values`, as a dtype. It then has no place in a file.
void giveValues(Editing& editing, TensorInfo& tensor, const TensorInfo& values, DType dtype,
                std::string description);
void replaceValues(Editing& editing, const std::string& assignment);
void resetPositions(Editing& editing, const std::string& name);
void castTensors(Editing& editing, const std::string& dtypeName);
void unpackTensors(Editing& editing);

/// Splits at the '=' that follows one of the names, or else at the first. `form` is for the Error if there is
/// none.
std::pair<std::string, std::string> splitAssignment(const std::string& text, std::string_view form,
                                                    const auto& named, auto nameOf) {
  size_t at = text.find('=');
  if (at == std::string::npos) throw Error("it must have the form {}", form);
  for (const auto& each : named)
    if (const std::string& name = std::invoke(nameOf, each); name.size() > at && text.starts_with(name + '='))
      at = name.size();
  return {text.substr(0, at), text.substr(at + 1)};
}

}  // namespace loupe
