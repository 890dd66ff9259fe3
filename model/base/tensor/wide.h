#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <cstdint>
#include <utility>

namespace loupe {

/// A number of about 100 bits that neither overflows nor underflows, so it holds any 64-bit integer and any
/// square of a double. It is the sum of two doubles, times a power of two, and so is the same on every
/// platform.
class Wide {
public:
  Wide() = default;
  Wide(double value) : Wide(value, 0, 0) {}
  template <std::integral Whole>
  Wide(Whole whole)
      : Wide(static_cast<double>(whole - whole % kHalf<Whole>), static_cast<double>(whole % kHalf<Whole>),
             0) {}

  explicit operator double() const { return exponent_ == 0 ? high_ : std::ldexp(high_, exponent_); }
  bool isFinite() const { return std::isfinite(high_); }

  /// The result must fit.
  template <std::integral Whole>
  Whole floor() const {
    const double upper = std::floor(static_cast<double>(*this) / 0x1p32);
    const auto lower = static_cast<int64_t>(std::floor(static_cast<double>(*this - upper * 0x1p32)));
    return static_cast<Whole>((static_cast<uint64_t>(static_cast<int64_t>(upper)) << 32) + lower);
  }

  Wide operator-() const { return {-high_, -low_, exponent_}; }
  friend Wide operator+(Wide a, Wide b) {
    if (a.exponent_ != b.exponent_) align(a, b);
    const double sum = a.high_ + b.high_;
    const double fromB = sum - a.high_;
    return {sum, (a.high_ - (sum - fromB)) + (b.high_ - fromB) + (a.low_ + b.low_), a.exponent_};
  }
  friend Wide operator-(const Wide& a, const Wide& b) { return a + -b; }
  friend Wide operator*(const Wide& a, const Wide& b) {
    const double product = a.high_ * b.high_;
    return {product, lostInProduct(a.high_, b.high_) + (a.high_ * b.low_ + a.low_ * b.high_),
            a.exponent_ + b.exponent_};
  }
  friend Wide operator/(const Wide& a, const Wide& b) {
    const double rough = a.high_ / b.high_;
    const double remainder = (a.high_ - rough * b.high_) - lostInProduct(rough, b.high_);
    return {rough, (remainder + a.low_ - rough * b.low_) / b.high_, a.exponent_ - b.exponent_};
  }
  Wide& operator+=(const Wide& other) { return *this = *this + other; }
  friend Wide abs(const Wide& a) { return a.high_ < 0 ? -a : a; }
  friend Wide sqrt(const Wide& a) {
    const Wide rough(std::sqrt(a.high_), 0, a.exponent_ / 2);
    return rough.high_ == 0 || !rough.isFinite() ? rough : (rough + a / rough) * 0.5;
  }

  friend std::partial_ordering operator<=>(Wide a, Wide b) {
    if (a.exponent_ != b.exponent_) align(a, b);
    return std::pair(a.high_, a.low_) <=> std::pair(b.high_, b.low_);
  }
  friend bool operator==(const Wide& a, const Wide& b) { return std::is_eq(a <=> b); }

private:
  template <class Whole>
  static constexpr auto kHalf = std::common_type_t<Whole, int64_t>{1} << 32;

  Wide(double high, double low, int exponent)
      : high_(high + low), low_(low - (high_ - high)), exponent_(exponent) {
    const double size = std::abs(high_);
    const bool isInRange = size < 0x1p300 && (size > 0x1p-300 || (size == 0 && exponent == 0));
    if (!isInRange) normalise(high);
  }

  /// What rounding takes from a * b, exactly, by Dekker's method. std::fma would give it, but MinGW's rounds.
  static double lostInProduct(double a, double b) {
    const auto halvesOf = [](double whole) {
      const double spread = whole * (0x1p27 + 1);
      const double upper = spread - (spread - whole);
      return std::pair(upper, whole - upper);
    };
    const auto [upperA, lowerA] = halvesOf(a);
    const auto [upperB, lowerB] = halvesOf(b);
    return (upperA * upperB - a * b) + upperA * lowerB + lowerA * upperB + lowerA * lowerB;
  }

  void normalise(double high);
  static void align(Wide& a, Wide& b);

  double high_ = 0;  ///< far enough within a double's range that a product is within it too
  double low_ = 0;
  int exponent_ = 0;  ///< even, for the sake of roots
};

}  // namespace loupe
