#pragma once

#include "model/io/repository.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

/// Reads the headers of one file into a checkpoint whose only file is already listed. Damage to a tensor
/// becomes its fault; an Error means that nothing could be listed.
using FormatReader = void (*)(const SourceFilePtr& file, Checkpoint& checkpoint);

struct Format {
  FileFormat id;
  bool (*matches)(Bytes file);
  FormatReader read;
};

/// Decides by content alone. Null if the file is in no format that is read.
const Format* detectFormat(Bytes file);

/// Says what a file that is no checkpoint is instead, and what to do about it.
std::string explainForeignFile(Bytes file);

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

/// pickle.dump, of NumPy arrays for example.
bool isBarePickle(Bytes file);
void readBarePickle(const SourceFilePtr& file, Checkpoint& checkpoint);

}  // namespace loupe
