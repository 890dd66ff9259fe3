#pragma once

#include "model/meaning/jinja/value.h"

namespace loupe::jinja {

/// A method of one of Python's plain types, bound to the object. Nothing if the type has none of that name.
/// One that would change the object is undefined, as in transformers' sandbox.
std::optional<Value> findMethod(const Value& object, std::string_view name);

/// A dictionary's entries, each as a tuple.
Values pairsOf(const Dict& dict);

}  // namespace loupe::jinja
