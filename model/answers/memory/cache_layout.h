#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/meaning/open/model.h"

namespace loupe {

/// Together with the limits on a layout's sizes, this keeps every count of bytes within 63 bits.
inline constexpr int kLongestContext = 1 << 28;

enum class CacheKind : uint8_t {
  Full,        ///< keys and values for the whole context
  Sliding,     ///< the same for a window or a chunk
  Latent,      ///< one narrow vector that serves as both
  Indexer,     ///< the keys by which sparse attention picks its tokens
  Recurrent,   ///< a state whose size is fixed, with that of any convolution
  Shared,      ///< nothing, since it reads another layer's
  Prediction,  ///< nothing, since it runs only to draft tokens
};

std::string_view nameOf(CacheKind kind);

/// One thing that one layer keeps. A layer may have several, or none.
struct LayerCache {
  CacheKind kind = CacheKind::Full;
  /// The values for each token, over all heads.
  int64_t keys = 0;
  int64_t values = 0;
  int64_t window = 0;
  /// In values of F32.
  int64_t state = 0;
};

/// What llama.cpp keeps for a model, whatever the context and the type of the cache.
struct CacheLayout {
  int64_t weightBytes = 0;
  std::optional<int64_t> trainedContext;
  /// If it is set, it says why the rest is not known.
  std::string obstacle;
  /// Set if releases of llama.cpp differ on this model.
  std::string_view caveat;
  std::vector<LayerCache> layers;
  /// The blocks of a quantised cache must divide each of these.
  std::set<int64_t> headSizes;
  bool takesBlocks = true;
};

/// For a model with a config, that of the GGUF that the converter would make of it.
CacheLayout cacheLayoutOf(const Model& model);

}  // namespace loupe
