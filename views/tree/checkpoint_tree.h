#pragma once

#include <QTreeView>

namespace loupe {

/// The tree's look: its columns, and text that runs across them.
class CheckpointTree : public QTreeView {
  Q_OBJECT

public:
  explicit CheckpointTree(QAbstractItemModel* model, QWidget* parent = nullptr);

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

  bool fitting_ = false;
  bool sizedByUser_ = false;
};

}  // namespace loupe
