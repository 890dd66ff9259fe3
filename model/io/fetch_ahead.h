#pragma once

#include <cstdint>

namespace loupe {

/// Asks for the bytes that a scan will read soon after these `Count`, since the processor stops fetching
/// ahead at the end of each page. They need not exist.
template <int64_t Count>
inline void fetchAhead(const void* bytes) {
  constexpr int64_t kDistance = 4096;
  constexpr int64_t kCacheLine = 64;
  for (int64_t line = 0; line < Count; line += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(bytes) + kDistance + line, 0, 2);
}

}  // namespace loupe
