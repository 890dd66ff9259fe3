#pragma once

#include "model/answers/compare/relate/update_kind.h"

namespace loupe {

/// The fourth stage, for a comparison that is measured and judged. If B is another model than A, it sets the
/// `relation` and each pair's `alteration`, and the pairs then follow the true layers. Otherwise it reads
/// nothing. With `EveryTensor`, each changed matrix gets its rank, and the tokens that moved most are listed.
void relate(Comparison& comparison, Coverage coverage, const Work& work);

}  // namespace loupe
