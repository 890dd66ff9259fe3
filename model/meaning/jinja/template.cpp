#include "model/meaning/jinja/template.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/evaluator.h"
#include "model/meaning/jinja/expression_parser.h"
#include "model/meaning/jinja/globals.h"
#include "model/meaning/jinja/parser.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

using ScopePtr = std::shared_ptr<Scope>;

ScopePtr scopeWithin(std::shared_ptr<const Scope> outer) {
  return std::make_shared<Scope>(Scope{std::move(outer)});
}

/// Carries out the statements of one rendering.
class Renderer {
public:
  /// The renderings that share a coverage also share one limit on their steps.
  explicit Renderer(Coverage* coverage) : evaluator_(coverage ? coverage->budget : ownBudget_, coverage) {}

  std::string render(const SyntaxTree& tree, const Namespace& variables, const std::tm& now) try {
    const ScopePtr top =
        scopeWithin(std::make_shared<Scope>(Scope{nullptr, globalFunctions(namespaces_, now)}));
    top->variables = variables;
    for (const std::string& name : tree.namesHidden)
      top->variables[name] = Value::undefined(fmt::format("'{}' is undefined", printable(name, 50)));
    std::string output;
    run(tree.body, top, output);
    return output;
  } catch (TemplateError& error) {
    if (error.line == 0) error.line = evaluator_.line;
    throw;
  }

private:
  /// How a block ended.
  enum class Flow : uint8_t { Onwards, Break, Continue };

  Flow run(const Block& block, const ScopePtr& scope, std::string& output) {
    const Nesting nesting(evaluator_.depth, evaluator_.line);
    for (const Statement& statement : block) {
      evaluator_.line = statement.line;
      if (evaluator_.coverage) evaluator_.coverage->statements.insert(&statement);
      evaluator_.budget.spend(1 + std::ssize(statement.name) / 32);
      if (const Flow flow = runOne(statement, scope, output); flow != Flow::Onwards) return flow;
    }
    return Flow::Onwards;
  }

  Flow runOne(const Statement& statement, const ScopePtr& scope, std::string& output) {
    using enum Statement::Kind;
    switch (statement.kind) {
      case Output: write(evaluator_.evaluate(statement.expressions[0], *scope), output); break;
      case If: return runIf(statement, scope, output);
      case For: return runFor(statement, scope, output);
      case Set:
      case Filter: return runOnValue(statement, scope, output);
      case With: return runWith(statement, scope, output);
      case Macro: scope->variables[statement.name] = functionOf(statement, scope); break;
      case Call: runCall(statement, scope, output); break;
      case Break: return Flow::Break;
      case Continue: return Flow::Continue;
    }
    return Flow::Onwards;
  }

  void write(const Value& value, std::string& output) {
    evaluator_.budget.spendOn(value);
    append(output, textOf(value));
  }

  void assign(const Expression& target, const Value& value, Scope& scope) {
    evaluator_.budget.spend(1 + std::ssize(target.name) / 32);
    if (target.kind == Expression::Kind::Name) {
      scope.variables[target.name] = value;
    } else if (target.kind == Expression::Kind::Attribute) {
      Namespace* attributes = evaluator_.evaluate(target.operands[0], scope).attributes();
      if (!attributes) fail("only a namespace can have an attribute set");
      if (target.name.starts_with('_'))
        fail("a namespace may not have the attribute '{}'", printable(target.name, 50));
      (*attributes)[target.name] = value;
    } else {
      const Values items = itemsOf(value);
      if (items.size() != target.operands.size())
        fail("{} cannot be unpacked into {}", plural(std::ssize(items), "value"),
             plural(std::ssize(target.operands), "name"));
      for (size_t i = 0; i < items.size(); ++i) assign(target.operands[i], items[i], scope);
    }
  }

  Flow runIf(const Statement& statement, const ScopePtr& scope, std::string& output) {
    const std::vector<Expression>& conditions = statement.expressions;
    for (size_t branch = 0; branch < statement.blocks.size(); ++branch)
      if (branch == conditions.size() || evaluator_.evaluate(conditions[branch], *scope).isTrue())
        return run(statement.blocks[branch], scope, output);
    return Flow::Onwards;
  }

  std::shared_ptr<Loop> loopOf(const Statement& statement, const ScopePtr& scope) {
    const std::vector<Expression>& parts = statement.expressions;
    Values candidates = itemsOf(evaluator_.evaluate(parts[1], *scope));
    evaluator_.budget.spend(std::ssize(candidates));
    const auto passes = [this, &parts, scope](const Value& item) {
      if (parts.size() < 3) return true;
      Scope trial{scope};
      assign(parts[0], item, trial);
      return evaluator_.evaluate(parts[2], trial).isTrue();
    };
    return std::make_shared<Loop>(
        [candidates = std::move(candidates), passes, next = size_t{0}]() mutable -> std::optional<Value> {
          while (next < candidates.size())
            if (const Value& item = candidates[next++]; passes(item)) return item;
          return std::nullopt;
        });
  }

  Flow runFor(const Statement& statement, const ScopePtr& scope, std::string& output) {
    const std::shared_ptr<Loop> loop = loopOf(statement, scope);
    // Jinja counts only a round that reaches the end of the body.
    bool hasRun = false;
    for (; const Value* item = loop->itemAt(loop->index); ++loop->index) {
      const ScopePtr round = scopeWithin(scope);
      assign(statement.expressions[0], *item, *round);
      round->variables["loop"] = Value(std::weak_ptr(loop));
      const Flow flow = run(statement.blocks[0], round, output);
      if (flow == Flow::Break) break;
      hasRun = hasRun || flow == Flow::Onwards;
    }
    if (hasRun || statement.blocks.size() < 2) return Flow::Onwards;
    return run(statement.blocks[1], scopeWithin(scope), output);
  }

  /// For Set and Filter, whose value may be made from the text of their block.
  Flow runOnValue(const Statement& statement, const ScopePtr& scope, std::string& output) {
    const ScopePtr inner = statement.blocks.empty() ? scope : scopeWithin(scope);
    for (const Block& block : statement.blocks) {
      std::string text;
      if (const Flow flow = run(block, inner, text); flow != Flow::Onwards) return flow;
      inner->variables[Evaluator::kBlockText] = std::move(text);
    }
    const Value value = evaluator_.evaluate(statement.expressions.back(), *inner);
    if (statement.kind == Statement::Kind::Set)
      assign(statement.expressions[0], value, *scope);
    else
      write(value, output);
    return Flow::Onwards;
  }

  Flow runWith(const Statement& statement, const ScopePtr& scope, std::string& output) {
    const std::vector<Expression>& parts = statement.expressions;
    const ScopePtr inner = scopeWithin(scope);
    for (size_t target = 0; target < parts.size(); target += 2)
      assign(parts[target], evaluator_.evaluate(parts[target + 1], *scope), *inner);
    return run(statement.blocks[0], inner, output);
  }

  void runCall(const Statement& statement, const ScopePtr& scope, std::string& output) {
    const Expression& call = statement.expressions.back();
    const Value function = evaluator_.evaluate(call.operands[0], *scope);
    Arguments arguments = evaluator_.argumentsOf(call, *scope);
    arguments.named.emplace_back("caller", functionOf(statement, scope));
    write(Evaluator::call(function, arguments), output);
  }

  /// The scope holds the macro, so the macro must not hold the scope.
  Value functionOf(const Statement& macro, const std::weak_ptr<Scope>& home) {
    return Function{"macro", [this, &macro, home](Arguments& arguments) {
                      if (home.expired()) unsupported("calling a macro after its block has ended");
                      const ScopePtr scope = scopeWithin(home.lock());
                      bindParameters(macro, arguments, *scope);
                      std::string text;
                      run(macro.blocks[0], scope, text);
                      return Value(std::move(text));
                    }};
  }

  void bindParameters(const Statement& macro, Arguments& arguments, Scope& scope) {
    const auto parameters =
        std::span(macro.expressions)
            .first(macro.expressions.size() - (macro.kind == Statement::Kind::Call ? 1 : 0));
    evaluator_.budget.spend(std::ssize(parameters) * (1 + std::ssize(arguments.named)));
    std::vector<const Expression*> defaulted;
    for (size_t position = 0; const Expression& parameter : parameters) {
      const std::optional<Value> given = position < arguments.positional.size()
                                             ? arguments.positional[position++]
                                             : arguments.take(parameter.name);
      scope.variables[parameter.name] = given
                                            ? *given
                                            : Value::undefined(fmt::format("the argument '{}' was not given",
                                                                           printable(parameter.name, 50)));
      if (!given && parameter.kind == Expression::Kind::Keyword) defaulted.push_back(&parameter);
    }
    for (const Expression* parameter : defaulted)
      scope.variables[parameter->name] = evaluator_.evaluate(*parameter, scope);
    arguments.positional.erase(
        arguments.positional.begin(),
        arguments.positional.begin() + std::min(std::ssize(parameters), std::ssize(arguments.positional)));
    bindTheRest(macro, arguments, scope);
  }

  /// A macro takes further arguments only if its body reads them.
  static void bindTheRest(const Statement& macro, Arguments& rest, Scope& scope) {
    const auto accepts = [&](const char* name) {
      return macro.specialNames.contains(name) && !scope.variables.contains(name);
    };
    if (accepts("caller"))
      scope.variables["caller"] = rest.take("caller").value_or(Value::undefined("the macro has no caller"));
    if (accepts("varargs"))
      scope.variables["varargs"] = List{std::exchange(rest.positional, {}), List::Kind::Tuple};
    if (accepts("kwargs")) {
      Dict named;
      for (const auto& [name, value] : std::exchange(rest.named, {})) named.set(name, value);
      scope.variables["kwargs"] = std::move(named);
    }
    if (!rest.positional.empty() || !rest.named.empty())
      fail("the macro '{}' gets an argument that it does not take", printable(macro.name, 50));
  }

  std::deque<Namespace> namespaces_;
  Budget ownBudget_;
  Evaluator evaluator_;
};

}  // namespace

Template::Template(std::string_view source) {
  enforce(limits::kTemplateSource, std::ssize(source), 1);
  const std::string plain = replaced(withPlainLineEnds(asValidUtf8(source)), "\r", "\n");
  tree_ = std::make_shared<const SyntaxTree>(parse(plain));
}

std::string Template::render(const Namespace& variables, const std::tm& now, Coverage* coverage) const {
  return Renderer(coverage).render(*tree_, variables, now);
}

std::set<std::string> Template::inputs() const {
  std::deque<Namespace> unused;
  const Namespace globals = globalFunctions(unused, {});
  std::set<std::string> inputs;
  for (const std::string& name : tree_->namesRead)
    if (!globals.contains(name) && !tree_->namesOwn.contains(name)) inputs.insert(name);
  return inputs;
}

std::set<std::string> Template::untriedParts(const Coverage& coverage, std::string_view seen) const {
  return untriedPartsOf(*tree_, coverage, seen);
}

}  // namespace loupe::jinja
