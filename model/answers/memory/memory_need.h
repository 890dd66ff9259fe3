#pragma once

#include <array>

#include "model/answers/memory/cache_layout.h"

namespace loupe {

/// Those that llama.cpp offers, with its default first.
inline constexpr std::array kCacheTypes{DType::F16,  DType::BF16, DType::F32,  DType::F8_E4M3, DType::Q8_0,
                                        DType::Q5_1, DType::Q5_0, DType::Q4_1, DType::Q4_0,    DType::IQ4_NL};

struct CacheOptions {
  /// Of both keys and values.
  DType type = DType::F16;
  /// Whether sliding layers keep the whole context, as with llama.cpp's --swa-full.
  bool keepsAllTokens = false;
};

/// The layers of one kind.
struct CachePart {
  CacheKind kind = CacheKind::Full;
  int64_t layers = 0;
  /// That each has room for. It is 0 if they keep no tokens.
  int64_t tokens = 0;
  int64_t bytes = 0;
};

/// For one sequence, at llama.cpp's default batch size and with flash attention. Compute buffers come on top.
struct MemoryNeed {
  int64_t weights = 0;
  /// Without it, there is a reason.
  std::optional<int64_t> cache;
  std::string reason;
  /// Whether the reason is that llama.cpp refuses the type.
  bool isRefused = false;
  /// A sentence, or nothing.
  std::string_view caveat;
  std::vector<CachePart> parts;

  std::optional<int64_t> total() const;
};

/// The context is from 1 to kLongestContext.
MemoryNeed memoryFor(const CacheLayout& layout, int64_t context, const CacheOptions& options = {});

struct ContextFit {
  /// It is 0 if no context fits.
  int64_t tokens = 0;
  /// Whether the model's own context sets the limit, and not the memory.
  bool isWholeContext = false;
};

/// The bytes must hold the weights too. Nothing if the cache is not known or its type is refused.
std::optional<ContextFit> longestContextIn(int64_t bytes, const CacheLayout& layout,
                                           const CacheOptions& options = {});

}  // namespace loupe
