#pragma once

#include <QFont>
#include <QPainterPath>
#include <set>

#include "model/answers/diagram/diagram.h"

/// Where each piece of a diagram lies, before any zoom. It points into the diagram.
namespace loupe::diagram {

struct Fonts {
  explicit Fonts(const QFont& base);

  QFont plain;
  QFont bold;
  QFont small;
};

struct PlacedBox {
  const Box* box;
  QRectF rect;
  /// The first is its title.
  QStringList lines;
};

struct Wire {
  enum class Kind : uint8_t { Line, Fault, Stream, UnknownStream, Tie };

  QPainterPath path;
  Kind kind = Kind::Line;
  bool hasArrow = false;
};

struct Label {
  enum class Kind : uint8_t { Title, Remark, Width, Fault };

  /// The left end of its baseline.
  QPointF start;
  QString text;
  Kind kind = Kind::Remark;
};

/// A kind of layer, or a list of modules, that opens and closes.
struct Frame {
  const Section* section;
  QRectF rect;
  QRectF header;
  QString title;
  QString remark;
  bool isOpen = false;
  /// Among the kinds of its stack, if there are several.
  std::optional<size_t> kind;
};

/// One layer in the strip that shows a stack's pattern.
struct StripCell {
  QRectF rect;
  int layer;
  size_t kind;
  /// Among the scene's frames.
  size_t frame;
};

struct Scene {
  QSizeF size;
  std::vector<Frame> frames;
  std::vector<StripCell> strip;
  std::vector<Wire> wires;
  /// Where a block's result is added to the stream.
  std::vector<QPointF> sums;
  std::vector<PlacedBox> boxes;
  std::vector<Label> labels;
};

using OpenSections = std::set<const Section*>;

/// Those with a fault if there are any, and else as many as can be taken in at once.
OpenSections sectionsToOpen(const Diagram& diagram);
Scene layOut(const Diagram& diagram, const OpenSections& open, const Fonts& fonts);

}  // namespace loupe::diagram
