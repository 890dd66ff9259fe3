#pragma once

#include <iosfwd>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// Writes a slice in NumPy's format: in the stored dtype if NumPy has it, else in one that holds it exactly.
void writeNpy(const Tensor& tensor, const Slice& slice, std::ostream& out, const Work& work,
              bool transposes = false);

/// Whether a file has the header that `writeNpy` gives one, which NumPy's own writer spells otherwise.
bool isExportedNpy(std::string_view content);

}  // namespace loupe
