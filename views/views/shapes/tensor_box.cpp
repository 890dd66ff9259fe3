#include "views/views/shapes/tensor_box.h"

#include <QPainter>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/colour_scale.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr double kDepth = 42;
constexpr int kMostSheets = 4;
constexpr size_t kMostOuterAxes = 5;
constexpr double kClosestLines = 3;
constexpr double kMostElongation = 3;
constexpr int kLabelLines = 3;

void drawArrow(QPainter& painter, QPointF from, QPointF to) {
  painter.drawLine(from, to);
  for (const int angle : {-28, 28})
    painter.drawLine(QLineF::fromPolar(8, QLineF(to, from).angle() + angle).translated(to));
}

/// Splits the face into equal parts. Where the lines would merge it draws just the first few.
void drawParts(QPainter& painter, const QRectF& face, int64_t parts, Qt::Orientation along) {
  const double length = along == Qt::Horizontal ? face.width() : face.height();
  const bool fits = length / parts >= kClosestLines;
  for (int64_t part = 1; part < (fits ? parts : 6); ++part) {
    const double at = part * std::max(length / parts, kClosestLines);
    painter.drawLine(along == Qt::Horizontal ? QLineF(face.topLeft(), face.bottomLeft()).translated(at, 0)
                                             : QLineF(face.topLeft(), face.topRight()).translated(0, at));
  }
}

}  // namespace

QColor axisColour(size_t axis, size_t rank, const QPalette& palette) {
  const QColor colour = categoryColour(rank - 1 - axis, palette);
  return theme::isDark(palette) ? colour.lighter(115) : colour.darker(118);
}

TensorBox::TensorBox() {
  setMinimumHeight(18 * fontMetrics().height());
  setMaximumHeight(26 * fontMetrics().height());
}

void TensorBox::display(const TensorInfo& tensor, ExpectedShape dimensions) {
  shape_ = tensor.shape;
  // A computed tensor has no order in the file.
  strides_ = tensor.recipe ? Strides() : tensor.strides;
  blockValues_ = traitsOf(tensor.dtype).blockValues;
  dimensions_ = std::move(dimensions);
  setVisible(!shape_.empty());
  update();
}

QStringList TensorBox::labelOf(size_t axis) const {
  const size_t ne = shape_.size() - 1 - axis;
  const char* noun = ne == 0 ? (shape_.size() == 1 ? "value" : "column") : ne == 1 ? "row" : "slice";
  const std::string& meaning = dimensions_[axis].meaning;
  return {qt(plural(shape_[axis], noun)), qt(fmt::format("shape[{}] = ne[{}]", axis, ne)), qt(meaning)};
}

int TensorBox::widthOf(const QStringList& label) const {
  int widest = 0;
  for (const QString& line : label) widest = std::max(widest, fontMetrics().horizontalAdvance(line));
  return widest + theme::kMargin;
}

void TensorBox::drawLabel(QPainter& painter, size_t axis, const QRectF& room, Qt::Alignment alignment) const {
  const QStringList lines = labelOf(axis);
  QFont bold = font();
  bold.setBold(true);
  painter.setPen(axisColour(axis, shape_.size(), palette()));
  const double step = fontMetrics().height() + 1;
  for (int line = 0; line < kLabelLines; ++line) {
    painter.setFont(line == 0 ? bold : font());
    painter.drawText(room.translated(0, line * step),
                     static_cast<int>(alignment | Qt::AlignTop) | Qt::TextDontClip, lines[line]);
  }
}

QRectF TensorBox::faceWithin(const QRectF& room) const {
  if (shape_.size() == 1) return {room.left(), room.center().y() - 22, room.width(), 44};
  const double ratio = std::max<double>(shape_.back(), 1) / std::max<double>(shape_[shape_.size() - 2], 1);
  const QSizeF size = QSizeF(std::clamp(ratio, 1 / kMostElongation, kMostElongation), 1)
                          .scaled(room.size(), Qt::KeepAspectRatio);
  return {room.center() - QPointF(size.width(), size.height()) / 2, size};
}

void TensorBox::paintEvent(QPaintEvent* /*event*/) {
  if (shape_.empty()) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  const size_t rank = shape_.size();
  const double labelHeight = kLabelLines * (fontMetrics().height() + 1.0);
  const double depth = rank > 2 ? kDepth : 0;
  const int left = rank > 1 ? widthOf(labelOf(rank - 2)) + theme::kMargin : theme::kMargin;
  const int right = rank > 2 ? widthOf(labelOf(rank - 3)) : 0;
  const QRectF face =
      faceWithin(QRectF(rect()).adjusted(left, drawOuterAxes(painter) + depth + theme::kSpacing,
                                         -right - depth - theme::kMargin, -labelHeight - theme::kMargin))
          .toRect();

  if (rank > 2) {
    const int64_t sheets = std::clamp<int64_t>(shape_[rank - 3], 1, kMostSheets);
    for (int64_t sheet = sheets - 1; sheet > 0; --sheet)
      drawFace(painter, face.translated(QPointF(depth, -depth) * sheet / (sheets - 1.0)));
    painter.setPen(QPen(axisColour(rank - 3, rank, palette()), 3, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(face.bottomRight(), face.bottomRight() + QPointF(depth, -depth));
    drawLabel(painter, rank - 3,
              {face.right() + depth + theme::kMargin, face.bottom() - depth - labelHeight / 3, 0, 0},
              Qt::AlignLeft);
  }
  drawFace(painter, face);
  drawDivisions(painter, face);
  painter.setPen(QPen(axisColour(rank - 1, rank, palette()), 3, Qt::SolidLine, Qt::RoundCap));
  painter.drawLine(face.bottomLeft(), face.bottomRight());
  drawLabel(painter, rank - 1, {face.center().x(), face.bottom() + theme::kSpacing, 0, 0}, Qt::AlignHCenter);
  if (rank > 1) {
    painter.setPen(QPen(axisColour(rank - 2, rank, palette()), 3, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(face.topLeft(), face.bottomLeft());
    drawLabel(painter, rank - 2, {face.left() - theme::kMargin, face.center().y() - labelHeight / 2, 0, 0},
              Qt::AlignRight);
  }
  drawMemoryOrder(painter, face);
}

int TensorBox::drawOuterAxes(QPainter& painter) const {
  int top = 0;
  for (size_t axis = 0; axis + 3 < shape_.size() && axis < kMostOuterAxes; ++axis) {
    painter.setPen(axisColour(axis, shape_.size(), palette()));
    painter.drawText(rect().adjusted(0, top, 0, 0), Qt::AlignHCenter | Qt::AlignTop,
                     tr("%1 × what is below, along %2").arg(qt(groupDigits(shape_[axis])), labelOf(axis)[1]));
    top += fontMetrics().height() + 2;
  }
  return top;
}

void TensorBox::drawFace(QPainter& painter, const QRectF& face) const {
  painter.setPen(theme::faintText(palette()));
  painter.setBrush(theme::blend(palette().base().color(), palette().text().color(), 0.04));
  painter.drawRect(face);
}

void TensorBox::drawDivisions(QPainter& painter, const QRectF& face) const {
  const size_t rank = shape_.size();
  if (blockValues_ > 1 && shape_.back() % blockValues_ == 0 && shape_.back() > 0) {
    painter.setPen(QPen(theme::faintText(palette()), 1, Qt::DotLine));
    drawParts(painter, face, shape_.back() / blockValues_, Qt::Horizontal);
  }
  for (size_t axis = rank - std::min<size_t>(rank, 2); axis < rank; ++axis) {
    painter.setPen(theme::blend(axisColour(axis, rank, palette()), palette().base().color(), 0.35));
    drawParts(painter, face, std::max<int64_t>(dimensions_[axis].groups, 1),
              axis + 1 == rank ? Qt::Horizontal : Qt::Vertical);
  }
}

/// An arrow along the edge whose values are neighbours in the file, if either's are.
void TensorBox::drawMemoryOrder(QPainter& painter, const QRectF& face) const {
  const size_t rank = shape_.size();
  const auto isDense = [&](size_t axis) {
    return axis < strides_.size() && strides_[axis] == 1 && shape_[axis] > 1;
  };
  if (!isDense(rank - 1) && !isDense(rank - 2)) return;
  const QPointF start = face.topLeft() + QPointF(12, 12);
  const QPointF end =
      isDense(rank - 1) ? QPointF(face.right() - 12, start.y()) : QPointF(start.x(), face.bottom() - 12);
  painter.setPen(QPen(palette().text(), 1.5, Qt::SolidLine, Qt::RoundCap));
  drawArrow(painter, start, end);
  const QString caption = tr(" file order ");
  const QRectF room(start + QPointF(isDense(rank - 1) ? -2 : 8, 5),
                    fontMetrics().size(Qt::TextSingleLine, caption));
  if (!face.contains(room)) return;
  painter.setFont(font());
  painter.fillRect(room, painter.brush());
  painter.drawText(room, caption);
}

}  // namespace loupe
