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

}  // namespace loupe
