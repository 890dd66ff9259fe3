#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/decode/tile_reader.h"
#include "model/work/work.h"

namespace loupe {

/// One pass over all values of a tensor, in no particular order, on all of a job's threads.
///
/// The tiles are dealt out in chunks that depend on the shape alone. A result that is merged chunk by chunk
/// is therefore the same for any number of threads.
class Scan {
public:
  Scan(const Tensor& tensor, Work work, int64_t tileValues = kTileValues)
      : tensor_(tensor.unordered()),
        tiling_(wholeRegion(tensor_->shape()), tileValues, tensor_->layout().strides),
        tilesPerChunk_(
            std::max({kChunkValues / tileValues, divideRoundingUp(tiling_.size(), kMostChunks), int64_t{1}})),
        work_(std::move(work)) {}

  int64_t chunks() const { return divideRoundingUp(tiling_.size(), tilesPerChunk_); }
  int workers() const { return static_cast<int>(std::min<int64_t>(work_.threads, chunks())); }

  struct Step {
    int worker;
    int64_t chunk;
    const Region& tile;
  };

  /// Calls `visit(step, tileReader)` for each tile.
  template <class Real, class Visit>
  void run(const Visit& visit) const {
    std::vector<std::optional<TileReader<Real>>> readers(workers());
    parallelFor(chunks(), work_, [&](int worker, int64_t chunk) {
      auto& slot = readers[worker];
      TileReader<Real>& reader = slot ? *slot : slot.emplace(*tensor_, work_.stop);
      const int64_t end = std::min((chunk + 1) * tilesPerChunk_, tiling_.size());
      for (int64_t number = chunk * tilesPerChunk_; number < end; ++number) {
        work_.throwIfStopped();
        visit(Step{worker, chunk, tiling_.tile(number)}, reader);
      }
    });
    tensor_->verifyUnchanged();
  }

  /// Runs with floats if they hold the values exactly, else with doubles.
  template <class Visit>
  void runExactly(const Visit& visit) const {
    tensor_->layout().fitsFloat ? run<float>(visit) : run<double>(visit);
  }

private:
  static constexpr int64_t kTileValues = 1 << 13;
  static constexpr int64_t kChunkValues = 1 << 22;
  static constexpr int64_t kMostChunks = 4096;

  TensorPtr tensor_;
  Tiling tiling_;
  int64_t tilesPerChunk_;
  Work work_;
};

}  // namespace loupe
