#pragma once

#include <set>

#include "model/meaning/jinja/value.h"

namespace loupe::jinja {

struct Expression {
  enum class Kind : uint8_t {
    Literal,      ///< `value`
    Name,         ///< `name`
    List,         ///< the operands are its items
    Tuple,        ///< the same
    Dict,         ///< keys and values take turns
    Attribute,    ///< `name` of the operand
    Item,         ///< object, key
    Slice,        ///< object, start, stop, step
    Call,         ///< the function, then its arguments
    Filter,       ///< `name`, on the first operand; then its arguments
    Test,         ///< the same
    Keyword,      ///< an argument by `name`
    Spread,       ///< the argument *operand or **operand, by the stars in `name`
    Not,          ///< of the operand
    Sign,         ///< - or +, by `name`
    And,          ///< left, right
    Or,           ///< left, right
    Arithmetic,   ///< left `name` right
    Comparison,   ///< the first value, then a Comparand for each further one
    Comparand,    ///< `name` operand
    Conditional,  ///< condition, value, and the other value if there is one
    BlockText,    ///< what the body of a {% set %} or {% filter %} block gave
  };

  Kind kind = Kind::Literal;
  int line = 0;
  std::string name;
  std::vector<Expression> operands;
  Value value;
  /// Of the tree below it. Evaluating and freeing recurse that deep.
  int height = 0;
};

struct Statement;
using Block = std::vector<Statement>;
using Names = std::set<std::string, std::less<>>;

struct Statement {
  enum class Kind : uint8_t {
    Output,  ///< the expression
    If,      ///< a condition for each of the blocks, but for a last one that is the else
    For,     ///< target, sequence and maybe a condition; the body and maybe the else
    Set,     ///< target, value; the body of a block that gives the BlockText
    Filter,  ///< outputs an expression of the BlockText of its body
    With,    ///< targets and values take turns; the body
    Macro,   ///< `name`; the parameters, each a Name or a Keyword with its default; the body
    Call,    ///< the parameters of the body, and last the call that gets it as `caller`
    Break,
    Continue,
  };

  Kind kind = Kind::Output;
  int line = 0;
  std::vector<Expression> expressions;
  std::vector<Block> blocks;
  std::string name;
  /// For Macro and Call: which of `varargs`, `kwargs` and `caller` the body reads, and so accepts.
  Names specialNames;
};

struct SyntaxTree {
  Block body;
  /// The variables that it reads anywhere.
  Names namesRead;
  /// Those that a loop or a macro binds, or that it sets before it reads them.
  Names namesOwn;
  /// Those that the top level sets before it reads them. Jinja hides a given value of such a name from the
  /// start.
  Names namesHidden;
};

}  // namespace loupe::jinja
