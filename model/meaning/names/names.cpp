#include "model/meaning/families/names.h"

#include <algorithm>
#include <array>

#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr auto kWrappers =
    std::to_array<std::string_view>({"state_dict.", "module.", "model.", "_orig_mod.", "transformer.",
                                     "language_model.", "gpt_neox.", "bert.", "roberta.", "app."});

bool isWeightOf(std::string_view name, std::initializer_list<std::string_view> modules) {
  const auto parts = split(unwrapped(name), '.');
  return parts.size() >= 2 && parts.back() == "weight" && numbersIn(name).empty() &&
         std::ranges::count(modules, parts[parts.size() - 2]) > 0;
}

}  // namespace

std::string_view unwrapped(std::string_view name) {
  while (true) {
    const auto* wrapper =
        std::ranges::find_if(kWrappers, [&](std::string_view prefix) { return name.starts_with(prefix); });
    if (wrapper == kWrappers.end()) return name;
    name.remove_prefix(wrapper->size());
  }
}

bool isTokenEmbedding(std::string_view name) {
  return isWeightOf(
      name, {"token_embd", "embed_tokens", "wte", "embed_in", "word_embeddings", "tok_embeddings", "shared"});
}

bool isOutputHead(std::string_view name) {
  return isWeightOf(name, {"output", "lm_head", "embed_out", "decoder"});
}

bool isConv1dModule(std::string_view name) {
  return containsAny(name, "c_attn q_attn c_proj c_fc");
}

std::vector<NumberInName> numbersIn(std::string_view name) {
  std::vector<NumberInName> numbers;
  std::string_view previous;
  for (const std::string_view part : split(name, '.')) {
    const auto start = static_cast<size_t>(part.data() - name.data());
    if (const int value = parseNumber<int>(part).value_or(-1);
        value >= 0 && (part.size() == 1 || part[0] != '0'))
      numbers.push_back(
          {start, start + part.size(), value, !numbers.empty() && previous.ends_with("experts")});
    previous = part;
  }
  return numbers;
}

std::string_view Role::module() const {
  constexpr std::string_view kEnding = ".weight";
  return std::string_view(name).substr(0, name.size() - (name.ends_with(kEnding) ? kEnding.size() : 0));
}

bool isNamedAsParameter(std::string_view name) {
  const std::string last = lowerCase(name.substr(name.find_last_of("./") + 1));
  return containsAny(last, "weight bias kernel scale gamma beta exp_avg momentum running_") ||
         isAmong(last, "w b");
}

Role roleOf(std::string_view tensorName) {
  const std::string_view name = unwrapped(tensorName);
  const std::vector<NumberInName> numbers = numbersIn(name);
  if (numbers.empty()) return {.name = std::string(name)};
  const NumberInName& layer = numbers.front();
  Role role{std::string(name.substr(0, std::max<size_t>(layer.start, 1) - 1)), layer.value};
  size_t done = std::min(layer.end + 1, name.size());
  for (const NumberInName& number : numbers) {
    if (number.start < done) continue;
    role.name += fmt::format("{}*", name.substr(done, number.start - done));
    done = number.end;
  }
  role.name += name.substr(done);
  return role;
}

}  // namespace loupe
