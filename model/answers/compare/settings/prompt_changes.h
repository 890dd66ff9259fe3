#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

/// What two models are given for the same input, compared by running their templates and tokenizers.
namespace loupe {

/// Each named template of either side. With `offersFix`, a change has the source's template as its fix.
void compareTemplates(const Model& source, const Model& converted, bool offersFix,
                      SideFileDifferences& found);

/// How they cut texts, and what they put around each. The two must have the same tokens. False if that could
/// not be checked.
bool compareEncoders(const Model& source, const Model& converted, SideFileDifferences& found);

}  // namespace loupe
