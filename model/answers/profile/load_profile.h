#pragma once

#include <span>
#include <vector>

#include "model/base/io/file.h"
#include "model/base/tensor/checkpoint.h"
#include "model/base/work/work.h"

namespace loupe {

/// Each has a destination array of its own, so memory bounds their number.
inline constexpr int kMostLoadThreads = 64;
inline constexpr int kMostUnaskedLoadThreads = 8;

struct LoadOptions {
  /// For the headers and the tensors alike.
  Io io = Io::Mapped;
  /// Ask the system to drop the files' cached pages first.
  bool cold = false;
  /// Decode to floats, rather than keep the stored dtype.
  bool convert = true;
};

struct TensorLoad {
  TensorId tensor{};
  int64_t bytes = 0;
  int thread = 0;
  double startMilliseconds = 0;  ///< from the start of opening the checkpoint
  PhaseTimes phases;
};

struct LoadProfile {
  LoadOptions options;
  int threads = 1;  ///< no more than there are tensors
  /// Only some of the checkpoint's tensors were asked for.
  bool isOfAPart = false;
  /// The share of the tensors' bytes that was in the page cache at the start, if the system tells.
  std::optional<double> cachedShare;

  double wallMilliseconds = 0;
  int64_t bytes = 0;  ///< shared ones count once
  PhaseTimes opening;
  PhaseTimes phases;  ///< of opening and of every tensor, summed over threads
  /// The part of that sum that went into reading the clock.
  double measuringMilliseconds = 0;
  std::vector<TensorLoad> tensors;
  std::vector<Finding> findings;  ///< for data that turned out to be damaged
};

/// Opens the checkpoint again and loads the tensors, one a thread, timing each phase. Those that cannot be
/// decoded are left out.
LoadProfile profileLoad(const Checkpoint& checkpoint, std::span<const TensorId> tensors,
                        const LoadOptions& options, const Work& work);

}  // namespace loupe
