#pragma once

#include <vector>

#include "model/tensor/expect.h"

namespace loupe {

/// A tensor's place in one checkpoint.
enum class TensorId : int {};
using TensorIds = std::vector<TensorId>;

constexpr int positionOf(TensorId id) {
  return static_cast<int>(id);
}

/// An item for each tensor of a checkpoint.
template <class Item>
class PerTensor : public std::vector<Item> {
public:
  using std::vector<Item>::vector;

  decltype(auto) operator[](TensorId id) { return std::vector<Item>::operator[](checked(id)); }
  decltype(auto) operator[](TensorId id) const { return std::vector<Item>::operator[](checked(id)); }

private:
  size_t checked(TensorId id) const {
    expect(static_cast<size_t>(id) < this->size(), "the id of one of this checkpoint's tensors");
    return positionOf(id);
  }
};

}  // namespace loupe
