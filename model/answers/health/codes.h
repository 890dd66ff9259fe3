#pragma once

#include "model/base/tensor/finding.h"

/// The findings that come from shapes, settings and values. docs/debugging.md explains each.
namespace loupe::codes {

inline constexpr FindingCode kNan{"nan", Severity::Error};
inline constexpr FindingCode kConfigMismatch{"config_mismatch", Severity::Error};
inline constexpr FindingCode kMissingKey{"missing_key", Severity::Error};
inline constexpr FindingCode kVocabMismatch{"vocab_mismatch", Severity::Error};
inline constexpr FindingCode kAdapterShape{"adapter_shape", Severity::Error};
inline constexpr FindingCode kAdapterUnmatched{"adapter_unmatched", Severity::Error};
inline constexpr FindingCode kNoMerges{"no_merges", Severity::Error};
inline constexpr FindingCode kBadTokenId{"bad_token_id", Severity::Error};
inline constexpr FindingCode kBadTemplate{"bad_template", Severity::Error};
inline constexpr FindingCode kWrappedNames{"wrapped_names", Severity::Error};
inline constexpr FindingCode kEmptyTensor{"empty_tensor", Severity::Error};
inline constexpr FindingCode kFlattenedTensor{"flattened_tensor", Severity::Error};
inline constexpr FindingCode kUnmergedAdapter{"unmerged_adapter", Severity::Error};
inline constexpr FindingCode kNoTensors{"no_tensors", Severity::Error};
inline constexpr FindingCode kHugeValues{"huge_values", Severity::Error};
inline constexpr FindingCode kProjectorShape{"projector_shape", Severity::Error};
inline constexpr FindingCode kBadChecksum{"bad_checksum", Severity::Error};
inline constexpr FindingCode kWrongLayout{"wrong_layout", Severity::Error};
inline constexpr FindingCode kAdapterNames{"adapter_names", Severity::Error};
inline constexpr FindingCode kDuplicateToken{"duplicate_token", Severity::Error};
inline constexpr FindingCode kStrayAdapter{"stray_adapter", Severity::Warning};
inline constexpr FindingCode kTruncatingTokenizer{"truncating_tokenizer", Severity::Warning};
inline constexpr FindingCode kSamplingIgnored{"sampling_ignored", Severity::Warning};
inline constexpr FindingCode kInf{"inf", Severity::Warning};
inline constexpr FindingCode kAllZero{"all_zero", Severity::Warning};
inline constexpr FindingCode kZeroRows{"zero_rows", Severity::Warning};
inline constexpr FindingCode kShapeOutlier{"shape_outlier", Severity::Warning};
inline constexpr FindingCode kMissingTensor{"missing_tensor", Severity::Warning};
inline constexpr FindingCode kAdapterUntranslated{"adapter_untranslated", Severity::Warning};
inline constexpr FindingCode kNoPreTokenizer{"no_pre_tokenizer", Severity::Warning};
inline constexpr FindingCode kPlainTurnToken{"plain_turn_token", Severity::Warning};
inline constexpr FindingCode kNoStopToken{"no_stop_token", Severity::Warning};
inline constexpr FindingCode kTemplateRaises{"template_raises", Severity::Warning};
inline constexpr FindingCode kTemplateDrops{"template_drops_input", Severity::Note};
inline constexpr FindingCode kUnstableHistory{"unstable_history", Severity::Note};
inline constexpr FindingCode kTemplateNotChecked{"template_not_checked", Severity::Note};
inline constexpr FindingCode kUntrainedAdapter{"untrained_adapter", Severity::Warning};
inline constexpr FindingCode kTiedWeightsDiffer{"tied_weights_differ", Severity::Warning};
inline constexpr FindingCode kScaleOutlier{"scale_outlier", Severity::Warning};
inline constexpr FindingCode kUntrainedRows{"untrained_rows", Severity::Warning};
inline constexpr FindingCode kBadPositions{"bad_positions", Severity::Warning};
inline constexpr FindingCode kPartsDisagree{"parts_disagree", Severity::Warning};
inline constexpr FindingCode kMetadataMismatch{"metadata_mismatch", Severity::Warning};
inline constexpr FindingCode kF16Overflow{"f16_overflow", Severity::Note};
inline constexpr FindingCode kUsualZeros{"usual_zeros", Severity::Note};
inline constexpr FindingCode kUsualInf{"usual_inf", Severity::Note};
inline constexpr FindingCode kPaddedVocabulary{"padded_vocabulary", Severity::Note};
inline constexpr FindingCode kTiedWeights{"tied_weights", Severity::Note};
inline constexpr FindingCode kLayersDiffer{"layers_differ", Severity::Note};
inline constexpr FindingCode kProjectorFits{"projector_fits", Severity::Note};
inline constexpr FindingCode kProjectorUnchecked{"projector_unchecked", Severity::Note};
inline constexpr FindingCode kChecksumOutdated{"checksum_outdated", Severity::Note};
inline constexpr FindingCode kNoTemplate{"no_template", Severity::Note};
inline constexpr FindingCode kQuantisationUnchecked{"quantisation_unchecked", Severity::Note};
inline constexpr FindingCode kAdapterUnchecked{"adapter_unchecked", Severity::Note};

/// What to do about it. Empty if its message says all, or nothing needs doing.
std::string_view adviceFor(const Finding& finding);

}  // namespace loupe::codes
