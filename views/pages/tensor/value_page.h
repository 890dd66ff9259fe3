#pragma once

#include <QStackedWidget>
#include <QToolButton>

#include "model/live/session/job_queue.h"
#include "model/live/session/location.h"
#include "views/pages/tensor/plane_bar.h"
#include "views/parts/pages/tabbed_page.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"

namespace loupe {

class ExportOffer;
class FindButton;

/// The tabs of a tensor, or of a pair, with the plane and the statistics that they share. Only the view in
/// front does any work.
class ValuePage : public TabbedPage {
  Q_OBJECT

public:
  virtual void suspend();
  /// Shows the value at the index, in the slice unless the values or the channels are in front.
  void goTo(const Index& index);
  /// Takes the plane and the index. Throws an Error if they do not suit the tensor.
  virtual void locate(const Location& location);
  /// The view, and the plane and the index where they are not the usual ones.
  virtual Location location() const;

signals:
  void scanStarted();
  void scanEnded(const Statistics& statistics);
  void scanFailed(const QString& remark);
  void tokenWanted(int64_t token);

protected:
  /// The heading gets its place above the tabs.
  ValuePage(JobQueue& jobs, QWidget* heading, const std::vector<std::pair<View, TensorView*>>& views);

  /// Its statistics are computed once a view needs values.
  void present(const TensorState& state);
  /// Starts on them whatever is in front.
  void requestStatistics();
  /// These leave the tensors as they are.
  void setSide(Side side);
  void setAxes(TensorAxes axes);
  /// In place of every view that needs values.
  void presentMessage(const StatePane::Message& message);
  /// The buttons for the plane and for finding a value, which the heading is to hold.
  QWidget* tools() const { return tools_; }
  FindButton& findButton() const { return *find_; }
  ExportOffer& tensorOffer() const { return *tensorOffer_; }

private:
  void offerPlane(bool isOffered);
  void refresh();
  void showObstacle(const StatePane::Message& message);

  /// Null unless one is on display.
  TensorView* frontView() const;

  FindButton* find_;
  PlaneBar* planeBar_ = new PlaneBar;
  QWidget* tools_ = new QWidget;
  QToolButton* transpose_;
  QToolButton* axes_;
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
  JobQueue& jobs_;
  JobSlot scanning_;
  bool isAsking_ = false;
};

}  // namespace loupe
