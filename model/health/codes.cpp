#include "model/health/codes.h"

#include <algorithm>
#include <array>

namespace loupe::codes {

std::string_view adviceFor(FindingCode code) {
  using Advice = std::pair<FindingCode, std::string_view>;
  constexpr auto kAdvice = std::to_array<Advice>({
      {kNan, "One NaN spreads to every output. Convert again from the source, or go back to an "
             "earlier checkpoint."},
      {kInf, "In F16, usually an overflow: convert from the source to BF16 or F32. In a wider dtype, "
             "the training diverged, or it is a mask."},
      {kConfigMismatch,
       "Loaders refuse this. If every layer is listed, suspect the config; if one is, the tensor."},
      {kVocabMismatch,
       "Resize the embedding after adding tokens, or use the tokenizer that it was trained with."},
      {kAllZero, "It was probably never loaded or never written. Many at the end of a file mean an "
                 "unfinished download. "
                 "Compare with the model that it came from."},
      {kZeroRows,
       "Such rows are dead or pruned units, or lost data. In an embedding they are untrained tokens."},
      {kShapeOutlier, "Check the step that last rewrote this tensor: a merge, a prune or a conversion."},
      {kMissingTensor,
       "A loader refuses the model, or fills the weight with noise. Save or convert it again."},
      {kAdapterShape, "The adapter was trained on a base of another size, or its factors were mixed up."},
      {kAdapterUnmatched,
       "Some loaders skip such targets silently. Use the whole of the base that the adapter was trained on."},
      {kAdapterUntranslated, "Check against a copy of the base that has the adapter's naming."},
      {kF16Overflow, "Convert this model to BF16 or F32, not to F16."},
      {kOverlap, "The writer computed its offsets wrongly. Write the file again."},
      {kUnsafeGlobal, "Do not open this file with torch.load unless you trust its source."},
  });
  const auto* found = std::ranges::find(kAdvice, code, &Advice::first);
  return found == kAdvice.end() ? "" : found->second;
}

}  // namespace loupe::codes
