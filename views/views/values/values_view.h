#pragma once

#include <QLineEdit>
#include <QTableView>

#include "model/live/session/job_queue.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

class QToolButton;

namespace loupe {

class ExportOffer;
class ValuesModel;

/// A plane's exact values in a grid.
class ValuesView : public TensorView {
  Q_OBJECT

public:
  explicit ValuesView(JobQueue& jobs);

  void display(const TensorState& state) override;
  void suspend() override;
  std::optional<Index> visitedIndex() const override;
  std::optional<Index> currentIndex() const override;
  void goTo(const Index& index) override;

signals:
  /// The user typed an index, which may lie in another plane.
  void indexWanted(const Index& index);

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void goToTypedIndex();
  void goToCell(int64_t row, int64_t column);
  void turnPage(int direction);
  void fetchVisible();
  void copySelection();
  void describeCurrent();

  ValuesModel* model_;
  QTableView* grid_ = new QTableView;
  StatePane* pane_ = new StatePane(grid_);
  QLineEdit* index_ = new QLineEdit;
  QToolButton* previousPage_;
  QToolButton* nextPage_;
  TextLine* readOut_ = new TextLine;
  ExportOffer* sliceOffer_ = nullptr;
  TensorState state_;
  bool moved_ = false;
};

}  // namespace loupe
