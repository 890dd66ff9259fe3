#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "model/base/tensor/wide.h"

namespace loupe {

struct Complex {
  double real = 0;
  double imaginary = 0;

  bool operator==(const Complex&) const = default;
};

/// One value of a tensor, exactly. A float stays a float so that it prints with no spurious digits.
using Scalar = std::variant<float, double, int64_t, uint64_t, Complex>;

/// A complex value gives its magnitude.
double toDouble(const Scalar& value);
/// The real and imaginary parts, exactly.
std::pair<Wide, Wide> partsOf(const Scalar& value);
/// The shortest text that reads back as the same value.
std::string exactText(const Scalar& value);
/// Floats get `digits` significant digits; integers stay whole.
std::string roundedText(const Scalar& value, int digits);

/// Builds a visitor from lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace loupe
