#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "model/answers/analysis/stored_values.h"

namespace loupe {

/// The bins of a histogram, with one more slot at either end, and one for values that are not settled yet.
namespace slots {
inline constexpr int kUnsure = 0;
inline constexpr int kBelow = 1;
inline constexpr int kFirstBin = 2;
constexpr int countFor(int bins) {
  return kFirstBin + bins + 1;
}
}  // namespace slots

/// Finds a value's slot with one multiplication: value x `scale` + `offset` lies between two powers of two,
/// so its mantissa is a fixed-point number whose whole part is the slot. Rounding could put a value that is
/// near an edge on the wrong side, so such values are unsure.
template <class Real>
struct BinRuler {
  using Bits = std::conditional_t<sizeof(Real) == 4, int32_t, int64_t>;

  /// `exactSlotOfZero` is given since zero is common, and often lies on an edge.
  BinRuler(double low, double high, int bins, int exactSlotOfZero);

  Real scale = 0;
  Real offset = 0;
  Real origin = 0;  ///< the lower power of two
  int fractionBits = 0;
  /// A fraction with none of these bits is too near an edge to tell.
  Bits sureBits = 0;
  /// The share of evenly spread values that are unsure.
  double doubt = 1;
  int above = 0;  ///< the last slot
  int slotOfZero = 0;
};

/// Few enough that their slots stay in the first-level cache.
inline constexpr size_t kSlotBatch = 1024;

/// Counts at most a batch of values by their slots, and writes a copy of each unsure one. Returns how many
/// those are. A NaN gets no bin.
size_t countSlots(std::span<const Unaligned<float>> values, const BinRuler<float>& ruler, int64_t* counts,
                  float* unsure);
size_t countSlots(std::span<const Unaligned<double>> values, const BinRuler<double>& ruler, int64_t* counts,
                  double* unsure);

/// The same with a counter for each two slots: the first x the number of slots + the second. A processor does
/// one increment a cycle at best, and that is most of a scan's time.
size_t countSlotPairs(std::span<const Unaligned<float>, kSlotBatch> values, const BinRuler<float>& ruler,
                      uint32_t* pairs, float* unsure);

}  // namespace loupe
