#include "tests/support/conversions.h"

#include <QFloat16>
#include <QTest>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/pair/pairing.h"

namespace loupe::test {
namespace {

float furthestFromZero(std::span<const float> block) {
  return std::ranges::max(block, {}, [](float value) { return std::abs(value); });
}

}  // namespace

Array Array::random(Random& random, Shape shape) {
  const int64_t count = elementCount(shape);
  return {std::move(shape), random.normal(count)};
}

Array Array::of(Shape shape, const std::function<float(const Index&)>& valueAt) {
  Array array{std::move(shape)};
  const Region whole = wholeRegion(array.shape);
  for (int64_t position = 0; position < valueCount(whole); ++position)
    array.values.push_back(valueAt(indexAt(whole, position)));
  return array;
}

float Array::at(const Index& index) const {
  return values.at(
      std::inner_product(index.begin(), index.end(), contiguousStrides(shape).begin(), int64_t{0}));
}

Array Array::rows(int64_t count, const std::function<int64_t(int64_t)>& sourceRow) const {
  Shape wanted = shape;
  wanted.front() = count;
  return of(wanted, [&](Index index) {
    index.front() = sourceRow(index.front());
    return at(index);
  });
}

Array Array::mapped(const std::function<float(float)>& change) const {
  Array changed = *this;
  std::ranges::transform(values, changed.values.begin(), change);
  return changed;
}

Array Array::transposed() const {
  const auto swapped = [](Index index) {
    std::swap(index.rbegin()[0], index.rbegin()[1]);
    return index;
  };
  return of(swapped(shape), [&](const Index& index) { return at(swapped(index)); });
}

Array Array::permuted(int64_t heads) const {
  const int64_t size = shape.front() / heads;
  return rows(shape.front(),
              [&](int64_t row) { return row / size * size + row % 2 * (size / 2) + row % size / 2; });
}

Array Array::over(const Array& other) const {
  Array both = *this;
  both.shape.front() += other.shape.front();
  both.values.insert(both.values.end(), other.values.begin(), other.values.end());
  return both;
}

std::string asQ8Blocks(const std::vector<float>& values) {
  std::string bytes;
  for (size_t start = 0; start < values.size(); start += 32) {
    const auto block = std::span(values).subspan(start, 32);
    const float scale = std::abs(furthestFromZero(block)) / 127;
    bytes += bytesOf(qfloat16(scale));
    for (const float value : block) bytes += static_cast<char>(scale == 0 ? 0 : std::lround(value / scale));
  }
  return bytes;
}

std::string asQ4Blocks(const std::vector<float>& values) {
  std::string bytes;
  for (size_t start = 0; start < values.size(); start += 32) {
    const auto block = std::span(values).subspan(start, 32);
    const float scale = furthestFromZero(block) / -8;
    const auto codeOf = [&](float value) {
      return scale == 0 ? 8 : std::min(std::lround(value / scale) + 8, 15L);
    };
    bytes += bytesOf(qfloat16(scale));
    for (size_t i = 0; i < 16; ++i) bytes += static_cast<char>(codeOf(block[i]) + 16 * codeOf(block[i + 16]));
  }
  return bytes;
}

std::string textKey(std::string_view name, std::string_view text) {
  return ggufString(name) + bytesOf(8) + ggufString(text);
}

std::string wholeKey(std::string_view name, uint32_t number) {
  return ggufString(name) + bytesOf(4, number);
}

std::string flagKey(std::string_view name, bool flag) {
  return ggufString(name) + bytesOf(7U, flag);
}

std::string realKey(std::string_view name, float number) {
  return ggufString(name) + bytesOf(6, number);
}

std::string textsKey(std::string_view name, const std::vector<std::string>& texts) {
  std::string bytes = ggufString(name) + bytesOf(9, 8, texts.size());
  for (const std::string& text : texts) bytes += ggufString(text);
  return bytes;
}

std::string wholesKey(std::string_view name, const std::vector<int32_t>& numbers) {
  return ggufString(name) + bytesOf(9, 5, numbers.size()) + bytesOf(numbers);
}

Conversion Conversion::ofLlama() {
  Random random;
  Conversion llama;
  const auto add = [&](const std::string& from, const std::string& to, Shape shape, int64_t heads = 0) {
    const Array array = Array::random(random, std::move(shape));
    llama.source[from + ".weight"] = array;
    llama.converted[to + ".weight"] = heads > 0 ? array.permuted(heads) : array;
  };
  add("model.embed_tokens", "token_embd", {6, 32});
  add("model.norm", "output_norm", {32});
  for (int layer = 0; layer < 3; ++layer) {
    const std::string from = fmt::format("model.layers.{}.", layer);
    const std::string to = fmt::format("blk.{}.", layer);
    add(from + "input_layernorm", to + "attn_norm", {32});
    add(from + "self_attn.q_proj", to + "attn_q", {32, 32}, 4);
    add(from + "self_attn.k_proj", to + "attn_k", {16, 32}, 2);
    add(from + "self_attn.v_proj", to + "attn_v", {16, 32});
    add(from + "self_attn.o_proj", to + "attn_output", {32, 32});
    add(from + "mlp.gate_proj", to + "ffn_gate", {64, 32});
    add(from + "mlp.up_proj", to + "ffn_up", {64, 32});
    add(from + "mlp.down_proj", to + "ffn_down", {32, 64});
  }
  llama.files = {
      {"config.json",
       R"({"model_type": "llama", "num_hidden_layers": 3, "hidden_size": 32, "num_attention_heads": 4,
                          "num_key_value_heads": 2, "rope_theta": 500000, "rms_norm_eps": 1e-5,
                          "intermediate_size": 64, "max_position_embeddings": 128})"},
      {"tokenizer.json",
       R"({"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]], "byte_fallback": true},
           "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false}, "added_tokens":
                             [{"id": 3, "content": "<s>", "special": true}, {"id": 4, "content": "<end>", "special": true}]})"},
      {"tokenizer_config.json",
       R"({"bos_token": "<s>", "eos_token": {"content": "<end>"}, "chat_template": "{{ x }}\n<end>"})"}};
  llama.keys = {{"architecture", textKey("general.architecture", "llama")},
                {"name", textKey("general.name", "Tiny")},
                {"layers", wholeKey("llama.block_count", 3)},
                {"hidden", wholeKey("llama.embedding_length", 32)},
                {"context", wholeKey("llama.context_length", 128)},
                {"feed-forward", wholeKey("llama.feed_forward_length", 64)},
                {"heads", wholeKey("llama.attention.head_count", 4)},
                {"kv heads", wholeKey("llama.attention.head_count_kv", 2)},
                {"rope", realKey("llama.rope.freq_base", 500000)},
                {"epsilon", realKey("llama.attention.layer_norm_rms_epsilon", 1e-5F)},
                {"model", textKey("tokenizer.ggml.model", "gpt2")},
                {"pre", textKey("tokenizer.ggml.pre", "gpt-2")},
                {"tokens", textsKey("tokenizer.ggml.tokens", {"a", "b", "ab", "<s>", "<end>", "[PAD5]"})},
                {"types", wholesKey("tokenizer.ggml.token_type", {1, 1, 1, 3, 3, 5})},
                {"merges", textsKey("tokenizer.ggml.merges", {"a b"})},
                {"bos", wholeKey("tokenizer.ggml.bos_token_id", 3)},
                {"eos", wholeKey("tokenizer.ggml.eos_token_id", 4)},
                {"template", textKey("tokenizer.chat_template", "{{ x }}\n<end>")}};
  return llama;
}

std::array<std::string, 2> Conversion::write(const Folder& folder) const {
  static std::atomic<int> written = 0;
  const std::string name = std::to_string(++written);
  std::vector<StoredTensor> stored;
  stored.reserve(source.size());
  for (const auto& [tensor, array] : source)
    stored.push_back({tensor, "F32", array.shape, bytesOf(array.values)});
  folder.write(name + "/model.safetensors", safetensorsFile(stored));
  for (const auto& [file, text] : files) folder.write(fmt::format("{}/{}", name, file), text);

  std::vector<GgufTensor> tensors;
  for (const auto& [tensor, array] : converted) {
    const bool isInBlocks = isQuantised && array.shape.size() > 1 && array.shape.back() % 32 == 0;
    const auto inBlocks = blockType == DType::Q4_0 ? asQ4Blocks : asQ8Blocks;
    const auto type = static_cast<uint32_t>(traitsOf(isInBlocks ? blockType : DType::F32).ggmlId);
    tensors.push_back(
        {tensor, type, reversed(array.shape), isInBlocks ? inBlocks(array.values) : bytesOf(array.values)});
  }
  std::vector<std::string> entries;
  entries.reserve(keys.size());
  for (const auto& [key, bytes] : keys) entries.push_back(bytes);
  return {folder.path(name), folder.write(name + ".gguf", ggufFile(entries, tensors))};
}

Comparison Conversion::compare(const CompareOptions& options) const {
  static const Folder kFolder;
  const auto [a, b] = write(kFolder);
  return compareFiles(a, b, options);
}

Verdict Conversion::verdict(const CompareOptions& options) const {
  return verdictOf(compare(options));
}

Fault mistakeIn(std::string tensor, Mistake::Kind mistake) {
  return {Fault::Kind::KnownMistake, std::move(tensor), mistake};
}

Items graveChangesIn(const Comparison& comparison) {
  Items items;
  for (const Change& change : comparison.sideFiles.changes)
    if (change.isGrave()) items.push_back(change.item);
  return items;
}

int64_t pairsThatAre(const Comparison& comparison, PairStatus status) {
  return std::ranges::count(comparison.pairs, status, &Pair::status);
}

Comparison compareFiles(const std::string& a, const std::string& b, const CompareOptions& options) {
  const auto compare = [&](const std::string& first, const std::string& second) {
    Comparison comparison = pairModels({openModel(first), openModel(second)}, options, {});
    measureAndJudge(comparison, {});
    return comparison;
  };
  Comparison comparison = compare(a, b);
  const Verdict verdict = verdictOf(comparison);
  const Verdict swapped = verdictOf(compare(b, a));
  QTest::qVerify(verdict.kind == swapped.kind, "swapping the sides keeps the verdict",
                 (verdict.headline() + " | " + swapped.headline()).c_str(), __FILE__, __LINE__);
  return comparison;
}

}  // namespace loupe::test
