#include "model/meaning/names/role.h"

#include <fmt/ranges.h>
#include <re2/set.h>
#include <algorithm>
#include <array>
#include <unordered_map>

#include "model/base/facts/facts.h"

namespace loupe {
namespace {

/// As the file of conventions spells them, in the order of their enumerations.
constexpr std::string_view kKindWords =
    "other token_embedding output_head attention_norm query key value query_key_value attention_output "
    "feed_forward_norm router gate up gate_up down norm";
constexpr std::string_view kTagWords =
    "parameter weight bias gain matrix stacked_experts embedding decoder_embedding position_ids "
    "relative_positions rotary_table conv1d batch_norm batch_norm_variance mask attention_scores bound "
    "optimizer_state running_statistic often_zero bookkeeping skipped_in_first_layer text_encoder side_tower "
    "prediction_layer shared_by_layers quantiser_scale from_formula";

std::unordered_map<std::string_view, ModuleKind> readKindsByEnding() {
  std::unordered_map<std::string_view, ModuleKind> kinds;
  for (const Facts::Row& row : facts("names", "kinds").rows())
    for (const std::string_view ending : std::span(row).subspan(1))
      kinds.emplace(ending, enumeratorFor<ModuleKind>(row.front(), kKindWords));
  return kinds;
}

/// All tags' patterns as one automaton, so that a name is read once.
struct TagPatterns {
  TagPatterns() {
    for (const Facts::Row& row : facts("names", "tags").rows()) {
      set.Add(fmt::format("(?i){}", fmt::join(std::span(row).subspan(1), "|")), nullptr);
      tags.push_back(enumeratorFor<Tag>(row.front(), kTagWords));
    }
    set.Compile();
  }

  re2::RE2::Set set{re2::RE2::Latin1, re2::RE2::UNANCHORED};
  std::vector<Tag> tags;
};

}  // namespace

Tags::Tags(std::string_view name) {
  static const TagPatterns kPatterns;
  std::vector<int> matches;
  kPatterns.set.Match({name.data(), name.size()}, &matches);
  for (const int match : matches) bits_ |= bitOf(kPatterns.tags[match]);
}

ModuleKind moduleKindOf(std::string_view tensorName) {
  static const auto kKinds = readKindsByEnding();
  constexpr size_t kLongestEnding = 40;
  if (!tensorName.ends_with(".weight") && !tensorName.ends_with(".bias")) return ModuleKind::Other;
  const std::string_view module = tensorName.substr(0, tensorName.rfind('.'));

  for (size_t start = module.size() - std::min(module.size(), kLongestEnding); start < module.size();
       ++start) {
    const bool startsAPart = start == 0 || module[start - 1] == '.';
    const auto found = startsAPart ? kKinds.find(module.substr(start)) : kKinds.end();
    if (found == kKinds.end()) continue;
    // Within a layer, "output" or "shared" means something else.
    const bool isOfTokens =
        found->second == ModuleKind::TokenEmbedding || found->second == ModuleKind::OutputHead;
    return isOfTokens && !numbersIn(module).empty() ? ModuleKind::Other : found->second;
  }
  return ModuleKind::Other;
}

bool isTokenEmbedding(std::string_view name) {
  return name.ends_with(".weight") && moduleKindOf(name) == ModuleKind::TokenEmbedding;
}

bool isOutputHead(std::string_view name) {
  return name.ends_with(".weight") && moduleKindOf(name) == ModuleKind::OutputHead;
}

}  // namespace loupe
