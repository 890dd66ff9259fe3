#pragma once

#include <cstdint>
#include <string_view>

/// What one file may ask of the program. docs/formats.md lists these for users.
namespace loupe::limits {

struct Limit {
  int64_t most;
  std::string_view unit;

  /// Throws an Error that states the limit if `amount` is past it.
  void enforce(uint64_t amount) const;
};

inline constexpr Limit kHeaderBytes{100'000'000, "bytes of header"};
inline constexpr Limit kNpyHeaderBytes{65'535, "bytes of NumPy header"};
inline constexpr Limit kTensors{250'000, "tensors in one file"};
inline constexpr Limit kMetadataKeys{100'000, "metadata keys"};
inline constexpr Limit kNameBytes{32'000'000, "bytes of tensor names and keys"};
inline constexpr Limit kArrayStrings{4'000'000, "strings in metadata arrays"};
inline constexpr Limit kNestedArrays{100'000, "nested metadata arrays"};
inline constexpr Limit kJsonTokens{4'000'000, "JSON elements"};
inline constexpr Limit kSideFileValues{1'000'000, "values in a file of settings"};
inline constexpr Limit kTokens{1'500'000, "tokens"};
inline constexpr Limit kRank{32, "dimensions"};
inline constexpr Limit kElements{int64_t{1} << 56, "elements in one tensor"};
inline constexpr Limit kUpdateValues{int64_t{1} << 34, "values in the update of a LoRA"};
inline constexpr Limit kThumbnailBytes{4'000'000, "bytes of thumbnail"};
inline constexpr Limit kThumbnailPixels{4096 * int64_t{4096}, "pixels in a thumbnail"};
inline constexpr Limit kNesting{200, "levels of nesting"};
inline constexpr Limit kShards{10'000, "shards"};
inline constexpr Limit kFolderEntries{100'000, "entries in a folder"};
inline constexpr Limit kZipEntries{260'000, "zip entries"};
inline constexpr Limit kChunks{250'000, "chunks in a distributed checkpoint"};
inline constexpr Limit kChunksOfTensor{16'384, "chunks in one tensor"};
inline constexpr Limit kGraphNodes{500'000, "nodes in an ONNX model"};
inline constexpr Limit kGraphNameBytes{128'000'000, "bytes of names in an ONNX model"};
inline constexpr Limit kSteps{10'000, "steps in a run"};
inline constexpr Limit kPickleSteps{16'000'000, "pickle instructions"};
inline constexpr Limit kPickleMarks{100'000, "levels of nesting in a pickle"};
inline constexpr Limit kPickleBytes{160'000'000, "bytes of unpickled objects"};
inline constexpr Limit kPickleVisits{4'000'000, "pickled objects, counting each route to a shared one"};
inline constexpr Limit kPickleGlobals{10'000, "different pickle globals"};
inline constexpr Limit kInflatedPickleBytes{64'000'000, "bytes of inflated pickle"};
inline constexpr Limit kInflatedBytes{int64_t{8} << 30, "bytes in one inflated zip entry"};
inline constexpr Limit kRules{10'000, "rules"};
inline constexpr Limit kRuleBytes{4'000'000, "bytes of rules"};
inline constexpr Limit kTemplateSource{1'000'000, "bytes of template"};
inline constexpr Limit kTemplateSteps{5'000'000, "steps in a template"};
inline constexpr Limit kTemplateDepth{400, "levels of nesting in a template"};
inline constexpr Limit kTemplateBytes{16'000'000, "bytes in a template's output or in one of its values"};
inline constexpr Limit kTemplateItems{500'000, "items in a template's list"};
inline constexpr Limit kPromptBytes{16'000'000, "bytes of text to tokenise"};
inline constexpr Limit kRunTokens{32'768, "tokens to run a model on"};
inline constexpr Limit kNormalisedBytes{128'000'000, "bytes of text within a tokenizer"};
inline constexpr Limit kTokenizerSteps{100, "steps in a tokenizer"};
inline constexpr Limit kPatternBytes{100'000, "bytes in a tokenizer's pattern"};

/// Zero strides and shared storage let tensors hold more values than their files have bytes. A checkpoint
/// may hold this many values, and so many more for each byte on disk.
inline constexpr int64_t kFreeValues = int64_t{1} << 27;
inline constexpr int64_t kValuesPerFileByte = 64;

}  // namespace loupe::limits
