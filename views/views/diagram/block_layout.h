#pragma once

#include "views/views/diagram/scene.h"

namespace loupe::diagram {

/// How far the stream runs from the left edge of a scene.
inline constexpr double kStreamX = 46;
/// Of the boxes that stand on the stream.
inline constexpr double kStreamBoxLeft = 26;

/// At the origin, and as large as its text needs.
PlacedBox measuredBox(const Box& box, const Checkpoint& checkpoint, const Fonts& fonts);
/// What stands beside a line. Empty if its width is not known.
QString textOf(const Line& line);

/// Adds a block that lies beside the stream, from `top` down. Returns the room that it takes.
QRectF addBranch(Scene& scene, const Block& block, double top, const Checkpoint& checkpoint,
                 const Fonts& fonts);

}  // namespace loupe::diagram
