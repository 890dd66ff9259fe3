#pragma once

#include "model/answers/health/examination.h"

namespace loupe {

/// A caption, and what the model says to it.
using SummaryLine = std::pair<std::string, std::string>;

/// Its context length, quantisation, special tokens and template, as far as it states them.
std::vector<SummaryLine> summaryOf(const Examination& examined);

/// Of a diffusion model or its adapter: why it is taken for what it is, and how it is stored.
std::vector<SummaryLine> lineageSummaryOf(const Examination& examined);

}  // namespace loupe
