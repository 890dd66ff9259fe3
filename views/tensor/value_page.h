#pragma once

#include <QHBoxLayout>
#include <QStackedWidget>

#include "model/session/job_queue.h"
#include "model/session/location.h"
#include "views/pages/tabbed_page.h"
#include "views/pages/view.h"
#include "views/tensor/plane_bar.h"
#include "views/widgets/state_pane.h"

namespace loupe {

class ExportOffer;
class FindButton;

/// The tabs of a tensor, or of a pair, with the plane and the statistics that they share. Only the view in
/// front does any work.
class ValuePage : public TabbedPage {
  Q_OBJECT

public:
  virtual void suspend();
  /// Shows the value at the index, in the slice unless the grid of values is in front.
  void goTo(const Index& index);
  /// Takes the plane and the index. Throws an Error if they do not suit the tensor.
  virtual void locate(const Location& location);
  /// The view, and the plane and the index where they are not the usual ones.
  virtual Location location() const;

signals:
  void scanStarted();
  void scanEnded(const Statistics& statistics);
  void scanFailed(const QString& remark);

protected:
  ValuePage(JobQueue& jobs, QWidget* heading, const std::vector<std::pair<View, TensorView*>>& views);

  void present(const TensorState& state);
  /// In place of every view that needs values.
  void presentMessage(const StatePane::Message& message);
  /// For a page that is wide and low.
  void putPlaneBesideTabs();
  FindButton& findButton() const { return *find_; }
  ExportOffer& tensorOffer() const { return *tensorOffer_; }

private:
  void requestStatistics();
  void refresh();
  void showObstacle(const StatePane::Message& message);

  /// Null unless one is on display.
  TensorView* frontView() const;

  FindButton* find_;
  PlaneBar* planeBar_ = new PlaneBar;
  QHBoxLayout* tabRow_ = new QHBoxLayout;
  ExportOffer* tensorOffer_;
  std::vector<TensorView*> views_;
  QStackedWidget* stack_ = new QStackedWidget;
  StatePane* pane_ = new StatePane(stack_);
  TensorState state_;
  /// Where the user was in the last view that had positions.
  std::optional<Index> visited_;
  /// Why there is no subject.
  std::optional<StatePane::Message> obstacle_;
  /// Why there are no statistics.
  std::optional<JobFailure> failure_;
  JobSlot scanning_;
};

}  // namespace loupe
