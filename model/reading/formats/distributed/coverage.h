#pragma once

#include "model/reading/formats/distributed/chunk_index.h"

namespace loupe {

/// Gives the tensor a fault unless its boxes hold each of its values just once.
void checkCoverage(const ChunkIndex::Entry& entry, TensorInfo& tensor);

/// "[0:4, 8:16]"
std::string boxText(const Index& start, const Shape& shape);

}  // namespace loupe
