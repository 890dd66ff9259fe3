#pragma once

#include "model/session/session.h"
#include "views/common/tabbed_page.h"
#include "views/common/tensor_view.h"

class QStackedWidget;

namespace loupe {

class FindButton;
class PlaneBar;
class StatePane;
class TensorHeader;
class TimingView;

/// The right side while a tensor is selected. Only the view in front does any work.
class TensorPage : public TabbedPage {
  Q_OBJECT

public:
  explicit TensorPage(Session& session, QWidget* parent = nullptr);

  void display(const Document& document, int tensor);
  void suspend();

private:
  void requestStatistics();
  void refresh();
  void goTo(const Index& index);
  /// Null unless one is on display.
  TensorView* frontView() const;
  void suspendViewsBut(const QWidget* front);

  Session& session_;
  TensorHeader* header_;
  FindButton* find_;
  PlaneBar* planeBar_;
  std::vector<TensorView*> tensorViews_;  ///< in the order of View
  TimingView* timing_;
  QStackedWidget* stack_;
  StatePane* pane_;

  std::shared_ptr<const Checkpoint> checkpoint_;
  int tensor_ = 0;
  TensorState state_;
  /// Why there are no values, or no statistics.
  std::optional<JobFailure> failure_;
  JobSlot scanning_;
};

}  // namespace loupe
