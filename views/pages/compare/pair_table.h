#pragma once

#include <QCheckBox>
#include <QTreeView>
#include <QWidget>

#include "model/live/items/pairs_model.h"
#include "views/parts/pages/history.h"
#include "views/parts/widgets/filter_box.h"

class QVBoxLayout;

namespace loupe {

class Columns;
class RequantiseBar;

/// The tree of pairs with its filter. It keeps the selected pair through sorting, swapping and pairing again.
class PairTable : public QWidget {
  Q_OBJECT

public:
  explicit PairTable(const LiveComparison& live);

  std::optional<int> currentPair() const { return current_; }
  void select(int pair);
  /// Otherwise the current pair is just the first.
  bool hasChosenPair() const { return isChosen_; }
  QWidget& tree() const;

signals:
  void currentPairChanged();
  /// By Enter or a double-click.
  void pairActivated();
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
  std::vector<int> selectedPairs() const;
  void pairSelected();
  void addSteps(QVBoxLayout& column);

  const LiveComparison& live_;
  PairsModel* model_;
  QTreeView* tree_ = new QTreeView;
  FilterBox* filter_ = new FilterBox(tr("Filter by name"));
  QCheckBox* differencesOnly_ = new QCheckBox(tr("Differences only"));
  History* history_ = new History(this);
  Columns* columns_ = nullptr;
  RequantiseBar* requantise_;
  std::array<int, PairsModel::kStatus> contentWidths_{};
  bool hasNotes_ = false;
  std::optional<int> current_;
  std::string currentLabel_;
  bool isChosen_ = false;
  /// Only a row that the user has gone to since the last sorting is kept in view.
  bool keepsCurrentInView_ = false;
};

}  // namespace loupe
