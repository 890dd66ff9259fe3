#include <QTest>

#include "model/answers/memory/memory_need.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"

namespace loupe::test {

class MemoryTest : public QObject {
  Q_OBJECT

  /// By key. Several numbers make a list.
  using Numbers = std::map<std::string, std::vector<int32_t>>;

  static constexpr int64_t kContext = 8192;
  /// What a token takes in a layer of `layoutOf`: keys and values for 2 heads of 64, in 2 bytes.
  static constexpr int64_t kToken = int64_t{2} * 2 * 64 * 2;

  /// Twelve layers, with a hidden size of 512, 8 heads and 2 KV heads, unless the numbers say otherwise.
  static CacheLayout layoutOf(const std::string& architecture, Numbers numbers = {}) {
    numbers.insert({{"block_count", {12}},
                    {"context_length", {100000}},
                    {"embedding_length", {512}},
                    {"attention.head_count", {8}},
                    {"attention.head_count_kv", {2}}});
    std::vector<std::string> keys{textKey("general.architecture", architecture)};
    for (const auto& [key, items] : numbers) {
      const std::string name = fmt::format("{}.{}", architecture, key);
      if (!items.empty())
        keys.push_back(items.size() == 1 ? wholeKey(name, items[0]) : wholesKey(name, items));
    }
    const Folder folder;
    return cacheLayoutOf(*openModel(folder.write("model.gguf", ggufFile(keys, {{"token_embd.weight"}}))));
  }

  static CacheLayout layoutOfConfig(const std::string& keys, const Weights& weights = llamaWeights()) {
    const Folder folder;
    const std::string sizes = R"("num_hidden_layers": 4, "hidden_size": 16, "num_attention_heads": 4)";
    return cacheLayoutOf(*openModel(writeLlama(folder, weights, fmt::format("{{{}, {}}}", sizes, keys))));
  }

  static int64_t cacheOf(const CacheLayout& layout, int64_t context = kContext,
                         const CacheOptions& options = {}) {
    return memoryFor(layout, context, options).cache.value_or(-1);
  }

  /// Such as "2 full, 10 sliding".
  static std::string kindsOf(const CacheLayout& layout) {
    std::vector<std::string> kinds;
    for (const CachePart& part : memoryFor(layout, kContext).parts)
      kinds.push_back(fmt::format("{} {}", part.layers, nameOf(part.kind)));
    return joined(kinds, ", ");
  }

  static Numbers latentKeys() {
    return {{"attention.head_count_kv", {1}},      {"attention.key_length", {576}},
            {"attention.value_length", {512}},     {"attention.key_length_mla", {192}},
            {"attention.value_length_mla", {128}}, {"attention.indexer.key_length", {128}}};
  }

  static Numbers stateSpaceKeys() {
    return {{"ssm.conv_kernel", {4}},
            {"ssm.inner_size", {1024}},
            {"ssm.state_size", {16}},
            {"ssm.group_count", {2}}};
  }

private slots:
  void theContextIsPadded() {
    const CacheLayout llama = layoutOf("llama");
    QCOMPARE(cacheOf(llama, 1), 12 * kToken * 256);
    QCOMPARE(cacheOf(llama, 1024), 12 * kToken * 1024);
    QCOMPARE(cacheOf(llama, 1025), 12 * kToken * 1280);
  }

  void aTypeSetsTheSizeOrIsRefused() {
    const CacheLayout llama = layoutOf("llama");
    const int64_t blocks = 12 * kContext * 2 * 2 * 64 / 32;
    QCOMPARE(cacheOf(llama, kContext, {DType::F32}), blocks * 128);
    QCOMPARE(cacheOf(llama, kContext, {DType::Q8_0}), blocks * 34);
    QCOMPARE(cacheOf(llama, kContext, {DType::Q4_0}), blocks * 18);
    // Two heads of 80 would fill five blocks, but a block may not span heads.
    const CacheLayout odd = layoutOf("llama", {{"attention.value_length", {80}}});
    const MemoryNeed refused = memoryFor(odd, kContext, {DType::Q8_0});
    QVERIFY(refused.isRefused && !refused.cache && refused.reason.ends_with("a head of 80"));
    QVERIFY(memoryFor(layoutOf("grok"), kContext, {DType::Q8_0}).isRefused);
    QVERIFY(memoryFor(layoutOf("deepseek2", latentKeys()), kContext, {DType::F8_E4M3}).isRefused);
  }

  void aSlidingLayerKeepsItsWindowAndABatch() {
    const CacheLayout gemma = layoutOf("gemma3", {{"attention.sliding_window", {1000}}});
    QCOMPARE(cacheOf(gemma), kToken * (2 * kContext + int64_t{10} * 1536));
    QCOMPARE(cacheOf(gemma, 700), 12 * kToken * 768);
    QCOMPARE(cacheOf(gemma, kContext, {.keepsAllTokens = true}), 12 * kToken * kContext);
  }

  void theArchitectureSaysWhichLayersSlide() {
    const auto kindsWith = [](const std::string& architecture, const std::vector<int32_t>& pattern) {
      return kindsOf(layoutOf(architecture, {{"block_count", {5}},
                                             {"attention.sliding_window", {128}},
                                             {"attention.sliding_window_pattern", pattern}}));
    };
    QCOMPARE(kindsWith("cohere2", {}), "1 full, 4 sliding");
    QCOMPARE(kindsWith("laguna", {}), "2 full, 3 sliding");
    QCOMPARE(kindsWith("laguna", {0}), "5 sliding");
    QCOMPARE(kindsWith("cohere2", {2}), "2 full, 3 sliding");
    QCOMPARE(kindsWith("laguna", {0, 0, 1, 0, 0}), "4 full, 1 sliding");
    for (const char* ignoresWindow : {"llama", "phi3", "exaone4"})
      QCOMPARE(kindsWith(ignoresWindow, {}), "5 full");
    QCOMPARE(kindsOf(layoutOf("gemma3")), "12 full");
  }

  void aListThatReleasesReadDifferentlyHasACaveat() {
    const auto olmoWith = [](const std::vector<int32_t>& pattern) {
      return layoutOf("olmo2", {{"block_count", {4}},
                                {"attention.sliding_window", {128}},
                                {"attention.sliding_window_pattern", pattern}});
    };
    const CacheLayout unusual = olmoWith({1, 1, 0, 0});
    QCOMPARE(kindsOf(unusual), "1 full, 3 sliding");
    QVERIFY(!memoryFor(unusual, kContext).caveat.empty());
    QVERIFY(olmoWith({1, 1, 1, 0}).caveat.empty());
  }

  void sharedAndPredictionLayersKeepNothing() {
    const CacheLayout gemma = layoutOf("gemma4", {{"block_count", {4}},
                                                  {"attention.sliding_window", {512}},
                                                  {"attention.sliding_window_pattern", {1, 0, 1, 0}},
                                                  {"attention.key_length_swa", {32}},
                                                  {"attention.value_length_swa", {32}},
                                                  {"attention.shared_kv_layers", {2}}});
    QCOMPARE(kindsOf(gemma), "1 full, 1 sliding, 2 shared");
    QCOMPARE(cacheOf(gemma), kToken * kContext + kToken / 2 * 1024);
    const CacheLayout glm = layoutOf("glm4moe", {{"nextn_predict_layers", {1}}});
    QCOMPARE(kindsOf(glm), "11 full, 1 prediction");
    QCOMPARE(cacheOf(glm), 11 * kToken * kContext);
  }

  void latentAttentionKeepsNoValues() {
    Numbers keys = latentKeys();
    QCOMPARE(cacheOf(layoutOf("deepseek2", keys)), 12 * kContext * 576 * 2);
    QCOMPARE(cacheOf(layoutOf("deepseek32", keys)), 12 * kContext * (576 + 128) * 2);
    keys["context_length"] = {1 << 20};
    QCOMPARE(kindsOf(layoutOf("glm-dsa", keys)), "12 latent, 5 indexer");
    QCOMPARE(kindsOf(layoutOf("deepseek2")), "12 full");
  }

  void aRecurrentStateHasOneSize() {
    constexpr int64_t kState = int64_t{4} * (3 * (1024 + 2 * 2 * 16) + 1024 * 16);
    Numbers keys = stateSpaceKeys();
    QCOMPARE(cacheOf(layoutOf("mamba2", keys), 1, {DType::Q4_0}), 12 * kState);
    QCOMPARE(cacheOf(layoutOf("falcon-h1", keys)), 12 * (kState + kToken * kContext));
    QCOMPARE(cacheOf(layoutOf("qwen35", keys)), 9 * kState + 3 * kToken * kContext);
    keys["block_count"] = {3};
    keys["attention.head_count_kv"] = {0, 2, 0};
    keys["feed_forward_length"] = {0, 0, 64};
    QCOMPARE(kindsOf(layoutOf("granitehybrid", keys)), "1 full, 2 recurrent");
    QCOMPARE(kindsOf(layoutOf("nemotron_h", keys)), "1 full, 1 recurrent");
    QCOMPARE(cacheOf(layoutOf("rwkv7", {{"wkv.head_size", {64}}})), int64_t{12} * 4 * 512 * (2 + 64));
  }

  void anEncoderKeepsNoCache() { QCOMPARE(cacheOf(layoutOf("bert")), 0); }

  void everyListedArchitectureHasRulesThatWork() {
    Numbers keys = latentKeys();
    keys.merge(stateSpaceKeys());
    for (const char* key : {"attention.sliding_window", "attention.kv_lora_rank", "kda.head_dim",
                            "wkv.head_size", "shortconv.l_cache"})
      keys[key] = {4};
    keys["attention.sliding_window_pattern"] = {1, 0};
    keys["feed_forward_length"] = {0};
    keys["block_count"] = {2};
    keys["attention.head_count_kv"] = {0, 1};
    for (const Facts::Row& row : facts("caches", "architectures").rows())
      QCOMPARE(layoutOf(std::string(row.back()), keys).obstacle, "");
  }

  void whatIsNotEstablishedIsNotKnown() {
    QVERIFY(layoutOf("llama5").obstacle.ends_with("'llama5'"));
    QVERIFY(layoutOf("cohere2").obstacle.ends_with("does not give the window"));
    const std::vector<Numbers> unsound{{{"block_count", {INT32_MAX}}},
                                       {{"block_count", {0}}},
                                       {{"embedding_length", {}}},
                                       {{"nextn_predict_layers", {13}}},
                                       {{"attention.head_count_kv", {2, 2}}},
                                       {{"attention.head_count_kv", {INT32_MAX}}},
                                       {{"attention.key_length", {INT32_MAX}}}};
    for (const Numbers& numbers : unsound) {
      const MemoryNeed need = memoryFor(layoutOf("llama", numbers), kLongestContext);
      QVERIFY(!need.cache && !need.reason.empty() && !need.isRefused);
    }
    for (const char* heads : {"1e12", "-2", "\"two\""})
      QCOMPARE(
          cacheOf(layoutOfConfig(fmt::format(R"("model_type": "llama", "num_key_value_heads": {})", heads))),
          -1);
    QCOMPARE(cacheOf(layoutOfConfig(R"("model_type": "unheard_of")")), -1);
  }

  void aFolderGetsTheCacheOfItsGguf() {
    const std::string heads = R"("num_key_value_heads": 2, "head_dim": 64, "sliding_window": 256)";
    QCOMPARE(cacheOf(layoutOfConfig(R"("model_type": "mistral", )" + heads)), 4 * kToken * kContext);
    QCOMPARE(cacheOf(layoutOfConfig(R"("model_type": "gemma2", )" + heads)), 2 * kToken * (kContext + 768));
    const CacheLayout latent =
        layoutOfConfig(R"("model_type": "deepseek_v3", "kv_lora_rank": 32, "qk_rope_head_dim": 8)");
    QCOMPARE(cacheOf(latent), 4 * kContext * (32 + 8) * 2);

    // Two stacks of 2 layers run 2 × (3 + 1) times in all, and each run has its own cache.
    const std::string cycles =
        R"("model_type": "hrm_text", "num_layers_per_stack": 2, "H_cycles": 2, "L_cycles": 3)";
    QCOMPARE(kindsOf(layoutOfConfig(cycles)), "16 full");

    Weights hybrid = llamaWeights();
    hybrid.shapes.erase("model.layers.1.self_attn.k_proj.weight");
    QCOMPARE(kindsOf(layoutOfConfig(R"("model_type": "jamba")", hybrid)), "3 full, 1 recurrent");
  }

  void theLongestContextLeavesRoomForTheWeights() {
    const CacheLayout llama = layoutOf("llama");
    const auto fitIn = [&](int64_t bytes) { return longestContextIn(bytes, llama).value_or(ContextFit{-1}); };
    const int64_t exact = llama.weightBytes + 12 * kToken * 4096;
    QCOMPARE(fitIn(exact).tokens, 4096);
    QCOMPARE(fitIn(exact - 1).tokens, 4096 - 256);
    QCOMPARE(fitIn(llama.weightBytes).tokens, 0);
    QCOMPARE(fitIn(INT64_MAX).tokens, 100000);
    QVERIFY(fitIn(INT64_MAX).isWholeContext && !fitIn(exact).isWholeContext);
    QVERIFY(!longestContextIn(exact, layoutOf("llama5")));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::MemoryTest)
#include "memory_test.moc"
