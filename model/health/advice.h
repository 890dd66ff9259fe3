#pragma once

#include "model/tensor/finding.h"

namespace loupe {

/// What to do about a kind of finding. Empty if its message says all, or nothing needs doing.
std::string_view adviceFor(FindingCode code);

}  // namespace loupe
