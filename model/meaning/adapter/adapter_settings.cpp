#include "model/meaning/adapter/adapter_settings.h"

#include <re2/re2.h>
#include <re2/set.h>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/meaning/families/setting_value.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

bool isInUse(const JsonTree& option) {
  return !option.items.empty() || statedFlag(option.value) == true;
}

}  // namespace

struct AdapterSettings::Patterns {
  re2::RE2::Set set{re2::RE2::Quiet, re2::RE2::ANCHOR_BOTH};
  std::vector<double> alphas;
  bool isUsable = true;
};

AdapterSettings::AdapterSettings(JsonTree config)
    : config_(std::move(config)), patterns_(std::make_unique<Patterns>()) {
  constexpr size_t kLongestPattern = 100;
  auto& [set, alphas, isUsable] = *patterns_;
  for (const JsonTree& pattern : config_["alpha_pattern"].items) {
    const auto alpha = statedNumber(pattern.value);
    isUsable = isUsable && alpha && pattern.key.size() < kLongestPattern &&
               set.Add(fmt::format(R"((.*\.)?({}))", pattern.key), nullptr) >= 0;
    if (isUsable) alphas.push_back(alpha.value_or(0));
  }
  isUsable = isUsable && (alphas.empty() || set.Compile());
}

AdapterSettings::~AdapterSettings() = default;

bool AdapterSettings::isAdaLora() const {
  return lowerCase(config_["peft_type"].text()) == "adalora";
}

bool AdapterSettings::isLycoris() const {
  return isAmong(lowerCase(config_["peft_type"].text()), "loha lokr");
}

std::optional<double> AdapterSettings::alphaOf(std::string_view module) const {
  const std::vector<double>& alphas = patterns_->alphas;
  if (!patterns_->isUsable) return std::nullopt;
  std::vector<int> matches;
  if (alphas.empty() || !patterns_->set.Match({module.data(), module.size()}, &matches))
    return statedNumber(peftSetting(config_, isLycoris() ? "alpha" : "lora_alpha").value);
  const bool agree =
      std::ranges::all_of(matches, [&](int match) { return alphas[match] == alphas[matches.front()]; });
  return agree ? std::optional(alphas[matches.front()]) : std::nullopt;
}

std::optional<double> AdapterSettings::scaleOf(double alpha, int64_t rank) const {
  if (isAdaLora()) {
    // Pruning lowers the rank, and leaves the scale as it was.
    const auto first = statedNumber(peftSetting(config_, "init_r").value);
    return first && alpha > 0 ? std::optional(alpha / (*first + 1e-5)) : std::nullopt;
  }
  if (rank <= 0) return std::nullopt;
  return alpha / (isInUse(config_["use_rslora"]) ? std::sqrt(rank) : rank);
}

std::string AdapterSettings::unknownVariant() const {
  constexpr std::string_view kKnown = "use_rslora use_dora kasa_config eva_config loftq_config corda_config "
                                      "astra_config lora_ga_config megatron_config runtime_config "
                                      "use_effective_conv2d";
  if (const std::string_view type = config_["peft_type"].text();
      !type.empty() && !isAmong(lowerCase(type), "lora adalora loha lokr"))
    return printable(type, 40);
  // PEFT names its variants' options in these ways. MLX's file also lists a trainer's, which mean nothing
  // here.
  if (config_["lora_parameters"].kind == JsonTree::Kind::Object) return {};
  for (const JsonTree& option : config_.items) {
    const bool namesVariant = option.key.starts_with("use_") || option.key.ends_with("_config") ||
                              isAmong(option.key, "alora_invocation_tokens layer_replication");
    if (namesVariant && isInUse(option) && !isAmong(option.key, kKnown)) return printable(option.key, 40);
  }
  return {};
}

std::string AdapterSettings::changeOfBase() const {
  if (config_["kasa_config"].kind == JsonTree::Kind::Object) return "KaSA";
  const std::string_view start = config_["init_lora_weights"].text();
  return isAmong(lowerCase(start), "true false gaussian eva orthogonal") ? "" : printable(start, 40);
}

std::map<std::string, AdapterSettings, std::less<>> readAdapterSettings(const Checkpoint& checkpoint,
                                                                        const SideFiles& files) {
  std::map<std::string, JsonTree> configs{{"", files.settings("adapter_config.json")}};
  const auto* text = std::get_if<std::string>(checkpoint.findMetadata("lora_adapter_metadata"));
  JsonTree inHeader;
  // If it cannot be read, alpha stays unknown, and the updates say so.
  if (text && configs[""].items.empty()) errorIn([&] { inHeader = JsonTree::parse(*text, "it"); });
  for (JsonTree& option : inHeader.items) {
    const size_t dot = option.key.find('.');
    JsonTree& config = configs[option.key.substr(0, dot == std::string::npos ? 0 : dot)];
    option.key.erase(0, dot + 1);
    config.kind = JsonTree::Kind::Object;
    config.items.push_back(std::move(option));
  }
  std::map<std::string, AdapterSettings, std::less<>> settings;
  for (auto& [part, config] : configs) settings.try_emplace(part, std::move(config));
  return settings;
}

}  // namespace loupe
