#include "views/views/tree/folding.h"

#include <QTreeView>

namespace loupe {
namespace {

constexpr size_t kFewTensors = 24;
constexpr int kFewGroups = 8;
constexpr size_t kMostKeptUnfolded = 500;

}  // namespace

Folding::Folding(const Session& session, const TreeModel* model, QTreeView* tree)
    : QObject(tree), session_(session), model_(model), tree_(tree) {
  connect(tree, &QTreeView::expanded, this, &Folding::expandPairsIn);
}

void Folding::note(const QModelIndex& row) {
  if (model_->rowCount(row) == 0 || !tree_->isExpanded(row) || unfolded_.size() > kMostKeptUnfolded) return;
  unfolded_.push_back(model_->locationOf(row));
  for (int child = 0; child < model_->rowCount(row); ++child) note(model_->index(child, 0, row));
}

void Folding::restore(const QModelIndex& file) {
  if (unfolded_.empty()) expandUsualRows(file);
  for (const Location& location : std::exchange(unfolded_, {})) tree_->expand(model_->indexOf(location));
}

void Folding::expandUsualRows(const QModelIndex& file) {
  const Document* document = session_.find(model_->locationOf(file).document);
  if (!document || !document->checkpoint) return;
  tree_->expand(file);
  const QModelIndex tensors = model_->index(model_->rowCount(file) - 1, 0, file);
  if (document->checkpoint->tensors.size() <= kFewTensors) return tree_->expandRecursively(tensors);
  tree_->expand(tensors);
  // Its layers would push the other files out of sight.
  if (session_.documents().size() > 1) return;
  // The parts of a diffusion model are peers.
  if (const auto& diffusion = document->model->diffusion(); diffusion && diffusion->parts.size() > 1) return;
  // Most models are a few names around one stack of layers, which is what people came to see.
  const auto holdsMost = [&](const QModelIndex& row) {
    const Location location = model_->locationOf(row);
    const Outline& outline = *document->outline;
    return location.group.has_value() && 3 * outline.summaryOf(*outline.find(location)).totals.tensors >
                                             std::ssize(document->checkpoint->tensors);
  };
  for (std::vector<QModelIndex> groups{tensors}; !groups.empty();) {
    const QModelIndex group = groups.back();
    groups.pop_back();
    tree_->expand(group);
    expandFirstLayerOf(group);
    for (int row = 0; row < model_->rowCount(group) && model_->rowCount(group) <= kFewGroups; ++row)
      if (const QModelIndex member = model_->index(row, 0, group); holdsMost(member))
        groups.push_back(member);
  }
}

/// One open layer shows what all of them hold.
void Folding::expandFirstLayerOf(const QModelIndex& group) {
  const QModelIndex first = model_->index(0, 0, group);
  const QString name = first.data().toString();
  if (!name.isEmpty() && name.front().isDigit()) expandSmallGroupsFrom(first);
}

/// A long list of experts stays folded.
void Folding::expandSmallGroupsFrom(const QModelIndex& group) {
  if (!model_->locationOf(group).group || std::cmp_greater(model_->rowCount(group), kFewTensors)) return;
  tree_->expand(group);
  for (int row = 0; row < model_->rowCount(group); ++row) expandSmallGroupsFrom(model_->index(row, 0, group));
}

/// A weight and its bias are not worth a click of their own.
void Folding::expandPairsIn(const QModelIndex& group) {
  const int rows = model_->rowCount(group);
  for (int row = 0; row < rows && std::cmp_less_equal(rows, kFewTensors); ++row) {
    const QModelIndex member = model_->index(row, 0, group);
    const auto isTensor = [&](int part) {
      return model_->locationOf(model_->index(part, 0, member)).tensor.has_value();
    };
    if (model_->rowCount(member) == 2 && isTensor(0) && isTensor(1)) tree_->expand(member);
  }
}

}  // namespace loupe
