#pragma once

#include "model/live/session/job_queue.h"
#include "views/parts/export/offers.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/slice/colour_controls.h"

namespace loupe {

class SliceCanvas;
class PaneRow;

/// A plane as a heat map or a line, with its colour and zoom controls and the value under the pointer.
class SliceView : public TensorView {
  Q_OBJECT

public:
  enum class Panes : uint8_t { One, PairAndDifference };

  SliceView(JobQueue& jobs, Panes panes);

  void display(const TensorState& state) override;
  void suspend() override;
  std::optional<Index> visitedIndex() const override;
  std::optional<Index> currentIndex() const override;
  void goTo(const Index& index) override;
  void setColourRange(Interval range);

protected:
  void contextMenuEvent(QContextMenuEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

private:
  /// The last pane's, which has the state's shown tensor.
  SliceCanvas& canvas() const;
  QWidget* makeZoomButtons();
  bool showsAll() const { return state_.partner && state_.side == Side::All; }
  void arrangePanes();
  void applyColours();
  void describePicture();
  void probe(std::optional<Patch> cells, bool thenZoomIn);

  ColourControls* colours_ = new ColourControls;
  QComboBox* profile_ = new QComboBox;
  PaneRow* panes_;
  ExportOffer* sliceOffer_ = nullptr;
  TextLine* readOut_ = new TextLine;
  TensorState state_;
  std::optional<Index> pinned_;
  std::optional<Patch> pointedCells_;
  Copies pointedCopies_;
  /// Where a right-click waits for the value under it.
  std::optional<QPoint> heldMenu_;
  JobSlot probing_;
};

}  // namespace loupe
