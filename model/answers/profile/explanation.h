#pragma once

#include <string>

#include "model/answers/profile/load_profile.h"

/// What a measured load means, in figures and words.
namespace loupe {

inline constexpr std::string_view kLoadDisclaimer =
    "These are Tensorloupe's own loads; another engine's will differ.";

struct DTypeLoad {
  DType dtype = DType::Unknown;
  int64_t tensors = 0;
  int64_t bytes = 0;
  int64_t values = 0;
  PhaseTimes phases;
};

/// The slowest first.
std::vector<DTypeLoad> loadsByDType(const Checkpoint& checkpoint, const LoadProfile& profile);
std::vector<TensorLoad> slowestTensors(const LoadProfile& profile, size_t most);

/// Phases that add up to no more than the elapsed time: where threads overlapped, those of the tensors are
/// shrunk to fit.
PhaseTimes wallPhases(const LoadProfile& profile);

/// "mmap, warm, 2 threads, to floats"
std::string settingsText(const LoadProfile& profile);
/// "Loaded 1.2 GiB in 310 ms, 3.87 GiB/s."
std::string summaryText(const LoadProfile& profile);
/// A sentence on how much was in the page cache, and on why if that is not what was asked for.
std::string cacheText(const LoadProfile& profile);
/// The sentence that names what took most of the time.
std::string bottleneckText(const Checkpoint& checkpoint, const LoadProfile& profile);

}  // namespace loupe
