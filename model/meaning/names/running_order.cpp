#include "model/meaning/names/running_order.h"

#include <re2/re2.h>
#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <numeric>
#include <set>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// The patterns of each row of [steps], which follow its block and its certainty.
std::deque<Facts> readSteps() {
  std::deque<Facts> steps;
  for (const Facts::Row& row : facts("names", "steps").rows())
    steps.emplace_back(std::vector<Facts::Row>{{row.begin() + 2, row.end()}});
  return steps;
}

/// With one word for the usual names of attention, and one for those of the feed-forward part.
std::string withPlainBlockName(std::string rest) {
  for (const Facts::Row& row : facts("names", "blocks of a layer").rows()) {
    for (const std::string_view name : std::span(row).subspan(1))
      if (rest == name || rest.starts_with(fmt::format("{}.", name)))
        return rest.replace(0, name.size(), row.front());
  }
  return rest;
}

/// Where every number ends its name, as in llama.cpp's "ffn_out-3", it has to be put first.
void putLayersFirst(std::vector<std::string>& names) {
  static const re2::RE2 kTrailing(R"((\D*[-_])(\d+))", re2::RE2::Latin1);
  const auto fits = [](const std::string& name) {
    return name.find_first_of(kDigits) == std::string::npos || re2::RE2::FullMatch(name, kTrailing);
  };
  if (std::ranges::all_of(names, fits))
    for (std::string& name : names) re2::RE2::Replace(&name, kTrailing, R"(\2.\1)");
}

}  // namespace

RunningOrder::Stage RunningOrder::stageOf(std::string_view name) {
  const size_t digit = name.find_first_of(kDigits);
  const bool isOfEncoder = facts("names", "encoders").matches(name.substr(0, digit));
  if (digit != std::string::npos || facts("names", "unnumbered layers").matches(name))
    return isOfEncoder ? Stage::Encoder : Stage::Layers;
  if (facts("names", "outputs").matches(name)) return Stage::Output;
  if (facts("names", "inputs").matches(name))
    return facts("names", "decoders").matches(name) ? Stage::DecoderInput : Stage::Input;
  return isOfEncoder ? Stage::EncoderEnd : Stage::Rest;
}

void RunningOrder::placeInLayer(Module& module, std::string dotted) {
  static const std::deque<Facts> kSteps = readSteps();
  std::ranges::replace(dotted, '_', '.');
  // The tilde sorts after every name of a part.
  module.sortKey = dotted + ".~";
  const SplitName parts = splitAtLayer(dotted);
  module.isTable = !parts.layer && facts("names", "tables").matches(module.name);
  if (module.isTable) module.sortKey.insert(0, " ");
  if (!parts.layer) return;
  module.stack = parts.stack;
  module.layer = *parts.layer;
  const std::string_view inLayer =
      std::string_view(dotted).substr(parts.prefix.size() + std::to_string(module.layer).size());
  const std::string rest = withPlainBlockName(parts.rest);
  const auto found = std::ranges::find_if(kSteps, [&](const Facts& step) { return step.matches(rest); });
  module.step = static_cast<int>(found - kSteps.begin());
  module.sortKey = fmt::format("{}{}.{}.{}.~", parts.prefix, module.layer, module.step, inLayer);
  if (found == kSteps.end()) return;
  const Facts::Row& row = facts("names", "steps").rows()[module.step];
  const std::map<std::string_view, Block> blocks{
      {"attention", Block::Attention}, {"feed_forward", Block::FeedForward}, {"end", Block::End}};
  module.block = blocks.at(row[0]);
  module.isStepKnown = row[1] == "here";
}

RunningOrder::RunningOrder(std::span<const std::string_view> names) : modules_(names.size()) {
  std::vector<std::string> keys(names.size());
  std::ranges::transform(names, keys.begin(), lowerCase);
  for (size_t i = 0; i < names.size(); ++i) modules_[i] = {keys[i], stageOf(keys[i])};
  putLayersFirst(keys);
  std::set<std::string_view> stacks;
  for (size_t i = 0; i < names.size(); ++i) {
    placeInLayer(modules_[i], std::move(keys[i]));
    if (modules_[i].layer >= 0) stacks.insert(modules_[i].stack);
  }
  stacks_ = stacks.size();
}

std::vector<int> RunningOrder::presumed() const {
  std::vector<int> order(modules_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int first, int second) {
    const Module& a = modules_[first];
    const Module& b = modules_[second];
    return a.stage != b.stage ? a.stage < b.stage : naturalLess(a.sortKey, b.sortKey);
  });
  return order;
}

std::string RunningOrder::layerOf(int module) const {
  const Module& found = modules_[module];
  if (found.layer < 0) {
    constexpr auto kPlaces = std::to_array<std::string_view>(
        {"the modules before the layers", "", "the modules after the encoder's layers",
         "the modules before the decoder's layers", "", "the modules after the layers",
         "the modules after the layers"});
    return std::string(stacks_ > 0 ? kPlaces[static_cast<size_t>(found.stage)] : "");
  }
  return stacks_ > 1 ? fmt::format("layer {} of {}", found.layer, printable(found.stack, 100))
                     : fmt::format("layer {}", found.layer);
}

bool RunningOrder::contains(const Module& outer, const Module& inner) {
  if (inner.name.size() <= outer.name.size() || !inner.name.starts_with(outer.name)) return false;
  const char separator = inner.name.find('.') == std::string::npos ? '_' : '.';
  return inner.name[outer.name.size()] == separator;
}

bool RunningOrder::cannotRunAfter(int first, int second) const {
  const Module& a = modules_[first];
  const Module& b = modules_[second];
  if (contains(a, b) || contains(b, a)) return contains(b, a);
  // Outside the layers, only a table and the last norm have a known place.
  if (a.layer < 0) return a.isTable || (a.stage < b.stage && containsAny(a.name, "norm ln_f"));
  if (a.block == Block::Unknown || b.block == Block::Unknown) return false;
  if (a.block != b.block) return a.block < b.block;
  return a.isStepKnown && b.isStepKnown && a.step <= b.step;
}

bool RunningOrder::isStrayDropout(int module) const {
  const Module& found = modules_[module];
  return !found.isStepKnown && (found.name.ends_with("dropout") || found.name.ends_with("drop"));
}

bool RunningOrder::allows(std::span<const int> order) const {
  // For each stack, the last module that has run, and the latest block of its layer.
  std::map<std::string_view, std::pair<const Module*, Block>> reached;
  for (const int number : order) {
    const Module& module = modules_[number];
    if (module.layer < 0) continue;
    auto& [last, block] = reached[module.stack];
    if (last && (module.layer < last->layer || contains(*last, module))) return false;
    if (!last || module.layer > last->layer) block = Block::Attention;
    last = &module;
    // Where attention and the feed-forward part run side by side, both of their norms come first.
    if (!module.isStepKnown || module.name.find("norm") != std::string::npos) continue;
    if (module.block < block) return false;
    block = module.block;
  }
  return !reached.empty();
}

std::vector<int> runningOrderOf(std::span<const std::string_view> names) {
  return RunningOrder(names).presumed();
}

}  // namespace loupe
