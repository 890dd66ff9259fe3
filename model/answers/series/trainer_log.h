#pragma once

#include "model/answers/series/series.h"

namespace loupe {

/// The latest trainer_state.json, which has the whole history. Its path is empty if there is none.
StampedFile logFileOf(const Series& series);

/// Sets the series' log from that file.
void readLog(Series& series);

}  // namespace loupe
