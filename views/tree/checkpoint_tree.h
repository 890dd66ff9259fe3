#pragma once

#include <QTreeView>

#include "model/session/outline.h"

namespace loupe {

/// The tree's look: its columns, and text that runs across them.
class CheckpointTree : public QTreeView {
  Q_OBJECT

public:
  explicit CheckpointTree(QAbstractItemModel* model, QWidget* parent = nullptr);

  /// Sizes the columns for these tensors. A flat list needs room for their whole names.
  void fitColumns(const std::vector<Outline::Longest>& documents, bool flat);

  /// Their columns would be blank until a scan.
  void showStatistics(bool shown);
  bool showsStatistics() const { return showsStatistics_; }
  /// Letters are left to the window's shortcuts; the filter box is the way to search.
  void keyboardSearch(const QString& /*search*/) override {}

protected:
  void drawRow(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
  void resizeEvent(QResizeEvent* event) override;

private:
  void offerColumns(QPoint position);
  /// The name takes what the other columns leave, until the user sizes a column.
  void fitNameColumn();

  int leastNameWidth_ = 0;
  bool showsStatistics_ = false;
  bool fitting_ = false;
  bool sizedByUser_ = false;
};

}  // namespace loupe
