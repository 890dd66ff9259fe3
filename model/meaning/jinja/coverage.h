#pragma once

#include <unordered_set>

#include "model/meaning/jinja/arguments.h"
#include "model/meaning/jinja/syntax_tree.h"

namespace loupe::jinja {

/// The parts of one template that its renderings have reached so far.
struct Coverage {
  std::unordered_set<const Statement*> statements;
  std::unordered_set<const Expression*> expressions;
  Budget budget;
};

/// See Template::untriedParts.
std::set<std::string> untriedPartsOf(const SyntaxTree& tree, const Coverage& coverage, std::string_view seen);

}  // namespace loupe::jinja
