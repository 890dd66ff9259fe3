#pragma once

#include "model/answers/compare/comparison.h"
#include "model/base/work/work.h"

/// Where the Hub gives a file's hash, its equality with another needs no download.
namespace loupe {

/// Hashes each file of one side that has the size of such a file of the other. If the two are equal, the
/// remote one is read from here from then on.
void shareEqualFiles(const ModelPair& models, const Work& work);

/// Settles the pairs that lie at the same place in two remote files with one hash.
void settleByHashes(Comparison& comparison, const std::function<void(size_t pair)>& announce);

}  // namespace loupe
