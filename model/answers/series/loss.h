#pragma once

#include "model/answers/series/series.h"

namespace loupe {

/// The latest trainer_state.json, which has the whole history. Its path is empty if there is none.
StampedFile lossFileOf(const Series& series);

/// Sets the series' loss from that file.
void readLoss(Series& series);

}  // namespace loupe
