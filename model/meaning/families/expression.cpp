#include "model/meaning/families/expression.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/tensor/scalar.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

using MaybeQuantity = std::optional<Quantity>;

constexpr std::string_view kSigns = "+-*/%^<=|()";

double calculate(double a, char operation, double b) {
  switch (operation) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '%': return std::fmod(a, b);
    case '^': return std::pow(a, b);
    case '<': return a < b ? 1 : 0;
    default: return a / b;
  }
}

bool isZeroOrOne(const Quantity& value) {
  return value.number == 0 || value.number == 1;
}

MaybeQuantity combined(const MaybeQuantity& a, char operation, const MaybeQuantity& b) {
  if (!a || !b || !a->word.empty() || !b->word.empty()) return std::nullopt;
  const bool isSum = operation == '+' || operation == '-';
  const bool isProduct = operation == '*' || operation == '/';
  const bool isLiteral = !b->isStated && !b->isLoadersDefault && !b->variesByLayer;
  // Such a step would only clutter the formula that people are shown.
  const bool changesNothing = (isSum && b->number == 0) || (isProduct && isLiteral && b->number == 1);
  if (changesNothing && !b->variesByLayer) {
    Quantity same = *a;
    same.hasFallback |= b->hasFallback;
    return same;
  }
  const double number = calculate(a->number, operation, b->number);
  if (!std::isfinite(number)) return std::nullopt;
  const auto operand = [&](const Quantity& each) {
    return !isSum && containsAny(each.source, "+ - <") ? fmt::format("({})", each.source) : each.source;
  };
  return Quantity{
      number,
      {},
      fmt::format("{} {} {}", operand(*a), operation == '*' ? "×" : std::string(1, operation), operand(*b)),
      a->isStated || b->isStated,
      a->variesByLayer || b->variesByLayer,
      a->isLoadersDefault || b->isLoadersDefault,
      a->hasFallback || b->hasFallback,
      operation == '<' || ((a->isFlag || b->isFlag) && isZeroOrOne(*a) && isZeroOrOne(*b))};
}

class Evaluation {
public:
  Evaluation(std::string_view text, const QuantityLookup& lookUp)
      : text_(text), rest_(text), lookUp_(lookUp) {}

  MaybeQuantity whole() {
    MaybeQuantity value = choice();
    if (!rest_.empty()) refuse();
    return value;
  }

private:
  [[noreturn]] void refuse() const {
    throw Error("'{}' is no number, name or formula", printable(text_, 100));
  }

  /// The next character if it is one of these, and otherwise 0.
  char take(std::string_view signs) {
    if (rest_.empty() || signs.find(rest_.front()) == std::string_view::npos) return 0;
    const char sign = rest_.front();
    rest_.remove_prefix(1);
    return sign;
  }

  MaybeQuantity choice() {
    MaybeQuantity value = test();
    while (take("|") != 0) {
      const std::string_view start = rest_;
      MaybeQuantity other = test();
      const bool isOneName =
          start.substr(0, start.size() - rest_.size()).find_first_of(kSigns) == std::string_view::npos;
      // A choice lists spellings of one key, and any that is stated outranks the default of another.
      const bool isOutranked =
          isOneName && value && !value->isStated && value->isLoadersDefault && other && other->isStated;
      if (!value && other && !other->isStated && !other->isLoadersDefault) other->hasFallback = true;
      if (!value || isOutranked) value = std::move(other);
    }
    return value;
  }

  MaybeQuantity test() {
    MaybeQuantity value = sum();
    if (take("<") != 0) return combined(value, '<', sum());
    if (take("=") == 0) return value;
    const std::string_view wanted = rest_.substr(0, rest_.find_first_of("|)"));
    if (wanted.empty()) refuse();
    rest_.remove_prefix(wanted.size());
    if (!value) return value;
    const bool holds =
        value->word.empty() ? parseNumber<double>(wanted) == value->number : value->word == wanted;
    value->number = holds ? 1 : 0;
    value->word.clear();
    value->isFlag = true;
    value->source = fmt::format("({} = {})", value->source, wanted);
    return value;
  }

  MaybeQuantity sum() {
    MaybeQuantity value = product();
    while (const char operation = take("+-")) value = combined(value, operation, product());
    return value;
  }

  MaybeQuantity product() {
    MaybeQuantity value = power();
    while (const char operation = take("*/%")) value = combined(value, operation, power());
    return value;
  }

  MaybeQuantity power() {
    MaybeQuantity value = operand();
    return take("^") != 0 ? combined(value, '^', operand()) : value;
  }

  MaybeQuantity operand() {
    if (take("(") != 0) {
      limits::kNesting.enforce(++brackets_);
      MaybeQuantity value = choice();
      if (take(")") == 0) refuse();
      return value;
    }
    if (rest_.empty()) refuse();
    const bool isName = std::isalpha(static_cast<unsigned char>(rest_.front())) != 0;
    double number = 0;
    const char* end = rest_.data() + rest_.size();
    const auto [afterNumber, error] = fromChars(std::to_address(rest_.begin()), end, number);
    if (!isName && (error != std::errc() || !std::isfinite(number))) refuse();
    const std::string_view token =
        rest_.substr(0, isName ? rest_.find_first_of(kSigns) : afterNumber - rest_.data());
    rest_.remove_prefix(token.size());
    return isName ? lookUp_(token) : Quantity{.number = number, .source = std::string(token)};
  }

  std::string_view text_;
  std::string_view rest_;
  const QuantityLookup& lookUp_;
  int brackets_ = 0;
};

}  // namespace

std::string Quantity::text() const {
  if (!word.empty()) return printable(word, 60);
  // A float would print as 1e+10.
  const bool isWhole = std::abs(number) < 1e12 && number == std::trunc(number);
  return isWhole ? fmt::to_string(static_cast<int64_t>(number)) : exactText(static_cast<float>(number));
}

std::optional<Quantity> evaluate(std::string_view expression, const QuantityLookup& lookUp) {
  return Evaluation(expression, lookUp).whole();
}

}  // namespace loupe
