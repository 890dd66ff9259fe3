#include "model/answers/prompts/encoder_trial.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <bit>

#include "model/answers/prompts/chat.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/encoding/folder_encoder.h"

namespace loupe {
namespace {

struct Sample {
  std::string text;
  /// Whether it is plain English, which every tokenizer of llama.cpp gets right with the right keys.
  bool isPlain = false;
  TokenIds wanted;
};

std::vector<Sample> samplesFor(const Encoder& source, const Encoder& converted) {
  constexpr size_t kMostSpecialsOfGguf = 8;
  constexpr size_t kMostSpecialsOfFolders = 20'000;
  constexpr size_t kLongestSpecial = 200;
  std::vector<Sample> samples;
  for (const JsonTree& group : builtInPrompts("texts").items)
    for (const JsonTree& text : group.items)
      samples.push_back({std::string(text.text()), group.key == "plain"});
  // Each token of a tokenizer.json has its own rules for what stands beside it. In a GGUF, nearly all are
  // alike.
  const bool areBothFolders =
      source.library != Encoder::Library::LlamaCpp && converted.library != Encoder::Library::LlamaCpp;
  const size_t most = samples.size() + (areBothFolders ? kMostSpecialsOfFolders : kMostSpecialsOfGguf);
  for (const auto& [id, token] : source.vocabulary->specials()) {
    // Whether a token is special on both sides is compared with the vocabulary.
    const bool isOnBoth =
        id < converted.vocabulary->size() && Token{.type = converted.vocabulary->typeOf(id)}.isSpecial();
    if (isOnBoth && samples.size() < most && token.text.size() <= kLongestSpecial)
      samples.push_back({fmt::format("{0}user\nHi{0} there {0}\n", token.text)});
  }
  for (Sample& sample : samples) sample.wanted = source.encode(sample.text);
  return samples;
}

using Shows = std::function<bool(const std::string&)>;

/// Cuts characters off its end and then off its start, in ever smaller runs, while it still shows the
/// difference. Blanks at either end cannot be seen, so they keep the character next to them.
std::string shortened(std::string_view text, const Shows& stillShows) {
  const std::vector<std::string_view> all = graphemesOf(text);
  const auto textOf = [](std::span<const std::string_view> part) {
    return fmt::to_string(fmt::join(part, ""));
  };
  std::span kept(all);
  for (size_t run = std::bit_floor(kept.size()); run > 0; run /= 2)
    while (run < kept.size() && stillShows(textOf(kept.first(kept.size() - run))))
      kept = kept.first(kept.size() - run);
  for (size_t run = std::bit_floor(kept.size()); run > 0; run /= 2)
    while (run < kept.size() && stillShows(textOf(kept.subspan(run)))) kept = kept.subspan(run);

  auto first = static_cast<size_t>(kept.data() - all.data());
  size_t last = first + kept.size() - 1;
  while (first > 0 && trimmed(all[first]).empty()) --first;
  while (last + 1 < all.size() && trimmed(all[last]).empty()) ++last;
  const std::string framed = textOf(std::span(all).subspan(first, last - first + 1));
  return stillShows(framed) ? framed : textOf(kept);
}

/// The shortest that people can read and type: in ASCII if any is, and with no blanks at its ends if any has
/// none.
std::string plainestExample(std::span<const Sample* const> samples, const Shows& shows) {
  constexpr size_t kMostTried = 30;
  samples = samples.first(std::min(samples.size(), kMostTried));
  std::vector<std::string> examples;
  examples.reserve(samples.size());
  for (const Sample* sample : samples) examples.push_back(shortened(sample->text, shows));
  return std::ranges::min(examples, {}, [](const std::string& text) {
    return std::tuple(countCharacters(text) != std::ssize(text), trimmed(text) != text, text.size());
  });
}

/// Of names that split alike, the one that the source has or that the model is called by.
std::string_view fittingName(const std::vector<std::string_view>& names, const Model& source,
                             const Model& converted) {
  std::string clues = source.stored()->path + converted.stored()->path + architectureOf(*converted.stored());
  for (const char* key : {"general.name", "general.basename"})
    if (const MetadataValue* value = converted.stored()->findMetadata(key)) clues += summaryText(*value, 200);
  const auto* stated = std::get_if<std::string>(source.stored()->findMetadata("tokenizer.ggml.pre"));
  clues = lowerCase(clues);
  const auto fitting = std::ranges::find_if(names, [&](std::string_view name) {
    return stated ? name == *stated : clues.find(name) != std::string::npos;
  });
  return fitting == names.end() ? names.front() : *fitting;
}

/// Every other way in which the keys of that GGUF could have it cut text.
std::vector<TokenizerKeys> remediesFor(const Model& source, const Model& converted) {
  std::vector<TokenizerKeys> remedies;
  const auto addSwitches = [&](const char* first, const char* second) {
    for (const char* key : {first, second})
      for (const bool isOn : {true, false}) remedies.push_back({{key, isOn}});
    for (const bool isOn : {true, false}) remedies.push_back({{first, isOn}, {second, isOn}});
  };
  const auto* kind = std::get_if<std::string>(converted.stored()->findMetadata("tokenizer.ggml.model"));
  if (!kind) return remedies;
  if (*kind == "gpt2")
    for (const auto& names : preTokenizerNames())
      remedies.push_back({{"pre", std::string(fittingName(names, source, converted))}});
  if (*kind == "llama" || *kind == "t5") addSwitches("add_space_prefix", "remove_extra_whitespaces");
  if (*kind == "bert") addSwitches("normalizer.lowercase", "normalizer.strip_accents");
  if (const auto& tokenizer = source.tokenizer(); tokenizer && *kind == "t5")
    remedies.push_back(
        {{kCharacterMapKey, source.stored()->isGguf() ? characterMapOf(*source.stored())
                                                      : characterMapOf(*tokenizer, source.sideFiles())}});
  return remedies;
}

class EncoderTrial {
public:
  EncoderTrial(const Model& source, const Model& converted)
      : source_(source), converted_(converted), samples_(samplesFor(source.encoder(), converted.encoder())) {
    for (const Sample& sample : samples_)
      (converted.encoder().encode(sample.text) == sample.wanted ? matched_ : missed_).push_back(&sample);
  }

  std::optional<TokenisingDifference> run() const {
    using Cause = TokenisingDifference::Cause;
    if (missed_.empty()) return std::nullopt;
    const std::optional<Remedy> remedy = converted_.stored()->isGguf() ? bestRemedy() : std::nullopt;
    const bool crossesLibraries = source_.stored()->isGguf() != converted_.stored()->isGguf();
    const bool isOfFiles = remedy || !crossesLibraries || missed_.front()->isPlain;

    const auto shows = [&](const std::string& text) {
      const TokenIds wanted = source_.encoder().encode(text);
      return converted_.encoder().encode(text) != wanted &&
             (!remedy || remedy->encoder.encode(text) == wanted);
    };
    std::string example = plainestExample(remedy ? remedy->mended : missed_, shows);
    return TokenisingDifference{isOfFiles ? Cause::Files : Cause::LlamaCpp, example,
                                source_.encoder().encode(example), converted_.encoder().encode(example),
                                remedy ? remedy->keys : TokenizerKeys()};
  }

private:
  struct Remedy {
    TokenizerKeys keys;
    Encoder encoder;
    std::vector<const Sample*> mended;
    /// The samples that it mends, less a heavy weight for each that it spoils.
    int64_t gain = 0;
  };

  /// Nothing unless it mends every plain sample, and has a gain.
  std::optional<Remedy> tryRemedy(const TokenizerKeys& keys) const try {
    Remedy remedy{keys, ggufEncoder(*converted_.stored(), converted_.encoder().vocabulary, keys)};
    const auto isRight = [&](const Sample* sample) {
      return remedy.encoder.encode(sample->text) == sample->wanted;
    };
    for (const Sample* sample : missed_)
      if (isRight(sample))
        remedy.mended.push_back(sample);
      else if (sample->isPlain)
        return std::nullopt;
    if (remedy.mended.empty()) return std::nullopt;
    const int64_t spoilt = std::ssize(matched_) - std::ranges::count_if(matched_, isRight);
    remedy.gain = std::ssize(remedy.mended) - kWeightOfSpoilt * spoilt;
    return remedy.gain > 0 ? std::optional(std::move(remedy)) : std::nullopt;
  } catch (const Error&) {
    // llama.cpp would refuse these keys, as when a pre-tokenizer adds a BOS that the file lacks.
    return std::nullopt;
  }

  std::optional<Remedy> bestRemedy() const {
    std::optional<Remedy> best;
    for (const TokenizerKeys& keys : remediesFor(source_, converted_)) {
      if (auto remedy = tryRemedy(keys); remedy && (!best || remedy->gain > best->gain))
        best = std::move(remedy);
      if (best && best->gain == std::ssize(missed_)) break;
    }
    return best;
  }

  /// A change that trades one kind of text for another is no remedy.
  static constexpr int64_t kWeightOfSpoilt = 5;

  const Model& source_;
  const Model& converted_;
  /// The plain ones come first.
  std::vector<Sample> samples_;
  std::vector<const Sample*> matched_;
  std::vector<const Sample*> missed_;
};

}  // namespace

std::optional<TokenisingDifference> tryEncoders(const Model& source, const Model& converted) {
  // Making the two takes most of the time.
  parallelFor(2, {}, [&](int /*worker*/, int64_t side) { (side == 0 ? source : converted).encoder(); });
  return EncoderTrial(source, converted).run();
}

}  // namespace loupe
