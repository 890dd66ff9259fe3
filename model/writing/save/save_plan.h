#pragma once

#include "model/writing/edit/edited_model.h"

namespace loupe {

struct SaveOptions {
  std::string path;
  /// The most that a shard may hold. With neither this nor `joins`, tensors stay in their shards.
  std::optional<int64_t> shardBytes;
  bool joins = false;
  bool replacesOlder = false;
  bool readsDataBack = true;
  /// Whether a cast may turn finite values into infinities.
  bool allowsOverflow = false;
};

/// As `parseBytes`, but throws an Error for any other text.
int64_t parseShardSize(std::string_view text);
/// The words of the command that saves the same.
std::vector<std::string> saveCommand(const Checkpoint& source, const Edits& edits,
                                     const SaveOptions& options);

struct PlannedFile {
  std::string name;
  /// Its header, or all of it if it has no tensors.
  std::shared_ptr<const ByteSource> start;
  TensorList tensors;
  /// Each tensor is padded to this.
  int64_t alignment = 1;
  /// Of a side file: those that it is made from. It is empty for a file of the weights.
  std::vector<Path> originals;

  int64_t bytes() const;
};

/// All that a save will do. It points into its model.
struct SavePlan {
  EditedModel edited;
  SaveOptions options;
  Path folder;
  /// Whether the options' path names the folder, and not a file in it.
  bool isFolder = false;
  /// The last opens the model, and makes a set of shards whole.
  std::vector<PlannedFile> files;
  /// Whether the files are the source's, byte for byte.
  bool isExactCopy = false;
  bool isBigEndian = false;
  /// What the copy will have, besides the keys that number its shards.
  std::vector<MetadataEntry> metadata;
  /// How the copy's side files differ from those of the source.
  SideTexts sideTexts;
  /// The files of an older output that will be replaced or removed.
  std::vector<Path> older;
  /// What else the user must know, such as files that are left out. They are printable.
  std::vector<std::string> remarks;

  Path pathOf(const PlannedFile& file) const { return (folder / file.name).tidied(); }
  int64_t bytes() const;
  /// The source's files of weights, and those that the edits read.
  std::vector<Path> originalsOfWeights() const;
  /// The `older` files that the copy has one in place of, and the rest of them.
  std::vector<Path> replaced() const;
  std::vector<Path> removed() const;
};

/// Writes nothing. Throws an Error if the model cannot be saved that way.
SavePlan planSave(EditedModel edited, SaveOptions options);

}  // namespace loupe
