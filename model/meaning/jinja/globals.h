#pragma once

#include <ctime>

#include "model/meaning/jinja/value.h"

namespace loupe::jinja {

/// The functions that transformers offers a template. `namespaces` keeps those that the template makes, and
/// must outlive its values.
Namespace globalFunctions(std::deque<Namespace>& namespaces, const std::tm& now);

}  // namespace loupe::jinja
