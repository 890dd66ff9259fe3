#pragma once

#include <functional>

#include "model/answers/diagram/diagram.h"
#include "model/live/session/outline.h"
#include "views/parts/plot/legend.h"

/// The ways in which a diagram's boxes are coloured.
namespace loupe::diagram {

struct Tint {
  /// Invalid for a tensor of which there is nothing to say.
  QColor colour;
  /// A box looks like the tensor that ranks highest in it, and a click on it opens that one.
  double rank = 0;
  /// Its box gets a heavy outline.
  bool isMarked = false;
  /// From 0 to 1, how strongly the colour fills the box. On a ramp, small values stay pale.
  double strength = 0.3;
};

struct Colouring {
  /// Without one, each box has the colour of its part of the model.
  std::function<Tint(TensorId)> tintOf;
  /// A line for a tensor's tooltip. It may be absent.
  std::function<QString(TensorId)> noteOn;
  std::vector<Legend::Entry> legend;
  std::optional<Legend::Ramp> ramp;
};

/// The same in every view.
QColor colourOf(Part part, const QPalette& palette);
/// For the parts that the diagram has.
std::vector<Legend::Entry> legendOfParts(const Diagram& diagram, const QPalette& palette);

Colouring colouringByDType(const CheckpointPtr& checkpoint, const QPalette& palette);
Colouring colouringBySize(const CheckpointPtr& checkpoint);
Colouring colouringByFinding(std::shared_ptr<const PerTensor<TensorHealth>> health, const QPalette& palette);

/// From 0 to 1, in the colours that maps of a measure have.
ColourScale rampOfShares();

/// The tensor that ranks highest in one layer of a box.
struct Lead {
  int layer;
  TensorId tensor;
  Tint tint;
};

/// By layer.
std::vector<Lead> leadsOf(const Box& box, const Colouring& colouring);
/// The first of those that rank highest. There must be one.
const Lead& foremostOf(const std::vector<Lead>& leads);

}  // namespace loupe::diagram
