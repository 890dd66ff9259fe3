#pragma once

#include <QWidget>

#include "model/items/pairs_model.h"

class QCheckBox;
class QTreeView;

namespace loupe {

class FilterBox;
class Columns;
class History;

/// The tree of pairs with its filter. It keeps the selected pair through sorting, swapping and pairing again.
class PairTable : public QWidget {
  Q_OBJECT

public:
  explicit PairTable(const LiveComparison& live, QWidget* parent = nullptr);

  std::optional<int> currentPair() const { return current_; }
  void select(int pair);
  QWidget& tree() const;

signals:
  void currentPairChanged();
  /// The user wants these two tensors, of A and of B, paired.
  void pairingWanted(const std::string& a, const std::string& b);

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  void follow(const QModelIndex& index);
  void findCurrentAgain();
  std::optional<int> pairLabelled(const std::string& label) const;
  void measureColumns();
  void fitColumns();
  void restoreRows();
  void pairSelected();

  const LiveComparison& live_;
  PairsModel* model_;
  QTreeView* tree_;
  FilterBox* filter_;
  QCheckBox* differencesOnly_;
  History* history_;
  Columns* columns_ = nullptr;
  std::array<int, PairsModel::kStatus> contentWidths_{};
  bool hasNotes_ = false;
  std::optional<int> current_;
  std::string currentLabel_;
  /// Only a row that the user went to is kept in view.
  bool isChosen_ = false;
};

}  // namespace loupe
