#pragma once

#include "model/answers/compare/settings/ledger.h"
#include "model/answers/compare/settings/metadata_differences.h"
#include "model/answers/prompts/prompt.h"
#include "model/meaning/open/model.h"

namespace loupe {

using ModelPair = std::array<ModelPtr, 2>;

namespace codes {
inline constexpr FindingCode kSettingChanged{"setting_changed", Severity::Error};
inline constexpr FindingCode kTemplateLost{"template_lost", Severity::Warning};
inline constexpr FindingCode kTokenizerChanged{"tokenizer_changed", Severity::Error};
}  // namespace codes

/// Something besides the weights that was lost or changed. As a note, it may do no harm.
struct Change {
  /// A family's name for a setting, a key, or a part of the tokenizer: "rope_base", "chat_template".
  std::string item;
  Finding finding;
  /// For a headline: "the chat template was lost".
  std::string summary;
  /// What follows that in the finding's message.
  std::string detail;
  /// An input for which the two models get other prompts, if the change shows in one.
  std::optional<PromptInput> example;

  bool isGrave() const { return finding.code.severity != Severity::Note; }
};

/// How the settings, chat templates and tokens beside two models' weights differ. A GGUF has no such files,
/// so its own keys stand against config.json.
struct SideFileDifferences {
  std::vector<MetadataDifference> keys;
  /// The GGUF's keys that were set against config.json, whether they differ or not.
  std::set<std::string> convertedKeys;
  /// For each side, the files that could not be read, and so were not compared.
  std::array<std::vector<Finding>, 2> faults;

  std::vector<Change> changes;
  Ledger ledger;
  /// Whether both sides had any to compare.
  bool comparedSettings = false;
  bool comparedTokenizer = false;
  /// Whether either side has one.
  bool hasTokenizer = false;
  /// What of the tokenizers could not be checked, though nothing suggests that it differs. Empty if nothing.
  std::string unchecked;
  /// What does differ, with an effect that is not known. Empty if there is no such thing.
  std::string doubt;
  /// The same for the chat templates alone.
  std::string templateDoubt;
  /// The side that the fixes of the changes are for.
  size_t mendedSide = kB;
  /// If their architectures or sizes differ, nothing of one can mend the other.
  bool areUnrelated = false;

  /// The changes, and the faults of both sides, each with its side's letter.
  std::vector<Finding> findings() const;
  /// Those of the changes that are more than notes.
  Edits fixes() const;
  void add(std::string item, FindingCode code, Severity severity, std::string summary,
           const std::string& detail, Edits fix = {});
};

/// `families` are those of the GGUF files of a conversion, with the source's config. `metadata` are the keys
/// of the checkpoints that differ. It adds to what pairing has `found` in tensors that are settings.
void compareSideFiles(const ModelPair& models, std::span<const Family> families,
                      std::span<const MetadataDifference> metadata, SideFileDifferences& found);

/// The reason for an item that only that side has.
std::string onlyOneHasIt(size_t side);
/// The same for a key, if it is not known what the other side's loader takes in its place.
std::string onlyOneStatesIt(size_t side);

/// Whether it is a key of a GGUF that the comparison of tokenizers and templates covers.
bool isComparedWithTokenizer(std::string_view key);

}  // namespace loupe
