#include "model/answers/diagram/plans.h"

#include <algorithm>
#include <array>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe::diagram {
namespace {

/// As the file spells them, in the order of their enumerations.
constexpr std::string_view kNodeKindWords = "matrix table weights norm filter step product source end";
constexpr std::string_view kPartWords = "embedding norm attention feed_forward experts state_space";
constexpr std::string_view kPlaceWords = "on beside mixer";

Node nodeFrom(const Facts::Row& row, Part ofBlock) {
  const auto widthName = [](std::string_view word) { return word == "-" ? std::string_view() : word; };
  Node node{.slot = row[0],
            .kind = enumeratorFor<Node::Kind>(row[1], kNodeKindWords),
            .part = ofBlock,
            .lane = parseNumber<int>(row[2]),
            .inputs = widthName(row[3]),
            .outputs = widthName(row[4]),
            .title = titleFrom(row[5]),
            .sources = {row.begin() + 6, row.end()}};
  if (node.kind == Node::Kind::Norm) node.part = Part::Norm;
  if (facts("wiring", "slots of experts").lists(node.slot)) node.part = Part::Experts;
  return node;
}

std::vector<Plan> readPlans(std::string_view heading) {
  std::vector<Plan> plans;
  for (const Facts::Row& row : facts("wiring", heading).rows()) {
    const auto part = enumeratorFor<Part>(row[1], kPartWords);
    Plan plan{row[0], enumeratorFor<Plan::Place>(row[2], kPlaceWords), {row.begin() + 3, row.end()}};
    if (plan.place == Plan::Place::On) {
      plan.nodes.push_back(nodeFrom(facts("wiring", "blocks on the stream").rowOf(plan.name), part));
      plan.nodes.push_back({.kind = Node::Kind::End, .sources = {plan.name}});
    } else {
      for (const Facts::Row& node : facts("wiring", fmt::format("block {}", plan.name)).rows())
        plan.nodes.push_back(nodeFrom(node, part));
    }
    plans.push_back(std::move(plan));
  }
  return plans;
}

bool isUnknownNorm(const Module& module) {
  return module.slot.empty() && facts("wiring", "names of norms").matches(lowerCase(module.name));
}

bool holds(std::string_view choice, const Circumstances& circumstances, const Modules& modules) {
  constexpr std::string_view kType = "type=";
  constexpr std::string_view kSetting = "setting=";
  if (choice.starts_with(kType)) return circumstances.settings.modelType() == choice.substr(kType.size());
  if (choice.starts_with(kSetting))
    return statedFlag(circumstances.settings[choice.substr(kSetting.size())].value).value_or(false);
  if (choice == "unknown_norm") return std::ranges::any_of(modules, isUnknownNorm);
  return circumstances.words.contains(choice) || moduleIn(modules, choice) != nullptr;
}

void renameSlot(Modules& modules, std::string_view from, std::string_view to) {
  for (Module& module : modules)
    if (module.slot == from) module.slot = to == "-" ? std::string_view() : to;
}

}  // namespace

const std::vector<Plan>& plansFor(Where where) {
  static const std::array kPlans{readPlans("blocks before the layers"), readPlans("blocks of a layer"),
                                 readPlans("blocks after the layers"), readPlans("blocks of a projector")};
  return kPlans[static_cast<size_t>(where)];
}

std::string titleFrom(std::string_view word) {
  std::string title(word);
  std::ranges::replace(title, '_', ' ');
  return title;
}

bool Circumstances::meet(std::span<const std::string_view> condition, const Modules& modules) const {
  return std::ranges::all_of(condition, [&](std::string_view term) {
    const bool isDenied = term.starts_with('!');
    const auto isSo = [&](std::string_view choice) { return holds(choice, *this, modules); };
    return std::ranges::any_of(split(term.substr(isDenied ? 1 : 0), '|'), isSo) != isDenied;
  });
}

bool Circumstances::meetAny(std::string_view heading, const Modules& modules) const {
  return std::ranges::any_of(facts("wiring", heading).rows(),
                             [&](const Facts::Row& condition) { return meet(condition, modules); });
}

void applyReadings(Modules& modules, const Circumstances& circumstances, const Checkpoint& checkpoint) {
  for (const Facts::Row& row : facts("wiring", "readings").rows())
    if (moduleIn(modules, row[0]) && circumstances.meet(std::span(row).subspan(2), modules))
      renameSlot(modules, row[0], row[1]);

  const auto valuesIn = [&](std::string_view slot) -> int64_t {
    const Module* module = moduleIn(modules, slot);
    const std::optional<TensorId> weight = module ? module->shown : std::nullopt;
    return weight ? checkpoint.tensor(*weight).count() : 0;
  };
  for (const Facts::Row& row : facts("wiring", "fused gates").rows())
    if (valuesIn(row[0]) > 0 && valuesIn(row[0]) / 2 == valuesIn(row[1]) && !moduleIn(modules, row[2]))
      renameSlot(modules, row[0], row[3]);
}

}  // namespace loupe::diagram
