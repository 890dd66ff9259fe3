#pragma once

#include <QTreeView>

#include "model/live/session/outline.h"

namespace loupe {

class Columns;

/// The tree's look: its columns, and text that runs across them.
class CheckpointTree : public QTreeView {
  Q_OBJECT

public:
  explicit CheckpointTree(QAbstractItemModel* model);

  /// Sizes the columns for these tensors. A flat list needs room for their whole names.
  void fitColumns(const std::vector<Outline::Longest>& documents, bool flat);

  Columns& columns() const { return *columns_; }

  /// Their columns would be blank until a scan.
  void showStatistics(bool shown);
  bool showsStatistics() const { return showsStatistics_; }
  /// Letters are left to the window's shortcuts; the filter box is the way to search.
  void keyboardSearch(const QString& /*search*/) override {}

signals:
  /// The width that shows the name, dtype, sizes and offset uncut, and after a scan the first statistics.
  void widthWanted(int width);

protected:
  void drawRow(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

private:
  /// The columns that fit show, and the name takes what they leave.
  void fitNameColumn();

  Columns* columns_ = nullptr;
  int leastNameWidth_ = 0;
  bool showsStatistics_ = false;
};

}  // namespace loupe
