#include "model/answers/memory/cache_layout.h"

#include <algorithm>
#include <array>

#include "model/answers/memory/cache_rules.h"

namespace loupe {
namespace {

/// llama.cpp loads no more.
constexpr int64_t kMostCachedLayers = 512;
/// Far above any real model's.
constexpr int64_t kWidestRow = 1 << 20;
constexpr int64_t kLargestState = int64_t{1} << 31;
constexpr std::string_view kLayerKinds = "the kinds of its layers";

struct HeadSizes {
  int64_t key;
  int64_t value;
};

HeadSizes headSizesOf(CacheRules& rules, int layer, bool slides) {
  constexpr std::string_view kMeaning = "the size of a head";
  return {rules.count(slides ? "sliding_key_size" : "key_size", layer, kMeaning, kWidestRow),
          rules.count(slides ? "sliding_value_size" : "value_size", layer, kMeaning, kWidestRow)};
}

LayerCache attentionOf(CacheRules& rules, int layer, bool slides, HeadSizes sizes) {
  if (sizes.key == 0 || sizes.value == 0) throw Error("the settings do not give the size of a head");
  const int64_t mostHeads = kWidestRow / std::max(sizes.key, sizes.value);
  const int64_t heads = rules.count("kv_heads", layer, "the number of KV heads", mostHeads);
  const int64_t keys = heads * sizes.key;
  const int64_t values = heads * sizes.value;
  if (rules.holds("is_latent", layer, kLayerKinds)) return {CacheKind::Latent, keys};
  if (!slides) return {CacheKind::Full, keys, values};
  return {CacheKind::Sliding, keys, values, rules.count("window", layer, "the window", kLongestContext)};
}

LayerCache indexerOf(CacheRules& rules, int layer) {
  if (!rules.holds("is_latent", layer, kLayerKinds))
    throw Error("it has an indexer, but not the keys of latent attention");
  return {CacheKind::Indexer, rules.count("indexer_size", layer, "the size of the indexer", kWidestRow)};
}

void addLayer(CacheRules& rules, int layer, CacheLayout& layout) {
  const bool slides = rules.holds("slides", layer, "which layers slide");
  if (rules.holds("is_disputed", layer, "which layers slide"))
    layout.caveat = "The model lists other sliding layers than llama.cpp b9222 takes, and later releases "
                    "follow that list.";
  // llama.cpp tests a cache type against the heads of every layer, even of one that has no use for them.
  const HeadSizes sizes = headSizesOf(rules, layer, slides);
  layout.headSizes.insert({sizes.key, sizes.value});

  if (rules.holds("shares", layer, kLayerKinds)) {
    layout.layers.push_back({CacheKind::Shared});
  } else if (rules.holds("attends", layer, kLayerKinds)) {
    if (const LayerCache attention = attentionOf(rules, layer, slides, sizes); attention.keys > 0)
      layout.layers.push_back(attention);
  }
  if (rules.holds("has_indexer", layer, kLayerKinds)) {
    layout.layers.push_back(indexerOf(rules, layer));
    layout.headSizes.insert(layout.layers.back().keys);
  }
  if (rules.holds("is_recurrent", layer, kLayerKinds)) {
    const int64_t state = rules.count("state", layer, "the size of the recurrent state", kLargestState);
    layout.layers.push_back({.kind = CacheKind::Recurrent, .state = state});
  }
}

void addLayers(const Model& model, CacheLayout& layout) {
  if (model.adapter()) throw Error("an adapter uses the cache of its base model");
  CacheRules rules(model);
  if (!rules.holds("keeps_cache", 0, "whether it is an encoder")) return;
  layout.takesBlocks = rules.holds("takes_blocks", 0, kLayerKinds);
  const int64_t layers = rules.count("layers", 0, "the number of layers", kMostCachedLayers);
  for (int layer = 0; layer < layers; ++layer) addLayer(rules, layer, layout);
  const auto keepsSomething = [](const LayerCache& layer) { return layer.keys > 0 || layer.state > 0; };
  if (std::ranges::none_of(layout.layers, keepsSomething))
    throw Error("the settings give it no layer with a cache of its own");
  const int64_t predicting =
      rules.count("prediction_layers", 0, "the number of prediction layers", kMostCachedLayers - layers);
  layout.layers.insert(layout.layers.end(), predicting, {CacheKind::Prediction});
}

std::optional<int64_t> trainedContextOf(const Settings& settings) {
  // Some families leave their context undefined, since the converter writes one of its own.
  const SettingValue key = settings[settings.isGguf() ? "context_length" : "max_position_embeddings"];
  const auto ofFamily = settings.family().sizes.find("context");
  const double tokens = ofFamily ? ofFamily->number : statedNumber(key.value).value_or(0);
  if (tokens >= 1 && tokens <= kLongestContext) return static_cast<int64_t>(tokens);
  return std::nullopt;
}

}  // namespace

std::string_view nameOf(CacheKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"full", "sliding", "latent", "indexer", "recurrent", "shared", "prediction"});
  return kNames[static_cast<size_t>(kind)];
}

CacheLayout cacheLayoutOf(const Model& model) {
  const Checkpoint& stored = *model.stored();
  CacheLayout layout{.weightBytes = stored.totalsOf(stored.allTensors()).bytes,
                     .trainedContext = trainedContextOf(model.settings())};
  try {
    addLayers(model, layout);
  } catch (const Error& error) {
    layout.obstacle = error.what();
    layout.caveat = {};
    layout.layers.clear();
  }
  return layout;
}

}  // namespace loupe
