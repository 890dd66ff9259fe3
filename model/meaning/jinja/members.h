#pragma once

#include "model/meaning/jinja/value.h"

/// What Jinja's sandbox lets a template reach within a value. What is not there is undefined.
namespace loupe::jinja {

/// `object.name`: a method if there is one of that name, and else the item.
Value attributeOf(const Value& object, std::string_view name);
/// `object[key]`: the item if there is one, and else the method.
Value itemOf(const Value& object, const Value& key);
/// `object[start:stop:step]`, where None stands for a part that is left out.
Value sliceOf(const Value& object, const Value& start, const Value& stop, const Value& step);

}  // namespace loupe::jinja
