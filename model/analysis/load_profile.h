#pragma once

#include <span>
#include <vector>

#include "model/tensor/checkpoint.h"
#include "model/tensor/work.h"

namespace loupe {

struct LoadOptions {
  /// Read calls instead of page faults.
  bool readCalls = false;
  /// Ask the system to drop the files' cached pages first.
  bool cold = false;
  /// Decode to floats, rather than keep the stored dtype.
  bool convert = true;

  bool operator==(const LoadOptions&) const = default;
};

struct TensorLoad {
  int tensor = 0;  ///< into Checkpoint::tensors
  int64_t bytes = 0;
  int thread = 0;
  double startMilliseconds = 0;  ///< from the start of opening the checkpoint
  PhaseTimes phases;
};

struct LoadProfile {
  double wallMilliseconds = 0;
  int64_t bytes = 0;
  PhaseTimes phases;  ///< of opening and of every tensor, summed over threads
  std::vector<TensorLoad> tensors;
  std::vector<Finding> findings;  ///< for data that turned out to be damaged

  /// "Loaded 1.2 GiB in 310 ms, 3.87 GiB/s"
  std::string summary() const;
};

/// Asks the system to forget the files' cached pages, so that the next read goes to the disk.
void dropFromPageCache(const Checkpoint& checkpoint);

/// Loads the tensors, one a thread, and times each phase. Those that cannot be decoded are left out.
LoadProfile profileLoad(const Checkpoint& checkpoint, std::span<const int> tensors,
                        const LoadOptions& options, const Work& work);

}  // namespace loupe
