#pragma once

#include <QWidget>
#include <vector>

namespace loupe {

class JobQueue;
class SlicePane;

/// One pane, or three that zoom, pan and point together. Their pictures have the very same size, so that
/// equal tensors look equal.
class PaneRow : public QWidget {
public:
  PaneRow(JobQueue& jobs, int panes);

  const std::vector<SlicePane*>& panes() const { return panes_; }
  /// Shows all the panes, or just the last. Their margins must have been set.
  void arrange(bool showsAll, Qt::Orientation orientation);

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  void link(SlicePane& leader);

  std::vector<SlicePane*> panes_;
  bool showsAll_ = false;
  Qt::Orientation orientation_ = Qt::Horizontal;
  bool isFollowing_ = false;
};

}  // namespace loupe
