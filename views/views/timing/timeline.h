#pragma once

#include <QWidget>

#include "model/answers/profile/load_profile.h"

namespace loupe {

/// A lane for each thread, with what it loaded when. A tensor's phases take turns many times, so its box
/// shows their shares from top to bottom.
class Timeline : public QWidget {
  Q_OBJECT

public:
  Timeline();

  void setProfile(std::shared_ptr<const LoadProfile> profile);
  QRectF boxOf(const TensorLoad& load) const;

signals:
  /// Null when the pointer is over none.
  void loadHovered(const loupe::TensorLoad* load);
  void tensorActivated(TensorId tensor);

protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

private:
  int laneHeight() const;
  QRectF plotArea() const;
  QRectF boxOf(int thread, double start, double duration) const;
  /// The phases within each column of pixels of each lane, in pixels.
  std::vector<std::vector<PhaseTimes>> phasesByPixel() const;
  const TensorLoad* firstLoad() const;
  const TensorLoad* loadAt(QPointF position) const;
  /// Along a lane for Left and Right; else the one that starts nearest in the next lane.
  const TensorLoad* neighbourOf(const TensorLoad& load, int key) const;
  void hover(const TensorLoad* load);

  std::shared_ptr<const LoadProfile> profile_;
  const TensorLoad* hovered_ = nullptr;
};

}  // namespace loupe
