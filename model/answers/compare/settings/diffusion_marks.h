#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

namespace loupe {

/// Whether it is an empty tensor such as `v_pred`, by which a checkpoint states a setting of its scheduler.
bool isSchedulerMark(std::string_view name);

/// Sets the marks of a diffusion checkpoint against those of another, or against a pipeline's scheduler.
void compareSchedulerMarks(const ModelPair& models, SideFileDifferences& found);

}  // namespace loupe
