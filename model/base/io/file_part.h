#pragma once

#include "model/base/io/repository.h"

namespace loupe {

/// A range of a file, for a parser that expects a file of its own. The range lies within the file.
SourceFilePtr partOfFile(SourceFilePtr file, ByteRange range);

}  // namespace loupe
