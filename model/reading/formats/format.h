#pragma once

#include "model/base/io/file_watch.h"
#include "model/base/tensor/checkpoint.h"
#include "model/base/work/work.h"

namespace loupe {

/// For the formats whose header names further files.
struct FurtherFiles {
  const Repository& repository;
  const Work& work;
  FileWatch* watch = nullptr;

  /// Watches the file, even if it is absent. An Error is worded to follow its name: "is missing".
  std::shared_ptr<SourceFile> open(const Path& path) const;
};

/// Reads the headers of one file into a checkpoint whose only file is already listed. Damage to a tensor
/// becomes its fault; an Error means that nothing could be listed.
using FormatReader = void (*)(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further);

struct Format {
  FileFormat id;
  bool (*matches)(Bytes file);
  FormatReader read;
};

/// Decides by content alone. Null if the file is in no format that is read.
const Format* detectFormat(Bytes file);

/// The headers of one file in any format, without `finishCheckpoint`.
Checkpoint readHeaders(const std::shared_ptr<SourceFile>& file, const FurtherFiles& further);

/// Says what a file that is no checkpoint is instead, and what to do about it.
std::string explainForeignFile(Bytes file);
bool isWebPage(Bytes file);

bool isGguf(Bytes file);
void readGguf(const SourceFilePtr& file, Checkpoint& checkpoint);

bool isSafetensors(Bytes file);
void readSafetensors(const SourceFilePtr& file, Checkpoint& checkpoint);

/// torch.save since PyTorch 1.6, and TorchScript.
bool isZip(Bytes file);
void readTorchZip(const SourceFilePtr& file, Checkpoint& checkpoint);

/// torch.save before 1.6: pickles in a row, then the storages.
bool isTorchStream(Bytes file);
void readTorchStream(const SourceFilePtr& file, Checkpoint& checkpoint);

bool isNpy(Bytes file);
void readNpy(const SourceFilePtr& file, Checkpoint& checkpoint);

bool isNpz(Bytes file);
void readNpz(const SourceFilePtr& file, Checkpoint& checkpoint);

bool isOnnx(Bytes file);
void readOnnx(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further);

/// The .metadata of torch.distributed.checkpoint.
bool isDistributedIndex(Bytes file);
void readDistributed(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further);
/// The one that opens the distributed checkpoint in a folder, if there is one.
std::optional<Path> distributedIndexIn(const Repository& repository, const Path& folder);

/// pickle.dump, of NumPy arrays for example.
bool isBarePickle(Bytes file);
void readBarePickle(const SourceFilePtr& file, Checkpoint& checkpoint);

}  // namespace loupe
