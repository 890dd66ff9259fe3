#pragma once

#include <QIcon>
#include <cstdint>

namespace loupe::theme {

/// Our own icons: lines of one weight on a grid of 16.
enum class Icon : uint8_t {
  Close,
  Back,
  Forward,
  Up,
  Down,
  Left,
  Right,
  Tick,
  Dash,
  File,
  Folder,
  Address,
  Compare
};

/// It takes the colour of text whenever it is drawn, so it follows a change of palette.
QIcon icon(Icon which);
/// As large as fits, in the middle of `room`.
void paintIcon(QPainter& painter, Icon which, const QRectF& room, const QColor& colour);

}  // namespace loupe::theme
