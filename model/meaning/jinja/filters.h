#pragma once

#include "model/meaning/jinja/arguments.h"

namespace loupe::jinja {

/// Whether Jinja has one of that name, which need not be supported here.
bool isFilter(std::string_view name);
bool isTest(std::string_view name);

Value applyFilter(std::string_view name, const Value& subject, Arguments& arguments);
bool applyTest(std::string_view name, const Value& subject, const Arguments& arguments);

using Filters = std::map<std::string_view, Value (*)(const Value& subject, Arguments&)>;

/// Those that make a text or a number, and those that go through items.
const Filters& textFilters();
const Filters& sequenceFilters();

}  // namespace loupe::jinja
