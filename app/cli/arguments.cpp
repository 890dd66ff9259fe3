#include "app/cli/arguments.h"

#include <getopt.h>
#include <algorithm>

#include "model/tensor/text.h"

namespace loupe::cli {

Arguments::Arguments(std::vector<std::string> words, std::span<const Flag> flags) {
  std::vector<option> options;
  for (const Flag& flag : flags)
    options.push_back({flag.name, flag.value.empty() ? no_argument : required_argument});
  options.emplace_back();
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  optind = 0;
  while (true) {
    const char* word = argv[std::max(optind, 1)];
    int index = 0;
    // The leading '-' hands over operands in place, and the ':' tells a missing value from an unknown flag.
    switch (::getopt_long(static_cast<int>(words.size()), argv.data(), "-:h", options.data(), &index)) {
      case -1: operands_.insert(operands_.end(), words.begin() + optind, words.end()); return;
      case 0: values_[flags[index].name] = optarg ? optarg : ""; break;
      case 1: operands_.emplace_back(optarg); break;
      case 'h': values_["help"] = ""; break;
      case ':': throw UsageError(concat(printable(word), " needs a value"));
      default: throw UsageError(concat("there is no flag ", printable(word)));
    }
  }
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  return has(flag) ? std::optional(values_.at(flag)) : std::nullopt;
}

std::optional<int> Arguments::count(const std::string& flag, int most) const {
  if (!has(flag)) return std::nullopt;
  const int number = parseNumber<int>(values_.at(flag)).value_or(0);
  if (number < 1 || number > most) {
    throw UsageError(concat("--", flag, " takes a whole number from 1 to ", most, ", not '",
                            printable(values_.at(flag)), "'"));
  }
  return number;
}

std::optional<double> Arguments::amount(const std::string& flag) const {
  if (!has(flag)) return std::nullopt;
  const double number = parseNumber<double>(values_.at(flag)).value_or(-1);
  if (number >= 0) return number;
  throw UsageError(
      concat("--", flag, " takes a number such as 1e-5, not '", printable(values_.at(flag)), "'"));
}

}  // namespace loupe::cli
