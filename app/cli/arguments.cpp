#include "app/cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <ranges>
#include <set>

#include "model/base/text/text.h"

namespace loupe::cli {

namespace {

/// "--atol,--ato,--at,--a". A shortened name means the first flag that starts with it.
std::string namesOf(std::string name, std::set<std::string>& taken) {
  std::vector<std::string> names;

  for (; !name.empty() && taken.insert(name).second; name.pop_back()) names.push_back("--" + name);
  return joined(names, ",");
}

}  // namespace

Arguments::Arguments(std::span<const std::string> words, std::span<const Flag> flags) {
  CLI::App parser;
  parser.allow_extras()->set_help_flag();
  std::set<std::string> taken;
  for (const Flag& flag : flags) {
    const auto keep = [this, name = flag.name](const std::string& value) {
      values_[name] = value;
      inOrder_.emplace_back(name, value);
    };
    std::string names = flag.isRisky ? fmt::format("--{}", flag.name) : namesOf(flag.name, taken);
    if (flag.name == std::string_view("output")) names = "-o,--output";
    if (flag.value.empty())
      parser.add_flag_callback(names, [keep] { keep(""); })->disable_flag_override()->trigger_on_parse();
    else
      parser.add_option_function<std::string>(names, keep)->trigger_on_parse();
  }
  const auto takesValue = [&](const std::string& name) {
    const CLI::Option* option = parser.get_option_no_throw(name);
    return option && option->get_expected_min() > 0;
  };
  std::vector<std::string> lastFirst;
  for (const std::string& word : words | std::views::reverse) {
    // Given "--slice=", CLI11 would take the next word for the value.
    if (word.ends_with('=') && takesValue(word.substr(0, word.size() - 1))) lastFirst.emplace_back();
    lastFirst.push_back(word);
  }
  try {
    parser.parse(lastFirst);
  } catch (const CLI::ParseError&) {
    if (takesValue(words.back())) throw UsageError("{} needs a value", words.back());
    throw UsageError("a flag that takes no value was given one");
  }
  operands_ = parser.remaining();
  const auto endOfFlags = std::ranges::find(operands_, "--");
  const std::span before(operands_.begin(), endOfFlags);
  // Later versions of CLI11 would take "-h" and the shortened "--h" for one name.
  if (std::ranges::count(before, "-h") > 0) values_["help"] = "";
  for (const std::string& word : before)
    if (word.size() > 1 && word[0] == '-' && word != "-h")
      throw UsageError("there is no flag {}", printable(word));
  if (endOfFlags != operands_.end()) operands_.erase(endOfFlags);
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  return has(flag) ? std::optional(values_.at(flag)) : std::nullopt;
}

std::optional<int> Arguments::count(const std::string& flag, int most) const {
  if (!has(flag)) return std::nullopt;
  const int number = parseNumber<int>(values_.at(flag)).value_or(0);
  if (number < 1 || number > most) {
    throw UsageError("--{} takes a whole number from 1 to {}, not '{}'", flag, most,
                     printable(values_.at(flag)));
  }
  return number;
}

std::optional<double> Arguments::amount(const std::string& flag) const {
  if (!has(flag)) return std::nullopt;
  const double number = parseNumber<double>(values_.at(flag)).value_or(-1);
  if (number >= 0) return number;
  throw UsageError("--{} takes a number such as 1e-5, not '{}'", flag, printable(values_.at(flag)));
}

}  // namespace loupe::cli
