#pragma once

#include "views/views/diagram/colouring.h"
#include "views/views/diagram/scene.h"

class QPainter;

namespace loupe::diagram {

/// For each box that has tensors.
using Leads = std::map<const Box*, std::vector<Lead>>;

/// What a picture of a diagram is made from.
struct Picture {
  Scene scene;
  Leads leads;
  /// Otherwise the boxes are coloured by their parts.
  bool isTinted = false;
};

/// Along the bottom of a tinted box, each of its layers has a piece of a band.
QRectF bandPieceOf(const QRectF& box, size_t layer, size_t layers);

/// Leaves out what lies outside `dirty`, which is in the scene's coordinates.
void paint(QPainter& painter, const Picture& picture, const Fonts& fonts, const QPalette& palette,
           const QRectF& dirty);

}  // namespace loupe::diagram
