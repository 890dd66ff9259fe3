#include <fast_float/fast_float.h>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

template <class Real>
std::from_chars_result realFromChars(const char* begin, const char* end, Real& number) {
  const auto [after, error] = fast_float::from_chars(begin, end, number);
  // Before version 4, fast_float rounds what is out of range to 0 or infinity without a word.
  const std::string_view text(begin, after);
  const bool isLost = error == std::errc() && (number == 0 || std::isinf(number)) &&
                      text.find_first_of("123456789") < text.find_first_of("eE");
  return {after, isLost ? std::errc::result_out_of_range : error};
}

}  // namespace

std::from_chars_result fromChars(const char* begin, const char* end, double& number) {
  return realFromChars(begin, end, number);
}

std::from_chars_result fromChars(const char* begin, const char* end, float& number) {
  return realFromChars(begin, end, number);
}

}  // namespace loupe
