#include "model/meaning/jinja/globals.h"

#include <fmt/chrono.h>
#include <re2/re2.h>

#include "model/base/text/text.h"
#include "model/meaning/jinja/arguments.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

Value raiseException(const Arguments& arguments) {
  throw TemplateError(TemplateError::Kind::Raised, textOf(required(arguments.bind("message")[0])));
}

Value makeRange(const Arguments& arguments) {
  // That of Jinja's sandbox.
  constexpr int64_t kLongestRange = 100'000;
  const auto [first, second, third] = arguments.bind("", "", "");
  const int64_t step = integerOr(third, 1);
  const int64_t stop = integerOr(required(second ? second : first), 0);
  if (step == 0) fail("the step of a range is zero");
  List range{.kind = List::Kind::Range};
  for (int64_t number = second ? integerOr(first, 0) : 0; step > 0 ? number < stop : number > stop;) {
    if (std::ssize(range.items) == kLongestRange)
      fail("a range passes Jinja's limit of {} items", kLongestRange);
    range.items.emplace_back(number);
    if (__builtin_add_overflow(number, step, &number)) break;
  }
  arguments.budget.spend(std::ssize(range.items));
  return range;
}

Dict dictOfArguments(const Arguments& arguments) {
  if (arguments.positional.size() > 1) fail("a dict is made from one value at most");
  Dict dict;
  for (const Value& source : arguments.positional) {
    arguments.budget.spendOn(source);
    if (const Dict* copied = source.defined().dict()) {
      dict = *copied;
      continue;
    }
    for (const Value& entry : itemsOf(source)) {
      const Values pair = itemsOf(entry);
      if (pair.size() != 2) fail("a dict is made from pairs");
      dict.set(pair[0], pair[1]);
    }
  }
  for (const auto& [name, value] : arguments.named) dict.set(name, value);
  return dict;
}

Value makeNamespace(std::deque<Namespace>& namespaces, const Arguments& arguments) {
  // It is never freed while the template runs, so it counts as its memory would.
  constexpr int64_t kStepsOfEntry = 4;
  Namespace& attributes = namespaces.emplace_back();
  arguments.budget.spend(kStepsOfEntry);
  for (const auto& [key, value] : dictOfArguments(arguments).entries) {
    const std::string name(requiredText(key));
    if (name.starts_with('_')) fail("a namespace may not have the attribute '{}'", printable(name, 50));
    arguments.budget.spend(kStepsOfEntry);
    attributes[name] = value;
  }
  return Value(&attributes);
}

/// One directive, such as "%d". The names are English, as in Python unless a program asks for others.
std::string timeField(std::string_view directive, const std::tm& now) {
  static const re2::RE2 kKnown("%(-?[deHIjmMSy]|[aAbBcDFhnpRtTuUVwWxXYzZ%])");
  if (!re2::RE2::FullMatch(std::string(directive), kKnown))
    unsupported(fmt::format("the time format '{}'", printable(directive)));
  // Python's datetime.now() knows of no time zone.
  if (directive == "%z" || directive == "%Z") return "";
  const std::string text = fmt::format(fmt::runtime(std::string("{:%") + directive.back() + '}'), now);
  const bool dropsPadding = directive[1] == '-';
  return dropsPadding ? text.substr(std::min(text.find_first_not_of("0 "), text.size() - 1)) : text;
}

Value formatTime(const Arguments& arguments, const std::tm& now) {
  constexpr int64_t kStepsOfField = 20;
  const auto [stated] = arguments.bind("format");
  std::string_view pattern = requiredText(stated);
  arguments.budget.spendOn(required(stated));
  std::string text;
  for (size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%')) {
    arguments.budget.spend(kStepsOfField);
    const std::string_view directive = pattern.substr(at, pattern.substr(at).starts_with("%-") ? 3 : 2);
    append(text, pattern.substr(0, at));
    append(text, timeField(directive, now));
    pattern.remove_prefix(at + directive.size());
  }
  return text.append(pattern);
}

}  // namespace

Namespace globalFunctions(std::deque<Namespace>& namespaces, const std::tm& now) {
  Namespace globals;
  const auto offer = [&](const std::string& name, std::function<Value(Arguments&)> call) {
    globals[name] = Function{name, std::move(call)};
  };
  offer("raise_exception", raiseException);
  offer("range", makeRange);
  offer("dict", dictOfArguments);
  offer("namespace",
        [&namespaces](const Arguments& arguments) { return makeNamespace(namespaces, arguments); });
  offer("strftime_now", [now](const Arguments& arguments) { return formatTime(arguments, now); });
  for (const std::string name : {"cycler", "joiner", "lipsum"})
    offer(name, [name](const Arguments& /*arguments*/) -> Value { unsupported(name); });
  return globals;
}

}  // namespace loupe::jinja
