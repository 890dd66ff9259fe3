#include "model/compare/side_file_entries.h"

#include <algorithm>

#include "model/families/hyperparameters.h"
#include "model/tensor/text.h"
#include "model/tokenizer/tokenizer.h"

namespace loupe {
namespace {

class TokenTexts final : public MetadataArray {
public:
  explicit TokenTexts(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {}

  int64_t size() const override { return tokenizer_.size; }
  MetadataValue at(int64_t index) const override { return tokenizer_.at(index).text; }

private:
  Tokenizer tokenizer_;
};

/// Parsing a tokenizer takes longer than pairing, and most fine-tunes keep theirs.
bool haveOneTokenizerFile(const Checkpoint& a, const Checkpoint& b) {
  std::vector<Finding> leftToTheParsing;
  bool same = false;
  SideFiles(a, leftToTheParsing).read("tokenizer.json", [&](std::string_view ofA) {
    SideFiles(b, leftToTheParsing).read("tokenizer.json", [&](std::string_view ofB) { same = ofA == ofB; });
  });
  return same;
}

std::vector<MetadataEntry> entriesOf(const Checkpoint& checkpoint, bool withTokens) {
  std::vector<Finding> faults;
  const SideFiles files(checkpoint, faults);
  std::vector<MetadataEntry> entries;
  for (const char* name :
       {"config.json", "adapter_config.json", "generation_config.json", "tokenizer_config.json"}) {
    for (const auto& [key, value] : files.settings(name))
      entries.push_back({.key = fmt::format("{}: {}", name, key), .value = value});
  }
  files.read("chat_template.jinja", [&](std::string_view text) {
    entries.push_back({.key = "chat_template.jinja", .value = std::string(text)});
  });
  if (const auto tokenizer = withTokens ? readTokenizer(checkpoint, files) : std::nullopt)
    entries.push_back({.key = "tokens", .value = std::make_shared<const TokenTexts>(*tokenizer)});
  for (const Finding& fault : faults) entries.push_back({.key = fault.message, .value = true});
  return entries;
}

/// What config.json states, and what a conversion made of it.
SideFileEntries convertedSettings(const Checkpoint& source, const Checkpoint& gguf) {
  std::vector<Finding> leftToTheChecks;
  const Hyperparameters before(source, SideFiles(source, leftToTheChecks).settings("config.json"));
  const Hyperparameters after(gguf, {});
  SideFileEntries entries;
  const auto add = [&](const auto& stated, const auto& converted) {
    if (!stated) return;
    const std::string key = converted ? fmt::format("{}{}{}", stated->source, kBecame, converted->source)
                                      : "config.json: " + stated->source;
    entries.front().push_back({.key = key, .value = Scalar(stated->value)});
    if (converted) entries.back().push_back({.key = key, .value = Scalar(converted->value)});
  };
  // A GGUF leaves out the sizes that its tensors show.
  for (int number = 0; number <= static_cast<int>(Size::Vocabulary) && !after.variesByLayer(); ++number) {
    const auto size = static_cast<Size>(number);
    if (const auto converted = after.size(size)) add(before.size(size), converted);
  }
  for (const Constant constant : {Constant::RopeBase, Constant::NormEpsilon})
    add(before.constant(constant), after.constant(constant));
  return entries;
}

}  // namespace

SideFileEntries readSideFileEntries(const Checkpoint& a, const Checkpoint& b) {
  if (b.format == "gguf") return a.format == "gguf" ? SideFileEntries() : convertedSettings(a, b);
  if (a.format == "gguf") {
    SideFileEntries entries = convertedSettings(b, a);
    std::ranges::reverse(entries);
    return entries;
  }
  const bool withTokens = !haveOneTokenizerFile(a, b);
  return {entriesOf(a, withTokens), entriesOf(b, withTokens)};
}

}  // namespace loupe
