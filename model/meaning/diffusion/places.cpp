#include "model/meaning/diffusion/places.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

/// Of the longest known word at the start of the text, or else of what precedes an underscore.
size_t firstWordLength(std::string_view text) {
  static const std::set<std::string_view> kWords(diffusionConventions().signature.words.begin(),
                                                 diffusionConventions().signature.words.end());
  constexpr size_t kLongestWord = 40;
  size_t length = std::min(text.find('_'), text.size());
  for (size_t end = length + 1; end <= std::min(text.size(), kLongestWord); ++end)
    if ((end == text.size() || text[end] == '_') && kWords.contains(text.substr(0, end))) length = end;
  return length;
}

/// The trainer's prefix that the name starts with, or null.
const TrainerWrapper* wrapperAtStartOf(std::string_view name) {
  for (const TrainerWrapper& wrapper : trainerWrappers())
    if (!wrapper.isFaultAnywhere && name.starts_with(wrapper.text)) return &wrapper;
  return nullptr;
}

}  // namespace

const Family& diffusionConventions() {
  static const Family kConventions = readBuiltInParts("diffusion");
  return kConventions;
}

Place placeOf(std::string_view name) {
  static const auto kPrefixes = diffusionConventions().signature.all(SignatureLine::Kind::Prefix);
  std::string_view bare = name;
  while (const TrainerWrapper* wrapper = wrapperAtStartOf(bare)) bare.remove_prefix(wrapper->text.size());
  for (const SignatureLine* prefix : kPrefixes) {
    re2::StringPiece rest(bare.data(), bare.size());
    if (!re2::RE2::Consume(&rest, *prefix->pattern)) continue;
    const size_t length = name.size() - rest.size();
    return {std::string(name.substr(0, length)), prefix->label, std::string(innerName(name.substr(length)))};
  }
  return {.inner = std::string(innerName(bare))};
}

std::string_view innerName(std::string_view rest) {
  return withoutPrefixes(unwrapped(rest), facts("names", "wrappers of adapters").words());
}

std::string_view roleOfSlot(std::string_view slot) {
  const size_t last = slot.rfind('_');
  return last != std::string_view::npos && parseNumber<int>(slot.substr(last + 1)) ? slot.substr(0, last)
                                                                                   : slot;
}

std::string nounOfRole(std::string_view role) {
  constexpr auto kNouns = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"vae", "VAE"}, {"ema", "EMA copy"}, {"controlnet", "ControlNet"}, {"", "other tensors"}});
  for (const auto& [known, noun] : kNouns)
    if (known == role) return std::string(noun);
  std::string noun = printable(role, 60);
  std::ranges::replace(noun, '_', ' ');
  return noun;
}

std::string dotted(std::string_view name) {
  std::string path(name);
  if (!name.starts_with("lora_") && !name.starts_with("lycoris_")) return path;
  const std::string_view module = name.substr(0, name.find('.'));
  for (size_t end = firstWordLength(module); end < module.size();
       end += 1 + firstWordLength(module.substr(end + 1)))
    path[end] = '.';
  return placeOf(path).slot.empty() ? std::string(name) : path;
}

}  // namespace loupe
