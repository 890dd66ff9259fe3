#pragma once

#include <span>

#include "model/work/work.h"

namespace loupe {

/// Runs `compute(item, work)` for items of the given sizes, in values, and `deliver(item)` for each, in order
/// and on the calling thread. A large item gets all threads; small ones get one each, since sharing them out
/// would cost more.
void runInBatches(std::span<const int64_t> sizes, const Work& work,
                  const std::function<void(size_t, const Work&)>& compute,
                  const std::function<void(size_t)>& deliver);

}  // namespace loupe
