#include "views/views/diagram/block_layout.h"

#include <QFontMetricsF>
#include <QObject>
#include <algorithm>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"

namespace loupe::diagram {
namespace {

/// How much of a gap a line may take to change its lane.
constexpr double kBend = 22;
constexpr double kLabelInset = 4;

QStringList linesOf(const Box& box, const Checkpoint& checkpoint) {
  constexpr size_t kLongestName = 60;
  QStringList lines{qt(printable(box.title, kLongestName))};
  for (const std::string& detail : box.details) lines << qt(detail);
  if (box.kind == Box::Kind::Missing) lines << QObject::tr("missing");
  if (box.kind == Box::Kind::Tied) lines << QObject::tr("tied to the embedding");
  if (const std::optional<TensorId> shown = box.shown) {
    const std::string count = box.experts > 0 ? fmt::format("{} × ", box.experts) : "";
    const std::string dtypes = someOf({box.dtypes.begin(), box.dtypes.end()}, 2);
    lines << qt(printable(fmt::format("{}{} {}", count, bracketed(checkpoint.tensor(*shown).shape), dtypes),
                          kLongestName));
  }
  return lines;
}

QPointF leftOf(const QRectF& rect) {
  return {rect.left(), rect.center().y()};
}

QPointF rightOf(const QRectF& rect) {
  return {rect.right(), rect.center().y()};
}

/// The room between two columns.
struct Gap {
  /// For the labels at its two ends.
  double atStart = 0;
  double atEnd = 0;
  bool bends = false;

  double width() const { return std::max(atStart + atEnd + (bends ? kBend : 8), 26.0); }
};

class BranchLayout {
public:
  BranchLayout(Scene& scene, const Block& block, const Fonts& fonts)
      : scene_(scene), block_(block), small_(fonts.small) {}

  QRectF run(double top, const Checkpoint& checkpoint, const Fonts& fonts) {
    for (const Box& box : block_.boxes) boxes_.push_back(measuredBox(box, checkpoint, fonts));
    placeColumns();
    const double pitch = QFontMetricsF(fonts.plain).height() + small_.height() + 14;
    QRectF all;
    for (PlacedBox& each : boxes_) {
      each.rect.moveCenter({each.rect.center().x(), each.box->lane * pitch});
      all |= each.rect;
    }
    for (PlacedBox& each : boxes_) each.rect.translate(0, top - all.top());
    all.moveTop(top);

    if (isFed()) all.adjust(0, 0, gapAfter(lastColumn()).width() - kBend / 2, 12);
    for (const Line& line : block_.lines)
      if (line.to != kStream)
        addLine(line);
      else if (isFed())
        addReturn(line, all.bottomRight());
      else
        addDirectReturn(line);
    std::ranges::move(boxes_, std::back_inserter(scene_.boxes));
    return all;
  }

private:
  int lastColumn() const { return std::ranges::max_element(block_.boxes, {}, &Box::column)->column; }
  bool isFed() const { return std::ranges::count(block_.lines, kStream, &Line::from) > 0; }
  int columnOf(int box) const { return box == kStream ? -1 : block_.boxes[box].column; }

  /// A width stands at the weight that it is of. A step has none, so its lines are labelled where they end.
  bool isLabelledAtStart(const Line& line) const {
    return line.from != kStream && (block_.boxes[line.from].kind != Box::Kind::Step || line.to == kStream);
  }
  /// Then it stands at its end even if it starts at a weight, whose other lines are sound.
  bool isFaultOfTarget(const Line& line) const {
    return !line.fault.empty() && line.to != kStream && block_.boxes[line.to].isMisshapen;
  }
  bool isLabelledAtEnd(const Line& line) const { return !isLabelledAtStart(line) || isFaultOfTarget(line); }

  Gap gapAfter(int column) const {
    Gap gap{.bends = column == lastColumn()};
    for (const Line& line : block_.lines) {
      const double label = small_.horizontalAdvance(textOf(line)) + 2 * kLabelInset;
      const bool endsHere = line.to != kStream && columnOf(line.to) == column + 1;
      if (isLabelledAtEnd(line) && endsHere) gap.atEnd = std::max(gap.atEnd, label + kLabelInset);
      if (!isLabelledAtEnd(line) && columnOf(line.from) == column) gap.atStart = std::max(gap.atStart, label);
      if (endsHere && line.from != kStream)
        gap.bends = gap.bends || block_.boxes[line.from].lane != block_.boxes[line.to].lane;
    }
    return gap;
  }

  void placeColumns() {
    // The lines of a block that nothing feeds lead left, and so are labelled there.
    double left = kStreamX + 6 + (isFed() ? 0 : gapAfter(0).atStart);
    for (int column = 0; column <= lastColumn(); ++column) {
      left += gapAfter(column - 1).width();
      lefts_.push_back(left);
      double widest = 0;
      for (const PlacedBox& each : boxes_)
        if (each.box->column == column) widest = std::max(widest, each.rect.width());
      for (PlacedBox& each : boxes_) {
        const double width = each.box->kind == Box::Kind::Step ? each.rect.width() : widest;
        if (each.box->column == column) each.rect = {left, 0, width, each.rect.height()};
      }
      left += widest;
      rights_.push_back(left);
    }
  }

  void addWire(const Line& line, const QPainterPath& path) {
    scene_.wires.push_back(
        {path, line.fault.empty() ? Wire::Kind::Line : Wire::Kind::Fault, line.to != kStream});
  }

  void addLabel(const Line& line, QPointF start) {
    const QString text = textOf(line);
    const Label label{start - QPointF(0, 4), text,
                      line.fault.empty() ? Label::Kind::Width : Label::Kind::Fault};
    const auto isThere = [&](const Label& each) { return each.start == label.start; };
    if (!text.isEmpty() && std::ranges::none_of(scene_.labels, isThere)) scene_.labels.push_back(label);
  }

  void addLine(const Line& line) {
    const QPointF end = leftOf(boxes_[line.to].rect);
    const QPointF start = line.from == kStream ? QPointF(kStreamX, end.y()) : rightOf(boxes_[line.from].rect);
    QPainterPath path(start);
    if (start.y() != end.y()) {
      // Lines that meet keep their lanes until the last gap, and so cross no box. Lines that part do so at
      // once.
      const bool meetsOthers = std::ranges::count(block_.lines, line.to, &Line::to) > 1;
      const int column = meetsOthers ? columnOf(line.to) - 1 : columnOf(line.from);
      const double from = rights_[column] + gapAfter(column).atStart;
      const double to = lefts_[column + 1] - std::max(gapAfter(column).atEnd, 6.0);
      path.lineTo(from, start.y());
      path.cubicTo((from + to) / 2, start.y(), (from + to) / 2, end.y(), to, end.y());
    }
    path.lineTo(end);
    addWire(line, path);
    const QPointF beforeEnd(end.x() - small_.horizontalAdvance(textOf(line)) - 2 * kLabelInset, end.y());
    addLabel(line, isLabelledAtEnd(line) ? beforeEnd : start + QPointF(kLabelInset, 0));
  }

  void addReturn(const Line& line, QPointF corner) {
    constexpr double kRadius = 6;
    const QPointF start = rightOf(boxes_[line.from].rect);
    QPainterPath path(start);
    path.lineTo(corner.x() - kRadius, start.y());
    path.quadTo(corner.x(), start.y(), corner.x(), start.y() + kRadius);
    path.lineTo(corner.x(), corner.y() - kRadius);
    path.quadTo(corner, corner - QPointF(kRadius, 0));
    path.lineTo(kStreamX, corner.y());
    addWire(line, path);
    addLabel(line, start + QPointF(kLabelInset, 0));
    scene_.sums.emplace_back(kStreamX, corner.y());
  }

  /// From a table that is only added, as the positions are.
  void addDirectReturn(const Line& line) {
    const QPointF start = leftOf(boxes_[line.from].rect);
    QPainterPath path(start);
    path.lineTo(kStreamX, start.y());
    addWire(line, path);
    addLabel(line, {kStreamX + 16, start.y()});
    scene_.sums.emplace_back(kStreamX, start.y());
  }

  Scene& scene_;
  const Block& block_;
  QFontMetricsF small_;
  std::vector<PlacedBox> boxes_;
  /// Of each column.
  std::vector<double> lefts_;
  std::vector<double> rights_;
};

}  // namespace

PlacedBox measuredBox(const Box& box, const Checkpoint& checkpoint, const Fonts& fonts) {
  const QStringList lines = linesOf(box, checkpoint);
  const QFontMetricsF plain(fonts.plain);
  const QFontMetricsF small(fonts.small);
  QSizeF size(plain.horizontalAdvance(lines.front()), plain.height());
  for (const QString& line : lines.mid(1))
    size = {std::max(size.width(), small.horizontalAdvance(line)), size.height() + small.height()};
  return {&box, {{}, size + QSizeF(16, 9)}, lines};
}

QString textOf(const Line& line) {
  if (!line.fault.empty()) return qt(line.fault);
  return line.width ? qt(groupDigits(*line.width)) : QString();
}

QRectF addBranch(Scene& scene, const Block& block, double top, const Checkpoint& checkpoint,
                 const Fonts& fonts) {
  return BranchLayout(scene, block, fonts).run(top, checkpoint, fonts);
}

}  // namespace loupe::diagram
