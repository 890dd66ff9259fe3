#include "model/meaning/names/names.h"

#include <fmt/ranges.h>
#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

std::vector<TrainerWrapper> readTrainerWrappers() {
  std::vector<TrainerWrapper> wrappers;
  for (const Facts::Row& row : facts("names", "wrappers of trainers").rows())
    wrappers.push_back({.text = row[0],
                        .isFaultAnywhere = row[1] == "anywhere",
                        .rightfulPart = row[2] == "-" ? "" : row[2],
                        .maker = fmt::format("{}", fmt::join(std::span(row).subspan(3), " "))});
  return wrappers;
}

}  // namespace

std::string_view withoutPrefixes(std::string_view name, std::span<const std::string_view> prefixes) {
  while (true) {
    const auto found =
        std::ranges::find_if(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
    if (found == prefixes.end()) return name;
    name.remove_prefix(found->size());
  }
}

std::string_view unwrapped(std::string_view name) {
  static const Facts& wrappers = facts("names", "wrappers");
  return withoutPrefixes(name, wrappers.words());
}

std::string_view withoutWeightEnding(std::string_view name) {
  constexpr std::string_view kEnding = ".weight";
  if (name.ends_with(kEnding)) name.remove_suffix(kEnding.size());
  return name;
}

const std::vector<TrainerWrapper>& trainerWrappers() {
  static const std::vector<TrainerWrapper> kWrappers = readTrainerWrappers();
  return kWrappers;
}

bool holdsExperts(std::string_view module) {
  static const Facts& kEndings = facts("names", "lists of experts");
  return std::ranges::any_of(kEndings.words(),
                             [&](std::string_view ending) { return module.ends_with(ending); });
}

std::vector<NumberInName> numbersIn(std::string_view name) {
  std::vector<NumberInName> numbers;
  std::string_view previous;
  for (const std::string_view part : split(name, '.')) {
    const auto start = static_cast<size_t>(part.data() - name.data());
    const int value = parseNumber<int>(part).value_or(-1);
    const bool hasLeadingZero = part.size() > 1 && part.front() == '0';
    if (value >= 0 && !hasLeadingZero)
      numbers.push_back({start, start + part.size(), value, !numbers.empty() && holdsExperts(previous)});
    previous = part;
  }
  return numbers;
}

SplitName splitAtLayer(std::string_view name, size_t depth) {
  const std::vector<NumberInName> numbers = numbersIn(name);
  if (numbers.size() <= depth) return {.rest = std::string(unwrapped(name))};

  const NumberInName& layer = numbers[depth];
  SplitName parts{.prefix = name.substr(0, layer.start), .layer = layer.value};
  parts.stack = unwrapped(parts.prefix);
  if (parts.stack.ends_with('.')) parts.stack.remove_suffix(1);

  size_t done = std::min(layer.end + 1, name.size());
  for (const NumberInName& number : std::span(numbers).subspan(depth + 1)) {
    if (!number.countsExperts) continue;
    parts.expert = number.value;
    parts.rest.append(name.substr(done, number.start - done)).push_back('*');
    done = number.end;
  }
  parts.rest += name.substr(done);
  return parts;
}

}  // namespace loupe
