#include "model/answers/health/codes.h"

#include <algorithm>
#include <array>

namespace loupe::codes {

std::string_view adviceFor(const Finding& finding) {
  if (!finding.advice.empty()) return finding.advice;
  using Advice = std::pair<FindingCode, std::string_view>;
  constexpr auto kAdvice = std::to_array<Advice>({
      {kNan, "One NaN spreads to every output. Convert again from the source, or go back to an "
             "earlier checkpoint."},
      {kInf, "In F16, usually an overflow: convert from the source to BF16 or F32. In a wider dtype, "
             "the training diverged, or it is a mask."},
      {kConfigMismatch,
       "Loaders refuse this. If every layer is listed, suspect the config; if one is, the tensor."},
      {kMissingKey,
       "Convert again with a current converter, or add the key with the value that the source has."},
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
      {kAdapterNames,
       "Save the adapter with save_pretrained, or give it the names and settings that PEFT expects."},
      {kStrayAdapter, "Move adapter_config.json and the adapter's weights into a folder of their own."},
      {kDuplicateToken,
       "Give one of the two another text in the source's tokenizer, and save or convert again."},
      {kTruncatingTokenizer, "Training or calibration left it there. Set truncation to null."},
      {kSamplingIgnored, "Set do_sample to true, or delete the settings of sampling."},
      {kNoTemplate, "Set tokenizer.chat_template to the template of the model that this one came from."},
      {kMetadataMismatch, "Go by the shapes. A program that goes by the metadata may offer the wrong base."},
      {kWrongLayout, "Convert that part as the others were converted."},
      {kPartsDisagree, "Use the VAE that came with the denoiser."},
      {kAdapterUntranslated, "Check against a copy of the base that has the adapter's naming."},
      {kF16Overflow, "Convert this model to BF16 or F32, not to F16."},
      {kNoMerges, "Convert again with a current converter, from a folder that has tokenizer.json."},
      {kNoPreTokenizer, "Convert again with a current converter, which names the pre-tokenizer."},
      {kBadTokenId, "Set the id to that of the intended token."},
      {kBadTemplate,
       "Take the template from the model that this one came from, or fix it in the Prompt tab."},
      {kPlainTurnToken,
       "Mark it as a special token: a control token in a GGUF, an added token in tokenizer.json."},
      {kTemplateRaises,
       "Try a conversation in the Prompt tab, which shows the line at which the template stops."},
      {kTemplateDrops,
       "Put what the model must know into a user's message, or use a template that takes it."},
      {kUnstableHistory,
       "Nothing needs doing, unless a server spends long on each turn of a long conversation."},
      {kTemplateNotChecked, "Render a conversation with transformers to see what the template gives."},
      {kNoStopToken, "For a chat model, add its id to eos_token_id. A base model needs nothing done."},
      {kWrappedNames, "Save the model inside the wrapper, or take the prefix off the names."},
      {kEmptyTensor, "Gather the weights before saving, or rebuild them from the DeepSpeed checkpoint with "
                     "zero_to_fp32.py."},
      {kFlattenedTensor, "Save again from a full state dict, gathered from all ranks."},
      {kUnmergedAdapter, "Save the model that merge_and_unload() returns, or save the adapter alone."},
      {kNoTensors, "Save again. With PEFT, pass no filtered state dict; with DeepSpeed or FSDP, gather the "
                   "weights first."},
      {kUntrainedAdapter,
       "Check that these factors were trained, and that the adapter was saved after training."},
      {kTiedWeightsDiffer, "Set tie_word_embeddings to false to keep this output head."},
      {kHugeValues, "The memory was never filled, the training diverged, or the file is damaged. Go back to "
                    "the source or an earlier checkpoint."},
      {kScaleOutlier,
       "Check the step that last rewrote this tensor, and compare it with the model that it came from."},
      {kUntrainedRows,
       "Train the embedding and the output with these tokens, or use a template that does without them."},
      {kBadPositions, "Set the positions to 0, 1, 2 and so on, or drop the tensor."},
      {kProjectorShape, "Use the projector that was converted with this text model."},
      {kBadChecksum, "Download or copy the file again."},
      {kMissingChunk, "Copy the files of every rank into the folder, or save again from all ranks."},
      {kOverlap, "The writer computed its offsets wrongly. Write the file again."},
      {kUnsafeGlobal, "Do not open this file with torch.load unless you trust its source."},
  });
  const auto* found = std::ranges::find(kAdvice, finding.code, &Advice::first);
  return found == kAdvice.end() ? "" : found->second;
}

}  // namespace loupe::codes
