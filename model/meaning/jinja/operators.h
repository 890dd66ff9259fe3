#pragma once

#include "model/meaning/jinja/value.h"

namespace loupe::jinja {

bool areEqual(const Value& left, const Value& right);
/// Throws if the two have no order.
bool isLess(const Value& left, const Value& right);
bool contains(const Value& container, const Value& item);
/// `sign` is one of == != < <= > >=, "in" or "not in".
bool compare(std::string_view sign, const Value& left, const Value& right);

/// `sign` is one of + - * / // % ** ~.
Value calculate(std::string_view sign, const Value& left, const Value& right);
/// As int() does it.
int64_t truncated(double number);

}  // namespace loupe::jinja
