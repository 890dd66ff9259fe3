#include "model/meaning/jinja/evaluator.h"

#include "model/base/text/text.h"
#include "model/meaning/jinja/expression_parser.h"
#include "model/meaning/jinja/filters.h"
#include "model/meaning/jinja/members.h"
#include "model/meaning/jinja/operators.h"

namespace loupe::jinja {
namespace {

Value lookUp(std::string_view name, const Scope& innermost) {
  for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer.get())
    if (const auto found = scope->variables.find(name); found != scope->variables.end()) return found->second;
  return Value::undefined(fmt::format("'{}' is undefined", printable(name, 50)));
}

Value withSign(std::string_view sign, const Value& number) {
  if (!number.defined().number()) fail("a {} cannot have a sign", number.typeName());
  return calculate("*", int64_t{sign == "-" ? -1 : 1}, number);
}

void spread(std::string_view stars, const Value& value, Arguments& arguments) {
  arguments.budget.spendOn(value);
  if (stars == "*") {
    std::ranges::move(itemsOf(value), std::back_inserter(arguments.positional));
    return;
  }
  const Dict* dict = value.defined().dict();
  if (!dict) fail("'**' needs a dict, and not a {}", value.typeName());
  for (const auto& [key, item] : dict->entries) arguments.named.emplace_back(requiredText(key), item);
}

}  // namespace

Value Evaluator::evaluate(const Expression& expression, const Scope& scope) {
  using enum Expression::Kind;
  line = expression.line;
  if (coverage) coverage->expressions.insert(&expression);
  budget.spend(1 + std::ssize(expression.name) / 32);
  const Nesting nesting(depth, line);
  switch (expression.kind) {
    case Literal: return expression.value;
    case Name: return lookUp(expression.name, scope);
    case BlockText: return lookUp(kBlockText, scope);
    case List: return jinja::List{evaluateAll(expression, scope)};
    case Tuple: return jinja::List{evaluateAll(expression, scope), jinja::List::Kind::Tuple};
    case Dict: return makeDict(expression, scope);
    case Attribute:
    case Item:
    case Slice: return reachInto(expression, scope);
    case Call:
    case Filter:
    case Test: return invoke(expression, scope);
    case Not: return !evaluate(expression.operands[0], scope).isTrue();
    case Sign: return withSign(expression.name, evaluate(expression.operands[0], scope));
    case Arithmetic: return calculateBoth(expression, scope);
    case Comparison: return compareAll(expression, scope);
    case And:
    case Or:
    case Conditional: return choose(expression, scope);
    case Keyword:
    case Spread:
    case Comparand: break;
  }
  return evaluate(expression.operands[0], scope);
}

Values Evaluator::evaluateAll(const Expression& expression, const Scope& scope) {
  Values values;
  values.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands) values.push_back(evaluate(operand, scope));
  return values;
}

Value Evaluator::makeDict(const Expression& expression, const Scope& scope) {
  const Values parts = evaluateAll(expression, scope);
  Dict dict;
  for (size_t key = 0; key < parts.size(); key += 2) {
    budget.spendOn(parts[key]);
    dict.set(parts[key], parts[key + 1]);
  }
  return dict;
}

Value Evaluator::reachInto(const Expression& expression, const Scope& scope) {
  const Values parts = evaluateAll(expression, scope);
  const Value& object = parts[0];
  if (expression.kind == Expression::Kind::Attribute) return attributeOf(object, expression.name);
  // A character of a text is found by counting from its start.
  if (object.text()) budget.spend(object.extent().bytes / 8);
  if (expression.kind == Expression::Kind::Item) {
    budget.spendOn(parts[1]);
    return itemOf(object, parts[1]);
  }
  if (const List* list = object.list()) budget.spend(std::ssize(list->items));
  return sliceOf(object, parts[1], parts[2], parts[3]);
}

Arguments Evaluator::argumentsOf(const Expression& call, const Scope& scope) {
  Arguments arguments{budget};
  for (const Expression& argument : std::span(call.operands).subspan(1)) {
    Value value = evaluate(argument, scope);
    if (argument.kind == Expression::Kind::Keyword)
      arguments.named.emplace_back(argument.name, std::move(value));
    else if (argument.kind == Expression::Kind::Spread)
      spread(argument.name, value, arguments);
    else
      arguments.positional.push_back(std::move(value));
  }
  line = call.line;
  return arguments;
}

Value Evaluator::call(const Value& function, Arguments& arguments) {
  const Function* callable = function.defined().function();
  if (!callable) fail("a {} cannot be called", function.typeName());
  return callable->call(arguments);
}

Value Evaluator::invoke(const Expression& expression, const Scope& scope) {
  const Value first = evaluate(expression.operands[0], scope);
  Arguments arguments = argumentsOf(expression, scope);
  if (expression.kind == Expression::Kind::Filter) return applyFilter(expression.name, first, arguments);
  if (expression.kind == Expression::Kind::Test) return applyTest(expression.name, first, arguments);
  return call(first, arguments);
}

Value Evaluator::calculateBoth(const Expression& expression, const Scope& scope) {
  const Values both = evaluateAll(expression, scope);
  Value result = calculate(expression.name, both[0], both[1]);
  // Templates gather the whole prompt by adding to a text again and again, and copying bytes is cheap.
  const bool onlyCopies = both[0].text() && both[1].text() && expression.name != "%";
  if (onlyCopies) {
    budget.spend(result.extent().bytes / 128);
  } else {
    budget.spendOn(both[0]);
    budget.spendOn(result);
  }
  return result;
}

bool Evaluator::compareAll(const Expression& expression, const Scope& scope) {
  Value left = evaluate(expression.operands[0], scope);
  for (const Expression& comparand : std::span(expression.operands).subspan(1)) {
    Value right = evaluate(comparand, scope);
    const bool searches = comparand.name.ends_with("in") && !right.dict();
    budget.spendOn(searches || right.extent().bytes < left.extent().bytes ? right : left);
    if (right.dict()) budget.spendOn(left);
    if (!compare(comparand.name, left, right)) return false;
    left = std::move(right);
  }
  return true;
}

Value Evaluator::choose(const Expression& expression, const Scope& scope) {
  const std::vector<Expression>& operands = expression.operands;
  Value first = evaluate(operands[0], scope);
  if (expression.kind != Expression::Kind::Conditional) {
    const bool isSettled = first.isTrue() == (expression.kind == Expression::Kind::Or);
    return isSettled ? first : evaluate(operands[1], scope);
  }
  if (first.isTrue()) return evaluate(operands[1], scope);
  return operands.size() > 2 ? evaluate(operands[2], scope)
                             : Value::undefined("an 'if' with no 'else' was false");
}

}  // namespace loupe::jinja
