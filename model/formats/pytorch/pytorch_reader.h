#pragma once

#include "model/formats/format.h"

namespace loupe {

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
