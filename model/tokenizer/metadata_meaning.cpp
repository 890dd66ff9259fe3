#include "model/tokenizer/metadata_meaning.h"

#include <algorithm>

#include "model/tensor/text.h"

namespace loupe {
namespace {

struct Enumeration {
  std::string_view keyEnding;
  std::string_view names;  ///< from 0, with commas between
};

constexpr auto kEnumerations = std::to_array<Enumeration>({
    {".token_type", ",normal,unknown,control,user-defined,unused,byte"},
    {"general.file_type", "F32,F16,Q4_0,Q4_1,Q4_1_SOME_F16,Q4_2,Q4_3,Q8_0,Q5_0,Q5_1,Q2_K,Q3_K_S,Q3_K_M,Q3_K_"
                          "L,Q4_K_S,Q4_K_M,Q5_K_S,Q5_K_M,"
                          "Q6_K,IQ2_XXS,IQ2_XS,Q2_K_S,IQ3_XS,IQ3_XXS,IQ1_S,IQ4_NL,IQ3_S,IQ3_M,IQ2_S,IQ2_M,"
                          "IQ4_XS,IQ1_M,BF16,Q4_0_4_4,"
                          "Q4_0_4_8,Q4_0_8_8,TQ1_0,TQ2_0,MXFP4_MOE,NVFP4,Q1_0"},
    {".pooling_type", "none,mean,CLS,last,rank"},
    {".expert_gating_func", ",softmax,sigmoid"},
});

std::string_view itemOf(const Enumeration& enumeration, int64_t number) {
  const auto names = split(enumeration.names, ',');
  return number >= 0 && number < std::ssize(names) ? names[number] : "";
}

}  // namespace

std::string meaningOf(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value) {
  const int64_t number = wholeNumber(value).value_or(-1);
  if (number < 0 || !checkpoint.isGguf()) return {};
  for (const Enumeration& enumeration : kEnumerations) {
    if (key.ends_with(enumeration.keyEnding)) return std::string(itemOf(enumeration, number));
  }
  if (!key.starts_with("tokenizer.ggml.") || !key.ends_with("_token_id")) return {};
  const auto* tokens = std::get_if<MetadataArrayPtr>(checkpoint.findMetadata("tokenizer.ggml.tokens"));
  return tokens != nullptr && number < (*tokens)->size() ? summaryText((*tokens)->at(number), 60) : "";
}

std::string explainedText(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value,
                          size_t maxBytes) {
  const std::string meaning = meaningOf(checkpoint, key, value);
  return summaryText(value, maxBytes) + (meaning.empty() ? "" : fmt::format(" ({})", meaning));
}

std::string_view nameOf(TokenType type) {
  return itemOf(kEnumerations.front(), static_cast<int64_t>(type));
}

}  // namespace loupe
