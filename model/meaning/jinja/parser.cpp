#include "model/meaning/jinja/parser.h"

#include <algorithm>
#include <utility>

#include "model/base/text/text.h"
#include "model/meaning/jinja/expression_parser.h"
#include "model/meaning/jinja/template_error.h"

namespace loupe::jinja {
namespace {

[[noreturn]] void refuseSyntax(const std::string& message, int line) {
  throw TemplateError(TemplateError::Kind::Syntax, message, line);
}

/// Finds the names for SyntaxTree::namesHidden. Loops and macros have scopes of their own, and do not count.
class HiddenNames {
public:
  Names hidden;

  void visit(const Block& block, int conditions) {
    for (const Statement& statement : block) {
      const std::vector<Expression>& parts = statement.expressions;
      switch (statement.kind) {
        case Statement::Kind::Output: mention(parts[0]); break;
        case Statement::Kind::For: mention(parts[1]); break;
        case Statement::Kind::Call: mention(parts.back()); break;
        case Statement::Kind::Set:
          mention(parts[1]);
          if (conditions == 0 && !mentioned_.contains(parts[0].name) && parts[0].operands.empty())
            hidden.insert(parts[0].name);
          mention(parts[0]);
          break;
        case Statement::Kind::If:
          for (const Expression& condition : parts) mention(condition);
          for (const Block& branch : statement.blocks) visit(branch, conditions + 1);
          break;
        case Statement::Kind::Macro: break;
        default:
          for (const Expression& part : parts) mention(part);
      }
    }
  }

private:
  void mention(const Expression& expression) {
    if (expression.kind == Expression::Kind::Name) mentioned_.insert(expression.name);
    for (const Expression& operand : expression.operands) mention(operand);
  }

  Names mentioned_;
};

class StatementParser {
  using Conditionals = ExpressionParser::Conditionals;

public:
  explicit StatementParser(std::string_view source) : code_(source) {}

  SyntaxTree run() try {
    SyntaxTree tree{statementsUntil("")};
    if (const auto& unknown = code_.unknownName)
      refuseSyntax(fmt::format("there is no filter or test named '{}'", printable(unknown->text, 50)),
                   unknown->line);
    for (const auto& [name, times] : code_.reads) tree.namesRead.insert(name);
    tree.namesOwn = std::move(namesOwn_);
    HiddenNames names;
    names.visit(tree.body, 0);
    tree.namesHidden = std::move(names.hidden);
    return tree;
  } catch (TemplateError& error) {
    if (error.line == 0) error.line = code_.next().line;
    throw;
  }

private:
  void expectEnd(Lexeme::Kind end = Lexeme::Kind::StatementEnd) {
    if (code_.next().kind != end) code_.refuseNext(end == Lexeme::Kind::OutputEnd ? "'}}'" : "'%}'");
    code_.take();
  }

  /// Stops at the first word of a statement that is among `ends`, or at the end of the template.
  Block statementsUntil(std::string_view ends) {
    const Nesting nesting(code_.depth, code_.next().line);
    Block block;
    while (code_.next().kind != Lexeme::Kind::End) {
      if (code_.next().kind == Lexeme::Kind::Unclosed) code_.refuseNext("");
      const Lexeme& start = code_.take();
      if (start.kind == Lexeme::Kind::StatementStart) {
        if (code_.next().kind == Lexeme::Kind::Name && isAmong(code_.next().text, ends)) break;
        block.push_back(statement());
        expectEnd();
        continue;
      }
      Statement& output = block.emplace_back(Statement{.line = start.line});
      if (start.kind == Lexeme::Kind::Text) {
        output.expressions.push_back({.line = start.line, .value = start.text});
      } else {
        output.expressions.push_back(code_.expressions());
        expectEnd(Lexeme::Kind::OutputEnd);
      }
    }
    return block;
  }

  /// Adds a block to the statement that `opening` starts, and gives the word that ended it.
  std::string_view addBlock(Statement& statement, const Lexeme& opening, std::string_view ends) {
    code_.accept(":");
    expectEnd();
    open_.push_back(opening);
    statement.blocks.push_back(statementsUntil(ends));
    open_.pop_back();
    if (code_.next().kind == Lexeme::Kind::End)
      refuseSyntax(fmt::format("this {{% {} %}} is never closed", opening.text), opening.line);
    return code_.take().text;
  }

  /// The same for a block with a scope of its own.
  std::string_view addScope(Statement& statement, const Lexeme& opening, std::string_view ends) {
    const bool wasConditional = std::exchange(code_.isConditional, false);
    const std::string_view end = addBlock(statement, opening, ends);
    code_.isConditional = wasConditional;
    return end;
  }

  /// The same for a body that is called, and so cannot break out of a loop around it.
  void addFunctionBody(Statement& statement, const Lexeme& opening) {
    const bool wasInLoop = std::exchange(isInLoop_, false);
    std::map<std::string, int> readsBefore;
    for (const char* name : {"varargs", "kwargs", "caller"}) readsBefore[name] = code_.timesRead(name);
    addScope(statement, opening, fmt::format("end{}", opening.text));
    isInLoop_ = wasInLoop;
    for (const auto& [name, times] : readsBefore)
      if (code_.timesRead(name) > times) statement.specialNames.insert(name);
  }

  Statement statement() {
    const Lexeme& opening = code_.next();
    const std::string word = code_.expectName();
    Statement made{.line = opening.line};
    if (word == "if")
      readIf(made, opening);
    else if (word == "for")
      readFor(made, opening);
    else if (word == "set")
      readSet(made, opening);
    else if (word == "filter")
      readFilter(made, opening);
    else if (word == "with")
      readWith(made, opening);
    else if (word == "macro" || word == "call")
      readFunction(made, opening);
    else if (word == "generation")
      readGeneration(made, opening);
    else if (word == "break" || word == "continue")
      readJump(made, opening);
    else
      refuseWord(opening);
    return made;
  }

  [[noreturn]] void refuseWord(const Lexeme& word) const {
    const std::string tag = fmt::format("{{% {} %}}", printable(word.text, 30));
    if (isAmong(word.text, "autoescape block extends from import include print")) unsupported(tag, word.line);
    if (!word.text.starts_with("end") && !isAmong(word.text, "else elif"))
      refuseSyntax(fmt::format("Jinja has no {}", tag), word.line);
    if (open_.empty()) refuseSyntax(fmt::format("this {} is in no block", tag), word.line);
    refuseSyntax(fmt::format("this {} comes while the {{% {} %}} of line {} is open", tag, open_.back().text,
                             open_.back().line),
                 word.line);
  }

  /// Notes that the template gives these variables their values itself.
  void bind(const Expression& target) {
    if (isInLoop_ && target.kind == Expression::Kind::Name && target.name == "loop")
      refuseSyntax("'loop' cannot be set within a loop", target.line);
    if (target.kind == Expression::Kind::Tuple)
      for (const Expression& part : target.operands) bind(part);
    else if (target.kind != Expression::Kind::Attribute && code_.timesRead(target.name) == 0)
      namesOwn_.insert(target.name);
  }

  void readIf(Statement& statement, const Lexeme& opening) {
    statement.kind = Statement::Kind::If;
    const bool wasConditional = std::exchange(code_.isConditional, true);
    std::string_view end = "elif";
    while (end == "elif") {
      statement.expressions.push_back(code_.expressions(Conditionals::Excluded));
      end = addBlock(statement, opening, "elif else endif");
    }
    if (end == "else") addBlock(statement, opening, "endif");
    code_.isConditional = wasConditional;
  }

  void readFor(Statement& statement, const Lexeme& opening) {
    statement.kind = Statement::Kind::For;
    statement.expressions.push_back(code_.target());
    bind(statement.expressions.back());
    code_.expect("in");
    statement.expressions.push_back(code_.expressions(Conditionals::Excluded));
    if (code_.accept("if")) statement.expressions.push_back(code_.expression());
    if (code_.isAt("recursive")) unsupported("a recursive loop", opening.line);
    const bool wasInLoop = std::exchange(isInLoop_, true);
    const std::string_view end = addScope(statement, opening, "else endfor");
    isInLoop_ = wasInLoop;
    if (end == "else") addScope(statement, opening, "endfor");
  }

  Expression withFilters(Expression subject) {
    while (code_.accept("|")) subject = code_.filter(std::move(subject));
    return subject;
  }

  void readSet(Statement& statement, const Lexeme& opening) {
    statement.kind = Statement::Kind::Set;
    statement.expressions.push_back(code_.target());
    if (code_.accept("=")) {
      statement.expressions.push_back(code_.expressions());
    } else {
      statement.expressions.push_back(withFilters({Expression::Kind::BlockText, opening.line}));
      addScope(statement, opening, "endset");
    }
    bind(statement.expressions.front());
  }

  void readFilter(Statement& statement, const Lexeme& opening) {
    statement.kind = Statement::Kind::Filter;
    statement.expressions.push_back(withFilters(code_.filter({Expression::Kind::BlockText, opening.line})));
    addScope(statement, opening, "endfilter");
  }

  /// transformers marks the assistant's text with it, which changes nothing in the output.
  void readGeneration(Statement& statement, const Lexeme& opening) {
    statement.kind = Statement::Kind::With;
    addFunctionBody(statement, opening);
  }

  void readWith(Statement& statement, const Lexeme& opening) {
    statement.kind = Statement::Kind::With;
    while (code_.next().kind != Lexeme::Kind::StatementEnd) {
      if (!statement.expressions.empty()) code_.expect(",");
      statement.expressions.push_back(code_.target());
      code_.expect("=");
      statement.expressions.push_back(code_.expression());
    }
    addScope(statement, opening, "endwith");
  }

  void readParameters(std::vector<Expression>& parameters) {
    code_.expect("(");
    while (!code_.accept(")")) {
      if (!parameters.empty()) code_.expect(",");
      const bool needsDefault = !parameters.empty() && parameters.back().kind == Expression::Kind::Keyword;
      Expression parameter{Expression::Kind::Name, code_.next().line, code_.expectName()};
      if (needsDefault || code_.isAt("=")) {
        code_.expect("=");
        parameter.kind = Expression::Kind::Keyword;
        parameter.operands.push_back(code_.expression());
      }
      bind(parameter);
      parameters.push_back(std::move(parameter));
    }
  }

  void readFunction(Statement& statement, const Lexeme& opening) {
    const bool isMacro = opening.text == "macro";
    statement.kind = isMacro ? Statement::Kind::Macro : Statement::Kind::Call;
    statement.name = isMacro ? code_.expectName() : "caller";
    namesOwn_.insert(statement.name);
    if (isMacro || code_.isAt("(")) readParameters(statement.expressions);
    if (!isMacro) {
      statement.expressions.push_back(code_.expression());
      if (statement.expressions.back().kind != Expression::Kind::Call)
        refuseSyntax("this {% call %} calls nothing", opening.line);
    }
    addFunctionBody(statement, opening);
  }

  void readJump(Statement& statement, const Lexeme& opening) const {
    if (!isInLoop_) refuseSyntax(fmt::format("this {{% {} %}} is in no loop", opening.text), opening.line);
    statement.kind = opening.text == "break" ? Statement::Kind::Break : Statement::Kind::Continue;
  }

  ExpressionParser code_;
  /// The first words of the statements whose blocks are being read.
  std::vector<Lexeme> open_;
  Names namesOwn_{"loop", "varargs", "kwargs", "caller"};
  bool isInLoop_ = false;
};

}  // namespace

SyntaxTree parse(std::string_view source) {
  return StatementParser(source).run();
}

}  // namespace loupe::jinja
