#include "model/answers/compare/report/learned_rules.h"

#include <algorithm>
#include <map>

#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

/// A name as the text between its numbers, and those.
struct NameParts {
  std::vector<std::string> texts;
  std::vector<int64_t> numbers;

  explicit NameParts(std::string_view name) {
    size_t done = 0;
    for (const NumberInName& number : numbersIn(name)) {
      texts.emplace_back(name.substr(done, number.start - done));
      numbers.push_back(number.value);
      done = number.end;
    }
    texts.emplace_back(name.substr(done));
  }
};

/// One pair, with the numbers that may change from layer to layer set apart.
struct Example {
  NameParts source;
  NameParts target;   ///< an expert's number follows those of its name
  std::string steps;  ///< with "{}" for that number
};

using Examples = std::vector<Example>;

/// Head counts go by their names, so that the rule serves other sizes too.
std::string stepText(const Transform& step, const HeadCounts& counts) {
  const bool countsHeads = step.kind >= Transform::Kind::Permute && step.kind <= Transform::Kind::Ungroup &&
                           step.arguments.size() == 1;
  std::string text = step.text();
  if (!countsHeads || counts.heads == counts.keyValueHeads ||
      (step.whole(0) != counts.heads && step.whole(0) != counts.keyValueHeads))
    return text;
  return fmt::format("{}({})", text.substr(0, text.find('(')),
                     step.whole(0) == counts.heads ? "heads" : "kv_heads");
}

Example exampleOf(const Pair& pair, const Comparison& comparison) {
  Example example{NameParts(pair.source.tensor->name), NameParts(pair.converted.tensor->name)};
  for (const size_t side : {comparison.source, comparison.converted()}) {
    for (const Transform& step : pair.side(side).transforms) {
      const bool isExpert = step.kind == Transform::Kind::Expert;
      if (isExpert) example.target.numbers.push_back(step.whole(0));
      example.steps += " " + (isExpert ? "expert({})" : stepText(step, comparison.headCounts));
    }
  }
  return example;
}

/// The rule that gives just these examples among `namesakes`, the numbers of all sources that are named
/// alike.
std::optional<std::string> ruleFor(std::span<const Example> examples,
                                   const std::vector<std::vector<int64_t>>& namesakes) {
  const Example& first = examples.front();
  const auto all = [&](const auto& holds) { return std::ranges::all_of(examples, holds); };
  std::string pattern = literalPattern(first.source.texts.front());
  std::vector<size_t> groups;
  std::vector<size_t> fixed;
  for (size_t i = 0; i < first.source.numbers.size(); ++i) {
    const bool varies =
        !all([&](const Example& each) { return each.source.numbers[i] == first.source.numbers[i]; });
    (varies ? groups : fixed).push_back(i);
    pattern += (varies ? R"((\d+))" : std::to_string(first.source.numbers[i])) +
               literalPattern(first.source.texts[i + 1]);
  }
  const auto matches = [&](const std::vector<int64_t>& numbers) {
    return std::ranges::all_of(fixed, [&](size_t i) { return numbers[i] == first.source.numbers[i]; });
  };
  if (examples.size() > 1 &&
      (groups.size() > 9 || std::ranges::count_if(namesakes, matches) != std::ssize(examples)))
    return std::nullopt;

  std::vector<std::string> numbers;
  for (size_t j = 0; j < first.target.numbers.size(); ++j) {
    const auto group = std::ranges::find_if(groups, [&](size_t i) {
      return all([&](const Example& each) { return each.target.numbers[j] == each.source.numbers[i]; });
    });
    if (group == groups.end() &&
        !all([&](const Example& each) { return each.target.numbers[j] == first.target.numbers[j]; }))
      return std::nullopt;
    numbers.push_back(group == groups.end() ? std::to_string(first.target.numbers[j])
                                            : fmt::format("\\{}", group - groups.begin() + 1));
  }
  std::string target = literalTarget(first.target.texts.front());
  for (size_t j = 1; j < first.target.texts.size(); ++j)
    target += numbers[j - 1] + literalTarget(first.target.texts[j]);
  return fmt::format("{} -> {}{}\n", asMapWord(pattern), asMapWord(target),
                     fmt::format(fmt::runtime(first.steps), numbers.empty() ? "" : numbers.back()));
}

}  // namespace

std::string learnedRules(const Comparison& comparison) {
  using Texts = std::vector<std::string>;
  std::map<std::tuple<Texts, Texts, std::string>, Examples> alike;
  std::string copies;
  for (const Pair& pair : comparison.pairs) {
    if (pair.tiedTo && pair.status() == PairStatus::Explained && !isOutputHead(pair.mainSide().tensor->name))
      copies += fmt::format("{} unpaired a copy of the embedding\n",
                            asMapWord(literalPattern(pair.mainSide().tensor->name)));
    if (pair.pairedBy != PairedBy::Values) continue;
    Example example = exampleOf(pair, comparison);
    alike[{example.source.texts, example.target.texts, example.steps}].push_back(std::move(example));
  }
  if (alike.empty()) return {};
  std::map<Texts, std::vector<std::vector<int64_t>>> namesakes;
  for (const TensorInfo& tensor : comparison.checkpoints[comparison.source]->tensors) {
    NameParts parts(tensor.name);
    namesakes[parts.texts].push_back(std::move(parts.numbers));
  }

  std::string text =
      "# Inferred from the values of one pair of models. Check each rule against the converter.\n";
  if (const std::string architecture = architectureOf(*comparison.checkpoints[comparison.converted()]);
      !architecture.empty() && comparison.family.empty())
    text += fmt::format("architecture {}\n", asMapWord(printable(architecture, 100)));
  for (const auto& [key, examples] : alike) {
    const auto& others = namesakes[examples.front().source.texts];
    if (const auto rule = ruleFor(examples, others)) {
      text += *rule;
      continue;
    }
    for (const Example& example : examples) text += ruleFor({&example, 1}, others).value_or("");
  }
  return text + copies;
}

}  // namespace loupe
