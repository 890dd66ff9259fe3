#pragma once

#include "model/meaning/open/model.h"

namespace loupe {

/// transformers 5 builds a GPT2Tokenizer anew, and so saves it without the step that splits digits. This says
/// whether one side was saved so, and gives the other's ids once that step is put back.
bool differOnlyByDroppedDigits(const Model& source, const Model& converted);

}  // namespace loupe
