#pragma once

#include <cstddef>

namespace loupe {

/// Asks for the pages behind memory that is about to be filled, which is quicker than a fault for each.
void claimPages(void* memory, size_t bytes);

template <class Container>
void reserveAtOnce(Container& container, size_t count) {
  container.reserve(count);
  claimPages(container.data(), count * sizeof(*container.data()));
}

}  // namespace loupe
