#include "model/health/advice.h"

#include <algorithm>
#include <array>

#include "model/health/codes.h"

namespace loupe {

std::string_view adviceFor(FindingCode code) {
  using Advice = std::pair<FindingCode, std::string_view>;
  constexpr auto kAdvice = std::to_array<Advice>({
      {codes::kNan, "One NaN spreads to every output. Convert again from the source, or go back to an "
                    "earlier checkpoint."},
      {codes::kInf, "In F16, usually an overflow: convert from the source to BF16 or F32. In a wider dtype, "
                    "the training diverged, or it is a mask."},
      {codes::kConfigMismatch,
       "Loaders refuse this. If every layer is listed, suspect the config; if one is, the tensor."},
      {codes::kVocabMismatch,
       "Resize the embedding after adding tokens, or use the tokenizer that it was trained with."},
      {codes::kAllZero, "It was probably never loaded or never written. Many at the end of a file mean an "
                        "unfinished download. "
                        "Compare with the model that it came from."},
      {codes::kZeroRows,
       "Such rows are dead or pruned units, or lost data. In an embedding they are untrained tokens."},
      {codes::kShapeOutlier,
       "Check the step that last rewrote this tensor: a merge, a prune or a conversion."},
      {codes::kMissingTensor,
       "A loader refuses the model, or fills the weight with noise. Save or convert it again."},
      {codes::kAdapterShape,
       "The adapter was trained on a base of another size, or its factors were mixed up."},
      {codes::kAdapterUnmatched,
       "Some loaders skip such targets silently. Use the whole of the base that the adapter was trained on."},
      {codes::kAdapterUntranslated, "Check against a copy of the base that has the adapter's naming."},
      {codes::kF16Overflow, "Convert this model to BF16 or F32, not to F16."},
      {codes::kOverlap, "The writer computed its offsets wrongly. Write the file again."},
      {codes::kUnsafeGlobal, "Do not open this file with torch.load unless you trust its source."},
  });
  const auto* found = std::ranges::find(kAdvice, code, &Advice::first);
  return found == kAdvice.end() ? "" : found->second;
}

}  // namespace loupe
