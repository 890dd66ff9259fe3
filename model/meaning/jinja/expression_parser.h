#pragma once

#include "model/meaning/jinja/lexer.h"
#include "model/meaning/jinja/syntax_tree.h"

namespace loupe::jinja {

/// Counts a level of recursion against the limit, for as long as it lives.
class Nesting {
public:
  Nesting(int& depth, int line);
  ~Nesting() { --depth_; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

private:
  int& depth_;
};

/// Goes through the lexemes that matter, and parses the expressions among them.
class ExpressionParser {
public:
  explicit ExpressionParser(std::string_view source);

  const Lexeme& next() const { return lexemes_[position_]; }
  const Lexeme& take();
  /// Whether the next lexeme is that sign or word.
  bool isAt(std::string_view text) const;
  /// Takes it if so.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string expectName();
  /// Throws, saying that something else should have come next.
  [[noreturn]] void refuseNext(std::string_view wanted) const;

  /// In `if` and `for`, a following "if" belongs to the statement.
  enum class Conditionals : uint8_t { Allowed, Excluded };

  Expression expression(Conditionals conditionals = Conditionals::Allowed);
  /// One expression, or a tuple of several with commas between.
  Expression expressions(Conditionals conditionals = Conditionals::Allowed);
  /// What can be assigned to: a name, a namespace's attribute, or a tuple of those.
  Expression target();
  /// A filter on the subject, from its name on.
  Expression filter(Expression subject);

  int timesRead(const std::string& name) const { return reads.contains(name) ? reads.at(name) : 0; }

  /// How often each variable has been read so far.
  std::map<std::string, int> reads;
  /// Within an `if`, Jinja minds an unknown filter or test only when it gets there.
  bool isConditional = false;
  /// The first unknown filter or test that was not conditional.
  std::optional<Lexeme> unknownName;
  int depth = 0;

private:
  Expression binary(size_t level);
  Expression negation();
  Expression comparison();
  Expression signedValue();
  Expression filtered(Expression subject);
  Expression test(Expression subject);
  Expression primary();
  Expression literal();
  Expression bracketed(Expression::Kind kind, std::string_view end);
  Expression withSuffixes(Expression object);
  Expression subscript(Expression object);
  Expression oneTarget();
  /// The first operand, and the arguments in brackets if there are any.
  std::vector<Expression> withArguments(Expression first);
  bool isAtEndOfTuple() const;
  Expression node(Expression::Kind kind, std::string name, std::vector<Expression> operands) const;

  std::vector<Lexeme> lexemes_;
  size_t position_ = 0;
};

}  // namespace loupe::jinja
