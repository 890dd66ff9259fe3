#pragma once

#include "model/answers/series/series.h"

namespace loupe {

/// The worst at the first step that has any. docs/training.md says what counts.
std::optional<Series::Trouble> firstTroubleIn(const Series& series);

}  // namespace loupe
