#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// What kohya's scripts and their like write into a header. Nothing here has been checked against the
/// weights.
struct TrainerRecord {
  /// Each line is a caption and a printable text.
  std::vector<std::pair<std::string, std::string>> lines;
  /// A picture's file, in base64. It lies within the checkpoint's metadata.
  std::string_view thumbnail;
};

TrainerRecord readTrainerRecord(const Checkpoint& checkpoint);

/// Empty if the key is absent, or holds Python's None.
std::string_view statedText(const Checkpoint& checkpoint, std::string_view key);

}  // namespace loupe
