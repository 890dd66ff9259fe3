#include "model/answers/diagram/captions.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/answers/diagram/plans.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe::diagram {
namespace {

constexpr int64_t kLargestSize = 1 << 30;

std::optional<int64_t> asSize(std::optional<int64_t> number) {
  return number > 0 && number < kLargestSize ? number : std::nullopt;
}

std::vector<std::string> detailsOfAttention(const StackSizes& sizes, int layer) {
  std::vector<std::string> details;
  const std::optional<int64_t> heads = sizes.heads(layer);
  const std::optional<int64_t> shared = sizes.keyValueHeads(layer);
  if (heads) details.push_back(plural(*heads, "head"));
  if (heads && shared && shared != heads) details.push_back(plural(*shared, "KV head"));
  if (const auto window = sizes.window(layer)) details.push_back("window " + groupDigits(*window));
  return details;
}

std::optional<std::string> choiceOfExperts(const StackSizes& sizes, int layer) {
  const std::optional<int64_t> all = sizes.experts(layer);
  const std::optional<int64_t> used = sizes.expertsUsed(layer);
  if (!all || !used || *used > *all) return std::nullopt;
  return fmt::format("{} of {}", *used, groupDigits(*all));
}

/// Only the first difference that is found.
std::string distinctionOf(const LayerKind& kind, const LayerKind& usual, const Checkpoint& checkpoint) {
  const auto weightsOf = [&](const LayerKind& each) {
    std::map<std::string_view, std::pair<std::string, Shape>> byModule;
    for (const Box* box : each.boxes())
      if (const auto shown = box->shown)
        byModule[box->module] = {printable(box->title, 40), checkpoint.tensor(*shown).shape};
    return byModule;
  };
  const auto own = weightsOf(kind);
  const auto others = weightsOf(usual);
  for (const auto& [module, weight] : others) {
    if (!own.contains(module)) return "without " + weight.first;
    if (own.at(module) != weight) return "with another shape of " + weight.first;
  }
  for (const auto& [module, weight] : own)
    if (!others.contains(module)) return "with " + weight.first;
  return {};
}

/// The values that occur in a stack's layers.
struct SizesSeen {
  std::set<int64_t> widths;
  std::set<int64_t> inner;
  std::set<int64_t> heads;
  std::set<int64_t> keyValueHeads;
  std::string experts;

  void add(const LayerKind& kind, const StackSizes& sizes) {
    const int layer = kind.layers.front();
    note(widths, kind.width);
    for (const Box* box : kind.boxes()) {
      if (box->slot == "experts_sum") experts = choiceOfExperts(sizes, layer).value_or("");
      if (box->slot != "attention") continue;
      note(heads, sizes.heads(layer));
      note(keyValueHeads, sizes.keyValueHeads(layer));
    }
    for (const Block& block : kind.blocks)
      for (const Line& line : block.lines)
        if (line.to != kStream && block.boxes[line.to].slot == "ffn_down" && line.fault.empty())
          note(inner, line.width);
  }

  static void note(std::set<int64_t>& values, std::optional<int64_t> value) {
    if (value) values.insert(*value);
  }
};

/// Each value that occurs, as in "512" or "1,536 to 4,096".
std::string rangeText(const std::set<int64_t>& values) {
  if (values.empty()) return {};
  const std::string first = groupDigits(*values.begin());
  return values.size() == 1 ? first : fmt::format("{} to {}", first, groupDigits(*values.rbegin()));
}

/// The parameters of the experts that a token is not sent to. Nothing if there are none, or that is not
/// known.
std::optional<int64_t> idleParametersOf(const Diagram& diagram, const Stack& main, const StackSizes& sizes) {
  const Facts::Row& routed = facts("wiring", "slots of experts").rows().front();
  const auto isLooseExpert = [](const Box& box) { return box.experts > 0 || box.part == Part::Experts; };
  double idle = 0;
  for (const LayerKind& kind : main.kinds) {
    if (std::ranges::any_of(kind.unconnected, isLooseExpert)) return std::nullopt;
    for (const Block& block : kind.blocks) {
      for (const Box& box : block.boxes) {
        if (std::ranges::count(routed, box.slot) == 0) continue;
        for (const auto& [layer, tensors] : box.tensorsByLayer) {
          if (!choiceOfExperts(sizes, layer)) return std::nullopt;
          const double share = 1.0 * sizes.expertsUsed(layer).value_or(1) / sizes.experts(layer).value_or(1);
          idle += (1 - share) * diagram.checkpoint->totalsOf(tensors).parameters;
        }
      }
    }
  }
  return idle > 0 ? std::optional<int64_t>(std::llround(idle)) : std::nullopt;
}

}  // namespace

std::optional<int64_t> StackSizes::ofText(std::string_view name, int layer) const {
  const std::optional<Quantity> size = isOfText_ ? settings_.family().sizes.find(name, layer) : std::nullopt;
  return size ? asSize(statedWhole(Scalar(size->number))) : std::nullopt;
}

std::optional<int64_t> StackSizes::heads(int layer) const {
  const JsonTree* config = settings_.family().sizes.config;
  for (const std::string_view key : kind_.keysOfHeads) {
    const SettingValue stated = config ? configSetting(*config, key) : settings_[key];
    if (const auto heads = asSize(statedWhole(stated.value))) return heads;
  }
  return ofText("heads", layer);
}

std::optional<int64_t> StackSizes::keyValueHeads(int layer) const {
  return ofText("kv_heads", layer);
}

std::optional<int64_t> StackSizes::window(int layer) const {
  const std::optional<int64_t> window = ofText("window_in_force", layer);
  return window < ofText("context", layer).value_or(kLargestSize) ? window : std::nullopt;
}

void addCaptions(LayerKind& kind, const StackSizes& sizes) {
  const int layer = kind.layers.front();
  std::vector<std::string> names;
  for (Block& block : kind.blocks) {
    for (Box& box : block.boxes) {
      const Facts::Row* name = facts("wiring", "names of blocks").rowMatching(box.slot);
      if (name) names.push_back(titleFrom(name->back()));
      if (box.slot == "attention") box.details = detailsOfAttention(sizes, layer);
      if (box.slot == "attention" && sizes.window(layer) && name) names.back().insert(0, "sliding ");
      if (const auto choice = choiceOfExperts(sizes, layer); choice && box.slot == "experts_sum")
        box.details = {*choice + " experts"};
    }
  }
  kind.title = listed(names, names.size());
}

void tellApart(std::vector<LayerKind>& kinds, const Checkpoint& checkpoint) {
  std::map<std::string_view, const LayerKind*> commonestByTitle;
  for (const LayerKind& kind : kinds) {
    const LayerKind*& commonest = commonestByTitle[kind.title];
    if (!commonest || kind.layers.size() > commonest->layers.size()) commonest = &kind;
  }
  for (LayerKind& kind : kinds)
    if (!kind.title.empty())
      kind.distinction = distinctionOf(kind, *commonestByTitle[kind.title], checkpoint);
}

std::vector<std::pair<std::string, std::string>> figuresOf(const Diagram& diagram, const Stack& main,
                                                           const StackSizes& sizes) {
  SizesSeen seen;
  for (const LayerKind& kind : main.kinds) seen.add(kind, sizes);
  const int64_t parameters = diagram.checkpoint->totalsOf(diagram.checkpoint->allTensors()).parameters;
  const std::optional<int64_t> idle = idleParametersOf(diagram, main, sizes);
  // Packed codes that are not decoded are no count of parameters.
  const bool areCounted =
      std::ranges::all_of(diagram.checkpoint->tensors, &std::string::empty, &TensorInfo::caveat);
  std::vector<std::pair<std::string, std::string>> figures{
      {"parameters", areCounted ? humanCount(parameters) : ""},
      {"active", idle && areCounted ? humanCount(parameters - *idle) : ""},
      {"width", rangeText(seen.widths)},
      {"heads", rangeText(seen.heads)},
      {"KV heads", seen.keyValueHeads == seen.heads ? "" : rangeText(seen.keyValueHeads)},
      {"feed-forward", rangeText(seen.inner)},
      {"experts", seen.experts}};
  std::erase_if(figures, [](const auto& figure) { return figure.second.empty(); });
  return figures;
}

}  // namespace loupe::diagram
