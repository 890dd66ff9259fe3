#include "model/answers/memory/memory_need.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace loupe {
namespace {

/// llama.cpp rounds the length of every cache up to a multiple of this.
constexpr int64_t kCachePadding = 256;
/// A sliding layer has room for a batch besides its window.
constexpr int64_t kDefaultBatch = 512;

int64_t paddedLength(int64_t tokens) {
  return (tokens + kCachePadding - 1) / kCachePadding * kCachePadding;
}

int64_t tokensKeptBy(const LayerCache& layer, int64_t context, const CacheOptions& options) {
  if (layer.keys == 0) return 0;
  const bool forgets = layer.kind == CacheKind::Sliding && !options.keepsAllTokens;
  return paddedLength(forgets ? std::min(context, layer.window + kDefaultBatch) : context);
}

/// Empty if llama.cpp takes the type.
std::string whyRefused(const CacheLayout& layout, DType dtype) {
  const DTypeTraits& type = traitsOf(dtype);
  if (isFp8(dtype) && std::ranges::count(layout.layers, CacheKind::Latent, &LayerCache::kind) > 0)
    return fmt::format("llama.cpp refuses {} for latent attention", type.name);
  if (type.hasBlocks() && !layout.takesBlocks)
    return fmt::format("llama.cpp refuses {}, since it runs this model without flash attention", type.name);
  for (const int64_t size : layout.headSizes)
    if (size % type.blockValues != 0)
      return fmt::format("llama.cpp refuses {}, since blocks of {} do not divide a head of {}", type.name,
                         type.blockValues, size);
  return {};
}

}  // namespace

std::optional<int64_t> MemoryNeed::total() const {
  if (!cache) return std::nullopt;
  // A damaged header may claim any size for the weights.
  return std::min(weights, INT64_MAX - *cache) + *cache;
}

MemoryNeed memoryFor(const CacheLayout& layout, int64_t context, const CacheOptions& options) {
  expect(context >= 1 && context <= kLongestContext, "a context within the limit");
  if (!layout.obstacle.empty()) return {.weights = layout.weightBytes, .reason = layout.obstacle};
  if (const std::string refusal = whyRefused(layout, options.type); !refusal.empty())
    return {.weights = layout.weightBytes, .reason = refusal, .isRefused = true};

  const DTypeTraits& type = traitsOf(options.type);
  std::map<CacheKind, CachePart> parts;
  for (const LayerCache& layer : layout.layers) {
    CachePart& part = parts[layer.kind];
    part.kind = layer.kind;
    part.layers += 1;
    part.tokens = tokensKeptBy(layer, context, options);
    part.bytes += part.tokens * (type.bytesFor(layer.keys) + type.bytesFor(layer.values)) +
                  traitsOf(DType::F32).bytesFor(layer.state);
  }
  MemoryNeed need{.weights = layout.weightBytes, .caveat = layout.caveat};
  int64_t cache = 0;
  for (const auto& [kind, part] : parts) {
    need.parts.push_back(part);
    cache += part.bytes;
  }
  need.cache = cache;
  return need;
}

std::optional<ContextFit> longestContextIn(int64_t bytes, const CacheLayout& layout,
                                           const CacheOptions& options) {
  if (!memoryFor(layout, 1, options).cache) return std::nullopt;
  const int64_t longest = layout.trainedContext.value_or(kLongestContext);
  const auto fits = [&](int tokens) { return memoryFor(layout, tokens, options).total() <= bytes; };
  const auto lengths = std::views::iota(1, static_cast<int>(longest) + 1);
  const int64_t tokens = std::ranges::partition_point(lengths, fits) - lengths.begin();
  return ContextFit{tokens, tokens == longest};
}

}  // namespace loupe
