#include "model/base/tensor/wide.h"

namespace loupe {

void Wide::normalise(double high) {
  if (high_ == 0 || !isFinite()) {
    high_ = high_ == 0 || std::isfinite(high) ? 0 : high;
    low_ = exponent_ = 0;
    return;
  }
  const int shift = std::ilogb(high_) / 2 * 2;
  high_ = std::ldexp(high_, -shift);
  low_ = std::ldexp(low_, -shift);
  exponent_ += shift;
}

void Wide::align(Wide& a, Wide& b) {
  // A zero would lose nothing by taking the other's exponent, but the other might by taking its.
  if (a.high_ != 0 && (b.high_ == 0 || a.exponent_ > b.exponent_)) return align(b, a);
  a.high_ = std::ldexp(a.high_, a.exponent_ - b.exponent_);
  a.low_ = std::ldexp(a.low_, a.exponent_ - b.exponent_);
  a.exponent_ = b.exponent_;
}

}  // namespace loupe
