#pragma once

#include "model/meaning/jinja/syntax_tree.h"

namespace loupe::jinja {

/// The source must have plain line ends. Throws a TemplateError.
SyntaxTree parse(std::string_view source);

}  // namespace loupe::jinja
