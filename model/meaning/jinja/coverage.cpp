#include "model/meaning/jinja/coverage.h"

#include "model/meaning/jinja/methods.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

/// The name in `a.name` or `a['name']`. Empty for any other expression.
std::string memberNameOf(const Expression& expression) {
  if (expression.kind == Expression::Kind::Attribute) return expression.name;
  const std::string* key =
      expression.kind == Expression::Kind::Item ? expression.operands[1].value.text() : nullptr;
  // `a.items` is a method, and `a['items']` an item.
  return key && !findMethod(Dict(), *key) ? *key : "";
}

/// A text that is the same for two expressions that differ only in how they are spelt.
std::string outlineOf(const Expression& expression) {
  if (expression.kind == Expression::Kind::Literal) return reprOf(expression.value);
  if (expression.kind == Expression::Kind::Name) return expression.name;
  if (const std::string name = memberNameOf(expression); !name.empty())
    return outlineOf(expression.operands[0]) + "." + name;
  std::string outline =
      expression.name.empty() ? fmt::format("#{}(", fmt::underlying(expression.kind)) : expression.name + "(";
  for (const Expression& operand : expression.operands)
    outline += (&operand == expression.operands.data() ? "" : ", ") + outlineOf(operand);
  return outline + ")";
}

std::string outlineOf(std::span<const Statement> statements) {
  std::string outline;
  for (const Statement& statement : statements) {
    if (statement.kind != Statement::Kind::Output)
      outline += fmt::format("#{}{} ", fmt::underlying(statement.kind), statement.name);
    for (const Expression& expression : statement.expressions) outline += outlineOf(expression) + " ";
    for (const Block& block : statement.blocks) outline += "{" + outlineOf(block) + "}";
  }
  return outline;
}

class UntriedFinder {
public:
  UntriedFinder(const Coverage& coverage, std::string_view seen) : coverage_(coverage), seen_(seen) {}

  std::set<std::string> parts;

  void visit(std::span<const Statement> block) {
    for (; !block.empty() && coverage_.statements.contains(&block.front()); block = block.subspan(1)) {
      for (const Expression& expression : block.front().expressions)
        if (coverage_.expressions.contains(&expression) || block.front().kind == Statement::Kind::If)
          visit(expression);
      for (const Block& inner : block.front().blocks) visit(inner);
    }
    if (!block.empty()) parts.insert(outlineOf(block));
  }

private:
  void visit(const Expression& expression) {
    if (!coverage_.expressions.contains(&expression)) {
      parts.insert(outlineOf(expression));
      return;
    }
    const std::string* literal = expression.value.text();
    const std::string word = literal ? *literal : memberNameOf(expression);
    if (!isOfJinja(expression) && findText(seen_, word) == std::string_view::npos) parts.insert(reprOf(word));
    // It may be a threshold, such as a length, that no conversation passes.
    constexpr double kLargestReached = 4;
    if (expression.value.number() > kLargestReached) parts.insert(reprOf(expression.value));
    for (const Expression& operand : expression.operands) {
      const bool isMethod =
          expression.kind == Expression::Kind::Call && &operand == expression.operands.data();
      visit(isMethod && operand.kind == Expression::Kind::Attribute ? operand.operands[0] : operand);
    }
  }

  /// An attribute of `loop` tells nothing of what a conversation may hold.
  static bool isOfJinja(const Expression& expression) {
    return expression.kind == Expression::Kind::Attribute && expression.operands[0].name == "loop";
  }

  const Coverage& coverage_;
  std::string_view seen_;
};

}  // namespace

std::set<std::string> untriedPartsOf(const SyntaxTree& tree, const Coverage& coverage,
                                     std::string_view seen) {
  UntriedFinder finder(coverage, seen);
  finder.visit(tree.body);
  return std::move(finder.parts);
}

}  // namespace loupe::jinja
