#pragma once

#include <cstddef>

namespace loupe {

/// Asks for the pages behind memory that is about to be filled, which is quicker than a fault for each.
void claimPages(void* memory, size_t bytes);

/// The allocator keeps what is freed for the thread that had asked for it, so models that come and go on
/// different threads add up.
void giveBackFreeMemory();

template <class Container>
void reserveAtOnce(Container& container, size_t count) {
  container.reserve(count);
  claimPages(container.data(), count * sizeof(*container.data()));
}

}  // namespace loupe
