#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

namespace loupe {

/// Sets the keys of a GGUF against the config of its source, which `family` has both of. `source` is that
/// side.
void compareConvertedSettings(const Family& family, const ModelPair& models, size_t source,
                              SideFileDifferences& found);

}  // namespace loupe
