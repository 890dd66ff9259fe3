#include "model/meaning/names/layer_grid.h"

#include <algorithm>
#include <set>

#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

using Tensors = std::span<const TensorInfo* const>;
template <class Value>
using NaturalMap =
    std::map<std::string, Value,
             decltype([](const std::string& a, const std::string& b) { return naturalLess(a, b); })>;

/// Of a stack's cells. One odd layer among three stays below it, if the layer has a few tensors.
constexpr double kMostOddShare = 0.15;
constexpr int kDeepestStack = 3;

class Arranger {
public:
  explicit Arranger(Tensors tensors) : tensors_(tensors) {
    std::vector<int> numbered;
    NaturalMap<std::vector<int>> others;
    for (int item = 0; const TensorInfo* tensor : tensors) {
      numbers_.push_back(numbersIn(tensor->name));
      (numbers_.back().empty() ? others[tensor->name] : numbered).push_back(item++);
    }
    for (auto& [name, items] : others) grid.outside.push_back({name, {{0, std::move(items)}}});
    addStacks(numbered, 0);
  }

  LayerGrid grid;

private:
  /// `depth` says which number in the names is the layer's.
  void addStacks(const std::vector<int>& items, size_t depth) {
    NaturalMap<std::vector<int>> byPrefix;
    for (const int item : items)
      byPrefix[tensors_[item]->name.substr(0, numbers_[item][depth].start)].push_back(item);
    for (auto& [prefix, members] : byPrefix) {
      LayerGrid::Stack stack = stackOf(prefix, members, depth);
      // Stages of unlike blocks, as in Swin or a ResNet, are each a stack of their own.
      const auto deeper = std::ranges::stable_partition(members, [&](int item) {
        return numbers_[item].size() <= depth + 1 || numbers_[item][depth + 1].countsExperts;
      });
      const bool isStages =
          !stack.isRegular && 2 * deeper.size() > members.size() && depth + 1 < kDeepestStack;
      const std::vector<int> inner(isStages ? deeper.begin() : deeper.end(), deeper.end());
      const size_t place = grid.stacks.size();
      addStacks(inner, depth + 1);
      if (std::ranges::none_of(std::span(grid.stacks).subspan(place), &LayerGrid::Stack::isRegular)) {
        grid.stacks.resize(place);
        grid.stacks.push_back(std::move(stack));
      } else if (members.resize(members.size() - inner.size()); !members.empty()) {
        grid.stacks.push_back(stackOf(prefix, members, depth));
      }
    }
  }

  LayerGrid::Stack stackOf(const std::string& prefix, const std::vector<int>& items, size_t depth) const {
    NaturalMap<std::map<int, std::vector<int>>> cellsByRole;
    std::set<int> layers;
    for (const int item : items) {
      const SplitName name = splitAtLayer(tensors_[item]->name, depth);
      cellsByRole[name.rest][name.layer.value_or(0)].push_back(item);
      layers.insert(name.layer.value_or(0));
    }
    LayerGrid::Stack stack{prefix, depth, {layers.begin(), layers.end()}};
    int64_t cells = 0;
    int64_t odd = 0;
    for (auto& [role, cellsByLayer] : cellsByRole) {
      const LayerGrid::Row& row = stack.rows.emplace_back(LayerGrid::Row{role, std::move(cellsByLayer)});
      cells += std::ssize(row.cells);
      odd += std::min(std::ssize(layers) - usualTensorOf(row, tensors_).second, std::ssize(row.cells));
    }
    stack.isRegular = layers.size() > 1 && odd <= std::max(kMostOddShare * cells, cells >= 6 ? 1.0 : 0.0);
    return stack;
  }

  Tensors tensors_;
  std::vector<std::vector<NumberInName>> numbers_;
};

}  // namespace

LayerGrid arrangeInLayers(Tensors tensors) {
  return Arranger(tensors).grid;
}

LayerGrid restrictedTo(LayerGrid grid, TensorIds tensors) {
  std::ranges::sort(tensors);
  const auto restrict = [&](std::vector<LayerGrid::Row>& rows) {
    for (LayerGrid::Row& row : rows) {
      for (auto& [layer, cell] : row.cells)
        std::erase_if(cell, [&](int item) { return !std::ranges::binary_search(tensors, TensorId(item)); });
      std::erase_if(row.cells, [](const auto& cell) { return cell.second.empty(); });
    }
    std::erase_if(rows, [](const LayerGrid::Row& row) { return row.cells.empty(); });
  };
  restrict(grid.outside);
  for (LayerGrid::Stack& stack : grid.stacks) {
    restrict(stack.rows);
    std::erase_if(stack.layers, [&](int layer) {
      return std::ranges::none_of(stack.rows,
                                  [&](const LayerGrid::Row& row) { return row.cells.contains(layer); });
    });
  }
  std::erase_if(grid.stacks, [](const LayerGrid::Stack& stack) { return stack.rows.empty(); });
  return grid;
}

std::pair<const TensorInfo*, int64_t> usualTensorOf(const LayerGrid::Row& row, Tensors tensors) {
  std::map<Shape, int64_t> counts;
  std::pair<const TensorInfo*, int64_t> usual;
  for (const auto& [layer, items] : row.cells) {
    const TensorInfo* tensor = tensors[items.front()];
    if (const int64_t count = ++counts[tensor->shape]; count > usual.second) usual = {tensor, count};
  }
  return usual;
}

std::vector<const TensorInfo*> pointersTo(const std::vector<TensorInfo>& tensors) {
  std::vector<const TensorInfo*> pointers(tensors.size());
  std::ranges::transform(tensors, pointers.begin(), [](const TensorInfo& tensor) { return &tensor; });
  return pointers;
}

}  // namespace loupe
