#include "model/meaning/tokenizer/token_uses.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/jinja/highlighting.h"

namespace loupe {
namespace {

std::vector<TokenUses::Marker> markersIn(const std::string& literals) {
  constexpr size_t kMostMarkers = 200;
  // The bar may be the full-width one, U+FF5C.
  static const re2::RE2 kMarker(
      R"((<(?:\|[\w:]+\|?|\w+\||\xEF\xBD\x9C[^<>\s]+\xEF\xBD\x9C|(?:start|end)_of_\w+)>))", re2::RE2::Latin1);
  std::vector<TokenUses::Marker> markers;
  re2::StringPiece rest(literals);
  for (std::string text; markers.size() < kMostMarkers && re2::RE2::FindAndConsume(&rest, kMarker, &text);)
    if (std::ranges::count(markers, text, &TokenUses::Marker::text) == 0) markers.push_back({text});
  return markers;
}

void findTemplateTokens(TokenUses& uses, const std::string& literals, const Tokenizer& tokenizer) {
  // The search for each special token costs the template's length.
  int64_t budget = 1'000'000'000;
  uses.markers = markersIn(literals);
  for (int64_t id = 0; id < tokenizer.size; ++id) {
    const Token token = tokenizer.at(id);
    const auto marker = token.text.starts_with('<')
                            ? std::ranges::find(uses.markers, token.text, &TokenUses::Marker::text)
                            : uses.markers.end();
    if (marker != uses.markers.end() && (!marker->id || token.isSpecial())) marker->id = id;
    const bool isSought = token.isSpecial() && !trimmed(token.text).empty() && budget > 0;
    if (isSought) budget -= std::ssize(literals);
    if (marker != uses.markers.end() || (isSought && literals.find(token.text) != std::string::npos))
      uses.labels[id].emplace_back("in the template");
  }
}

}  // namespace

TokenUses findTokenUses(const Checkpoint& checkpoint, const SideFiles& files, const Tokenizer& tokenizer,
                        std::string_view rendered) {
  TokenUses uses;
  const auto statedFor = [&](const TokenRole& role) {
    std::vector<StatedToken> tokens = tokensFor(role, checkpoint, files, tokenizer);
    std::erase_if(tokens,
                  [&](const StatedToken& token) { return token.id < 0 || token.id >= tokenizer.size; });
    return tokens;
  };
  for (const TokenRole& role : {kBos, kEos, TokenRole{"PAD", "pad", "padding"}})
    if (const auto tokens = statedFor(role); !tokens.empty())
      uses.labels[tokens.front().id].emplace_back(role.title);
  const std::string fileOfStops = fileOfGenerationSettings(files);
  for (const TokenRole& role : {kEos, TokenRole{"", "eot", "eot"}, TokenRole{"", "eom", "eom"}}) {
    for (const auto& [id, source] : statedFor(role)) {
      const bool isHeeded = fileOfStops.empty() || source.ends_with(fmt::format(" in {}", fileOfStops));
      if (!isHeeded || std::ranges::count(uses.stops, id) > 0) continue;
      if (uses.stops.empty()) uses.stopSource = source;
      uses.stops.push_back(id);
      uses.labels[id].emplace_back("stop");
    }
  }
  if (const std::vector<ChatTemplate> templates = chatTemplatesOf(checkpoint, files); !templates.empty()) {
    uses.chatTemplate = templates.front();
    findTemplateTokens(uses, jinja::literalTextOf(templates.front().text).append(rendered), tokenizer);
  }
  return uses;
}

std::string fileOfGenerationSettings(const SideFiles& files) {
  for (const char* file : {"generation_config.json", "config.json"})
    if (files.settings(file).kind == JsonTree::Kind::Object) return file;
  return {};
}

bool alwaysStopsGgml(std::string_view text) {
  return facts("tokens", "stop llama.cpp").lists(text);
}

bool endsATurn(std::string_view marker) {
  return facts("tokens", "end a turn").lists(lowerCase(marker));
}

}  // namespace loupe
