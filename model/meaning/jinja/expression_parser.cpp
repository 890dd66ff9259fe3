#include "model/meaning/jinja/expression_parser.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/base/text/text.h"
#include "model/meaning/jinja/filters.h"
#include "model/meaning/jinja/python_text.h"

namespace loupe::jinja {
namespace {

using Node = Expression::Kind;

/// From the loosest binding to the tightest. `not` and the comparisons come between "and" and "+ -".
constexpr auto kBinarySigns = std::to_array<std::string_view>({"or", "and", "+ -", "~", "* / // %", "**"});
constexpr size_t kLevelOfSums = 2;

/// An initialiser list would copy them.
template <class... Operands>
std::vector<Expression> operandsOf(Operands&&... operands) {
  std::vector<Expression> all;
  (all.push_back(std::forward<Operands>(operands)), ...);
  return all;
}

Value integerOfLiteral(const std::string& digits) {
  const size_t prefix = std::string_view("box").find(digits.size() > 2 ? lowerCase(digits)[1] : '0');
  const bool isDecimal = prefix == std::string_view::npos;
  const int base = isDecimal ? 10 : std::array{2, 8, 16}[prefix];
  int64_t number = 0;
  if (std::from_chars(digits.data() + (isDecimal ? 0 : 2), digits.data() + digits.size(), number, base).ec !=
      std::errc())
    unsupported("an integer of more than 64 bits");
  return number;
}

Value realOfLiteral(const std::string& digits) {
  const auto number = parseNumber<double>(digits);
  if (!number) unsupported("a number of that size");
  return *number;
}

}  // namespace

Nesting::Nesting(int& depth, int line) : depth_(depth) {
  enforce(limits::kTemplateDepth, depth + 1, line);
  ++depth_;
}

ExpressionParser::ExpressionParser(std::string_view source) : lexemes_(lex(source)) {
  std::erase_if(lexemes_, [](const Lexeme& lexeme) {
    using enum Lexeme::Kind;
    return lexeme.kind == DroppedText || lexeme.kind == Comment || lexeme.kind == RawTag ||
           lexeme.kind == Space;
  });
}

const Lexeme& ExpressionParser::take() {
  return lexemes_[next().kind == Lexeme::Kind::End ? position_ : position_++];
}

bool ExpressionParser::isAt(std::string_view text) const {
  return next().text == text && (next().kind == Lexeme::Kind::Sign || next().kind == Lexeme::Kind::Name);
}

bool ExpressionParser::accept(std::string_view text) {
  if (!isAt(text)) return false;
  take();
  return true;
}

void ExpressionParser::expect(std::string_view text) {
  if (!accept(text)) refuseNext(fmt::format("'{}'", text));
}

std::string ExpressionParser::expectName() {
  if (next().kind != Lexeme::Kind::Name) refuseNext("a name");
  return std::string(take().text);
}

void ExpressionParser::refuseNext(std::string_view wanted) const {
  std::string message = fmt::format("expected {}, but found '{}'", wanted, printable(next().text, 30));
  if (next().kind == Lexeme::Kind::End) message = fmt::format("expected {}, but the template ends", wanted);
  if (next().kind == Lexeme::Kind::Unclosed) message = printable(next().text, 20) + " is never closed";
  throw TemplateError(TemplateError::Kind::Syntax, message, next().line);
}

Expression ExpressionParser::node(Node kind, std::string name, std::vector<Expression> operands) const {
  Expression made{kind, operands.empty() ? next().line : operands.front().line, std::move(name),
                  std::move(operands)};
  for (const Expression& operand : made.operands) made.height = std::max(made.height, operand.height + 1);
  enforce(limits::kTemplateDepth, made.height, made.line);
  return made;
}

Expression ExpressionParser::expression(Conditionals conditionals) {
  const Nesting nesting(depth, next().line);
  const std::optional<Lexeme> unknownBefore = unknownName;
  Expression value = binary(0);
  while (conditionals == Conditionals::Allowed && accept("if")) {
    std::vector<Expression> operands = operandsOf(binary(0), std::move(value));
    if (accept("else")) operands.push_back(expression());
    value = node(Node::Conditional, "", std::move(operands));
    unknownName = unknownBefore;
  }
  return value;
}

bool ExpressionParser::isAtEndOfTuple() const {
  return next().kind == Lexeme::Kind::OutputEnd || next().kind == Lexeme::Kind::StatementEnd || isAt(")");
}

Expression ExpressionParser::expressions(Conditionals conditionals) {
  std::vector<Expression> items = operandsOf(expression(conditionals));
  if (!isAt(",")) return std::move(items.front());
  while (accept(",") && !isAtEndOfTuple()) items.push_back(expression(conditionals));
  return node(Node::Tuple, "", std::move(items));
}

Expression ExpressionParser::oneTarget() {
  const Nesting nesting(depth, next().line);
  if (accept("(")) {
    Expression inner = target();
    expect(")");
    return inner;
  }
  if (isAmong(next().text, "true false none True False None")) refuseNext("a variable");
  Expression name = node(Node::Name, expectName(), {});
  if (!accept(".")) return name;
  ++reads[name.name];
  return node(Node::Attribute, expectName(), operandsOf(std::move(name)));
}

Expression ExpressionParser::target() {
  std::vector<Expression> items = operandsOf(oneTarget());
  if (!isAt(",")) return std::move(items.front());
  while (accept(",") && !isAtEndOfTuple()) items.push_back(oneTarget());
  return node(Node::Tuple, "", std::move(items));
}

Expression ExpressionParser::binary(size_t level) {
  const auto operand = [&] {
    if (level + 1 == kLevelOfSums) return negation();
    return level + 1 == kBinarySigns.size() ? filtered(signedValue()) : binary(level + 1);
  };
  Expression left = operand();
  while (isAt(next().text) && isAmong(next().text, kBinarySigns[level])) {
    const std::string sign(take().text);
    const Node kind = level < kLevelOfSums ? std::array{Node::Or, Node::And}[level] : Node::Arithmetic;
    left = node(kind, sign, operandsOf(std::move(left), operand()));
  }
  return left;
}

Expression ExpressionParser::negation() {
  if (!accept("not")) return comparison();
  const Nesting nesting(depth, next().line);
  return node(Node::Not, "", operandsOf(negation()));
}

Expression ExpressionParser::comparison() {
  std::vector<Expression> operands = operandsOf(binary(kLevelOfSums));
  while (isAt(next().text)) {
    const bool isNotIn = isAt("not") && lexemes_[position_ + 1].text == "in";
    if (!isNotIn && !isAmong(next().text, "== != < <= > >= in")) break;
    if (isNotIn) take();
    const std::string_view sign = take().text;
    operands.push_back(
        node(Node::Comparand, std::string(isNotIn ? "not in" : sign), operandsOf(binary(kLevelOfSums))));
  }
  return operands.size() == 1 ? std::move(operands.front()) : node(Node::Comparison, "", std::move(operands));
}

Expression ExpressionParser::signedValue() {
  if (!isAt("-") && !isAt("+")) return withSuffixes(primary());
  const Nesting nesting(depth, next().line);
  const std::string sign(take().text);
  return node(Node::Sign, sign, operandsOf(signedValue()));
}

Expression ExpressionParser::filtered(Expression subject) {
  while (true)
    if (accept("|"))
      subject = filter(std::move(subject));
    else if (accept("is"))
      subject = test(std::move(subject));
    else if (isAt("("))
      subject = node(Node::Call, "", withArguments(std::move(subject)));
    else
      return subject;
}

Expression ExpressionParser::filter(Expression subject) {
  if (!isConditional && !unknownName && !isFilter(next().text)) unknownName = next();
  const std::string name = expectName();
  return node(Node::Filter, name, withArguments(std::move(subject)));
}

Expression ExpressionParser::test(Expression subject) {
  using enum Lexeme::Kind;
  const bool isNegated = accept("not");
  if (!isConditional && !unknownName && !isTest(next().text)) unknownName = next();
  const std::string name = expectName();
  // One argument may follow with no brackets, as in "is divisibleby 3".
  const bool isAtWord = next().kind == Name && !isAmong(next().text, "else or and");
  const bool isAtLiteral = next().kind == String || next().kind == Integer || next().kind == Real;
  const bool isAtBareArgument = isAtWord || isAtLiteral || isAt("[") || isAt("{");
  if (isAt("is")) refuseNext("the end of the test");
  Expression tested = node(Node::Test, name,
                           isAtBareArgument ? operandsOf(std::move(subject), withSuffixes(primary()))
                                            : withArguments(std::move(subject)));
  return isNegated ? node(Node::Not, "", operandsOf(std::move(tested))) : std::move(tested);
}

Expression ExpressionParser::primary() {
  if (accept("[")) return bracketed(Node::List, "]");
  if (accept("{")) return bracketed(Node::Dict, "}");
  if (accept("(")) {
    Expression inner = isAt(")") ? node(Node::Tuple, "", {}) : expressions();
    expect(")");
    return inner;
  }
  if (next().kind != Lexeme::Kind::Name || isAmong(next().text, "true false none True False None"))
    return literal();
  Expression name = node(Node::Name, std::string(next().text), {});
  ++reads[std::string(take().text)];
  return name;
}

Expression ExpressionParser::literal() {
  Expression made = node(Node::Literal, "", {});
  switch (next().kind) {
    case Lexeme::Kind::Name: {
      const std::string word = lowerCase(take().text);
      made.value = word == "none" ? Value(Value::None()) : Value(word == "true");
      break;
    }
    case Lexeme::Kind::String: {
      std::string text;
      while (next().kind == Lexeme::Kind::String) text += unescaped(take().text);
      made.value = std::move(text);
      break;
    }
    case Lexeme::Kind::Integer: made.value = integerOfLiteral(replaced(take().text, "_", "")); break;
    case Lexeme::Kind::Real: made.value = realOfLiteral(replaced(take().text, "_", "")); break;
    default: refuseNext("a value");
  }
  return made;
}

Expression ExpressionParser::bracketed(Node kind, std::string_view end) {
  std::vector<Expression> items;
  while (!isAt(end)) {
    items.push_back(expression());
    if (kind == Node::Dict) {
      expect(":");
      items.push_back(expression());
    }
    if (!accept(",")) break;
  }
  expect(end);
  return node(kind, "", std::move(items));
}

Expression ExpressionParser::withSuffixes(Expression object) {
  while (true)
    if (accept("["))
      object = subscript(std::move(object));
    else if (isAt("("))
      object = node(Node::Call, "", withArguments(std::move(object)));
    else if (!accept("."))
      return object;
    else if (next().kind == Lexeme::Kind::Integer)
      object = node(Node::Item, "", operandsOf(std::move(object), literal()));
    else
      object = node(Node::Attribute, expectName(), operandsOf(std::move(object)));
}

Expression ExpressionParser::subscript(Expression object) {
  const auto partOfSlice = [&] {
    return isAt(":") || isAt("]") ? Expression{.line = next().line, .value = Value::None()} : expression();
  };
  if (isAt("]")) unsupported("an empty index", next().line);
  std::vector<Expression> operands = operandsOf(std::move(object), partOfSlice());
  const bool isSlice = accept(":");
  if (isSlice) {
    operands.push_back(partOfSlice());
    if (!isAt("]")) expect(":");
    operands.push_back(partOfSlice());
  }
  if (isAt(",")) unsupported("an index of several parts", next().line);
  expect("]");
  return node(isSlice ? Node::Slice : Node::Item, "", std::move(operands));
}

std::vector<Expression> ExpressionParser::withArguments(Expression first) {
  std::vector<Expression> operands = operandsOf(std::move(first));
  if (!accept("(")) return operands;
  bool isPastPositional = false;
  while (!isAt(")")) {
    const bool isKeyword = next().kind == Lexeme::Kind::Name && lexemes_[position_ + 1].text == "=";
    if (isKeyword || isAt("*") || isAt("**")) {
      const std::string name(take().text);
      if (isKeyword) take();
      operands.push_back(node(isKeyword ? Node::Keyword : Node::Spread, name, operandsOf(expression())));
      isPastPositional = true;
    } else {
      if (isPastPositional) refuseNext("an argument with a name");
      operands.push_back(expression());
    }
    if (!accept(",")) break;
  }
  expect(")");
  return operands;
}

}  // namespace loupe::jinja
