#include "model/answers/compare/results/module_words.h"

#include <algorithm>
#include <map>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr size_t kLongestModuleName = 60;

std::string_view wordFor(ModuleKind kind) {
  using enum ModuleKind;
  switch (kind) {
    case TokenEmbedding: return "the embedding";
    case OutputHead: return "the output";
    case Query: return "Q";
    case Key: return "K";
    case Value: return "V";
    case QueryKeyValue: return "QKV";
    case AttentionOutput: return "O";
    case Router: return "the router";
    case Gate: return "gate";
    case Up: return "up";
    case GateUp: return "gate-up";
    case Down: return "down";
    case AttentionNorm:
    case FeedForwardNorm:
    case Norm: return "the norms";
    case Other: break;
  }
  return {};
}

/// As resources/facts/wiring.txt has it, which knows more names than the kinds do. Empty if it has none.
std::string_view slotOfModule(const SplitName& name) {
  const Facts::Row* row = facts("wiring", "modules of a layer").rowMatching(lowerCase(name.module()));
  return row != nullptr ? row->at(1) : "";
}

ModuleKind kindInSlot(std::string_view slot) {
  using enum ModuleKind;
  static const std::map<std::string_view, ModuleKind> kKinds{{"attn_q", Query},
                                                             {"attn_k", Key},
                                                             {"attn_v", Value},
                                                             {"attn_qkv", QueryKeyValue},
                                                             {"attn_output", AttentionOutput},
                                                             {"cross_q", Query},
                                                             {"cross_k", Key},
                                                             {"cross_v", Value},
                                                             {"cross_output", AttentionOutput},
                                                             {"ffn_gate", Gate},
                                                             {"ffn_up", Up},
                                                             {"ffn_down", Down},
                                                             {"experts_gate", Gate},
                                                             {"experts_up", Up},
                                                             {"experts_gate_up", GateUp},
                                                             {"experts_down", Down}};
  if (slot.find("norm") != std::string_view::npos) return Norm;
  const auto found = kKinds.find(slot);
  return found == kKinds.end() ? Other : found->second;
}

ModuleWords wordsOutsideLayers(std::string_view tensorName, const SplitName& name) {
  const ModuleKind kind = moduleKindOf(tensorName);
  const bool isAtTopLevel = std::ranges::count(name.rest, '.') == 1;
  if (kind == ModuleKind::Norm && isAtTopLevel) return {"the final norm"};
  if (kind == ModuleKind::TokenEmbedding || kind == ModuleKind::OutputHead)
    return {std::string(wordFor(kind)), kind};
  return {printable(name.module(), kLongestModuleName)};
}

}  // namespace

ModuleWords wordsForModuleOf(std::string_view tensorName) {
  const SplitName name = splitAtLayer(tensorName);
  if (!name.layer) return wordsOutsideLayers(tensorName, name);
  if (Tags(tensorName).has(Tag::Bias)) return {"the biases"};

  const std::string_view slot = slotOfModule(name);
  ModuleKind kind = moduleKindOf(tensorName);
  if (kind == ModuleKind::Other) kind = kindInSlot(slot);
  if (kind == ModuleKind::Other) return {printable(name.module(), kLongestModuleName)};
  const std::string word(wordFor(kind));
  if (!isOfAttention(kind) && !isOfFeedForward(kind)) return {word};
  if (slot.starts_with("cross_")) return {"cross-attention " + word, kind, true};
  if (name.expert || slot.starts_with("experts_")) return {"the experts' " + word, kind};
  if (slot.starts_with("shared_")) return {"the shared expert's " + word, kind};
  return {word, kind};
}

}  // namespace loupe
