#pragma once

#include <QWidget>

#include "views/views/slice/slice_margins.h"
#include "views/views/slice/viewport.h"

namespace loupe {

/// Shows the frames that it is given, and lets the user zoom, pan and point. It reads no data.
class SliceCanvas : public QWidget {
  Q_OBJECT

public:
  SliceCanvas();

  /// Until new frames come, those of another position along the fixed axes stay, marked as out of date.
  void setPlane(const Plane& plane);
  void clearFrames();
  void setFrame(Frame frame);
  /// Says that no better frame is on its way.
  void setCancelled(bool cancelled);
  /// Keeps the frames of another tensor of the same shape until new ones come.
  void markOutdated() { outdated_ = true; }
  void setMargins(SliceMargins margins);
  const SliceMargins& margins() const { return margins_; }
  /// A line is drawn above it.
  void setFirstExtraRow(std::optional<int64_t> row) { firstExtraRow_ = row; }
  /// Drawn above the picture.
  void setCaption(const QString& caption) { caption_ = caption; }
  void setColours(const ColourChoice& choice);

  const Viewport& viewport() const { return viewport_; }
  const Frame& frame() const { return frame_; }
  const ColourScale& scale() const { return scale_; }
  /// Whether the frame is exact, and is of just what is in view.
  bool isSharp() const;
  bool hasRoomForNumbers() const;

  void setFocusOn(const Viewport::Focus& focus);
  void zoomBy(double factor);
  void pointAt(std::optional<QPointF> pixel);
  /// Points at a cell now, and whenever the pointer is over no other.
  void pinCell(int64_t row, int64_t column);

signals:
  void viewportChanged();
  /// The cells under the pointer: one, or a bucket's.
  void pointedAt(std::optional<Patch> cells);
  void pointerMoved(std::optional<QPointF> pixel);
  void doubleClicked();
  void frameSet();

protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

private:
  bool isLine() const { return plane_.rows() == 1; }

  Interval lineRange() const;
  QString badgeText() const;
  void layOut();
  void recolour();
  void moved();
  std::optional<Patch> cellsAt(QPointF pixel) const;
  void paintPicture(const SlicePainter& paint) const;
  void paintTopLine(const SlicePainter& paint) const;

  Plane plane_;
  Viewport viewport_;
  ColourChoice choice_;
  SliceMargins margins_;
  std::optional<int64_t> firstExtraRow_;
  ColourScale scale_;
  QString caption_;
  /// The last frame of the whole plane, which fills in around `frame_` while the user pans.
  Frame backdrop_;
  Frame frame_;
  bool outdated_ = false;
  bool cancelled_ = false;
  std::optional<QPointF> pointer_;
  std::optional<Patch> pinned_;
  std::optional<Patch> pointedCells_;
};

}  // namespace loupe
