#include "model/base/tensor/scalar.h"

#include <array>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

template <class Spell>
std::string spelled(const Scalar& value, Spell spellReal) {
  return std::visit(Overloaded{[](std::integral auto number) { return std::to_string(number); },
                               [&](std::floating_point auto number) { return spellReal(number); },
                               [&](Complex z) {
                                 return fmt::format("{}{}{}j", spellReal(z.real),
                                                    std::signbit(z.imaginary) ? "-" : "+",
                                                    spellReal(std::abs(z.imaginary)));
                               }},
                    value);
}

}  // namespace

double toDouble(const Scalar& value) {
  return std::visit(Overloaded{[](auto number) { return static_cast<double>(number); },
                               [](Complex z) { return std::hypot(z.real, z.imaginary); }},
                    value);
}

std::pair<Wide, Wide> partsOf(const Scalar& value) {
  using Parts = std::pair<Wide, Wide>;
  return std::visit(Overloaded{[](auto number) { return Parts(number, 0); },
                               [](Complex z) { return Parts(z.real, z.imaginary); }},
                    value);
}

std::string exactText(const Scalar& value) {
  return spelled(value, [](auto number) -> std::string {
    if (std::isnan(number)) return "nan";
    std::array<char, 32> buffer{};
    char* const start = buffer.data();
    char* const end = start + buffer.size();
    // 1e+05 is shorter than 100000, but harder to read. Above this range a float would gain stray digits.
    const double size = std::abs(static_cast<double>(number));
    if (size >= 1 && size <= 1e9)
      return {start, std::to_chars(start, end, number, std::chars_format::fixed).ptr};
    return {start, std::to_chars(start, end, number).ptr};
  });
}

std::string roundedText(const Scalar& value, int digits) {
  return spelled(value, [digits](double number) { return rounded(number, digits); });
}

}  // namespace loupe
