#pragma once

#include "model/meaning/jinja/arguments.h"
#include "model/meaning/jinja/coverage.h"

namespace loupe::jinja {

/// The variables of a template, a macro or one round of a loop.
struct Scope {
  std::shared_ptr<const Scope> outer;
  Namespace variables;
};

/// Works out expressions, and keeps the count of steps and levels for one rendering.
class Evaluator {
public:
  Evaluator(Budget& budget, Coverage* coverage) : budget(budget), coverage(coverage) {}

  Budget& budget;
  int depth = 0;
  /// Of what is being worked out.
  int line = 0;
  /// Null unless someone wants to know.
  Coverage* coverage = nullptr;

  Value evaluate(const Expression& expression, const Scope& scope);
  /// The operands of a Call, a Filter or a Test, from the second on.
  Arguments argumentsOf(const Expression& call, const Scope& scope);
  static Value call(const Value& function, Arguments& arguments);

  /// The variable in which a block leaves its text for a BlockText. No template can spell its name.
  static constexpr const char* kBlockText = "";

private:
  Values evaluateAll(const Expression& expression, const Scope& scope);
  Value makeDict(const Expression& expression, const Scope& scope);
  Value reachInto(const Expression& expression, const Scope& scope);
  Value invoke(const Expression& expression, const Scope& scope);
  Value calculateBoth(const Expression& expression, const Scope& scope);
  bool compareAll(const Expression& expression, const Scope& scope);
  Value choose(const Expression& expression, const Scope& scope);
};

}  // namespace loupe::jinja
