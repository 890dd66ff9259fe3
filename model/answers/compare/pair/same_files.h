#pragma once

#include "model/answers/compare/results/comparison.h"
#include "model/base/work/work.h"

/// Where the Hub gives a file's hash, its equality with another needs no download.
namespace loupe {

/// Hashes each file of one side that has the size of such a file of the other. If the two are equal, the
/// remote one is read from here from then on.
void shareEqualFiles(const ModelPair& models, const Work& work);

}  // namespace loupe
