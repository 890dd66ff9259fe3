#include "views/views/diagram/scene_painting.h"

#include <QPainter>
#include <algorithm>
#include <array>

#include "views/parts/theme/theme.h"
#include "views/views/diagram/block_layout.h"

namespace loupe::diagram {
namespace {

constexpr double kRadius = 5;

class ScenePainter {
public:
  ScenePainter(QPainter& painter, const Picture& picture, const Fonts& fonts, const QPalette& palette)
      : painter_(painter), picture_(picture), fonts_(fonts), palette_(palette) {}

  void paintFrame(const Frame& frame) {
    painter_.setPen(frame.section->hasFault() && !frame.isOpen ? red_ : faded(text_, 0.84));
    painter_.setBrush(faded(text_, 0.972));
    painter_.drawRoundedRect(frame.rect, 8, 8);
    const QPointF arrow(frame.header.left() + 14, frame.header.center().y());
    const QPolygonF chevron =
        frame.isOpen ? QPolygonF({{-4, -2}, {0, 2}, {4, -2}}) : QPolygonF({{-2, -4}, {2, 0}, {-2, 4}});
    painter_.setPen(QPen(faint_, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter_.drawPolyline(chevron.translated(arrow));

    QRectF room = frame.header;
    room.setLeft(kStreamX + 14);
    if (const std::optional<size_t> kind = frame.kind) {
      painter_.fillRect(QRectF(room.left(), room.center().y() - 5, 10, 10),
                        colourOfKind(*kind, *frame.section));
      room.adjust(16, 0, 0, 0);
    }
    room.adjust(0, 0, -8, 0);
    room.adjust(writeIn(room, frame.title, fonts_.bold, text_) + 10, 0, 0, 0);
    writeIn(room, frame.remark, fonts_.plain, faint_);
    if (!frame.isOpen && picture_.isTinted) paintBand(frame.rect, leadsIn(*frame.section));
  }

  void paintStripCell(const StripCell& cell) {
    const QColor colour = colourOfKind(cell.kind, *picture_.scene.frames[cell.frame].section);
    painter_.fillRect(cell.rect.adjusted(0, 0, cell.rect.width() > 4 ? -1 : 0, 0), colour);
    const QString number = QString::number(cell.layer);
    if (QFontMetricsF(fonts_.small).horizontalAdvance("00") + 3 > cell.rect.width()) return;
    painter_.setFont(fonts_.small);
    painter_.setPen(qGray(colour.rgb()) > 140 ? Qt::black : Qt::white);
    painter_.drawText(cell.rect.adjusted(0, 0, -1, 0), Qt::AlignCenter, number);
  }

  void paintWire(const Wire& wire) {
    using enum Wire::Kind;
    QPen pen(wire.kind == Fault ? red_ : faded(text_, 0.55), wire.kind == Line || wire.kind == Tie ? 1.1 : 2);
    if (wire.kind == Tie) pen.setColor(colourOf(Part::Embedding, palette_));
    if (wire.kind == Tie || wire.kind == UnknownStream) pen.setDashPattern({3, 3});
    painter_.setPen(pen);
    painter_.setBrush(Qt::NoBrush);
    painter_.drawPath(wire.path);
    if (!wire.hasArrow) return;
    const QPointF tip = wire.path.currentPosition();
    const bool pointsDown = tip.x() == kStreamX;
    const QPolygonF head =
        pointsDown ? QPolygonF({{0, 1}, {-4, -6}, {4, -6}}) : QPolygonF({{0, 0}, {-5, -3}, {-5, 3}});
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(pen.color());
    painter_.drawPolygon(head.translated(tip));
  }

  void paintSum(QPointF centre) {
    painter_.setPen(QPen(faded(text_, 0.45), 1.2));
    painter_.setBrush(base_);
    painter_.drawEllipse(centre, 7, 7);
    painter_.drawLine(centre - QPointF(3.5, 0), centre + QPointF(3.5, 0));
    painter_.drawLine(centre - QPointF(0, 3.5), centre + QPointF(0, 3.5));
  }

  void paintBox(const PlacedBox& placed) {
    const Box& box = *placed.box;
    const auto leads = picture_.leads.find(&box);
    const bool isTinted = picture_.isTinted && leads != picture_.leads.end();
    const Tint tint = isTinted ? foremostOf(leads->second).tint : Tint();
    QColor colour = picture_.isTinted ? tint.colour : colourOf(box.part, palette_);
    if (!colour.isValid()) colour = faded(text_, 0.7);

    const bool isWrong = box.isMisshapen || box.kind == Box::Kind::Missing;
    QPen pen(isWrong ? red_ : faded(colour, tint.isMarked ? 0 : 0.35), isWrong || tint.isMarked ? 2 : 1);
    if (box.kind == Box::Kind::Missing || box.kind == Box::Kind::Tied) pen.setDashPattern({3, 2});
    painter_.setPen(pen);
    // A mark on a few layers is left to the outline and the band.
    const auto isMarked = [](const Lead& lead) { return lead.tint.isMarked; };
    const bool isPartlyMarked = tint.isMarked && !std::ranges::all_of(leads->second, isMarked);
    const double strength = isPartlyMarked ? 0 : tint.strength;
    const double fading = theme::isDark(palette_) ? 0.8 - 0.2 * strength : 0.96 - 0.4 * strength;
    painter_.setBrush(box.kind == Box::Kind::Weights ? faded(colour, fading) : base_);
    const double radius = box.kind == Box::Kind::Step ? 12 : kRadius;
    painter_.drawRoundedRect(placed.rect, radius, radius);
    if (isTinted) paintBand(placed.rect, leads->second);

    // Fainter text would be lost on a strong tint.
    const QColor usual = isTinted ? text_ : faded(text_, 0.25);
    paintLinesOf(placed, isWrong ? red_ : usual);
  }

  void paintLinesOf(const PlacedBox& placed, const QColor& ofDetails) {
    QRectF line(placed.rect.left(), placed.rect.top() + 3.5, placed.rect.width(), 0);
    for (qsizetype number = 0; number < placed.lines.size(); ++number) {
      painter_.setFont(number == 0 ? fonts_.plain : fonts_.small);
      painter_.setPen(number == 0 ? text_ : ofDetails);
      line = {line.left(), line.bottom(), line.width(), QFontMetricsF(painter_.font()).height()};
      painter_.drawText(line, Qt::AlignCenter | Qt::TextDontClip, placed.lines[number]);
    }
  }

  void paintLabel(const Label& label) {
    const bool isSmall = label.kind != Label::Kind::Title;
    painter_.setFont(isSmall ? fonts_.small : fonts_.bold);
    painter_.setPen(isSmall ? faint_ : text_);
    if (label.kind == Label::Kind::Fault) painter_.setPen(red_);
    painter_.drawText(label.start, label.text);
  }

private:
  QColor faded(const QColor& colour, double share) const { return theme::blend(colour, base_, share); }

  /// Greys, since the colours stand for the parts.
  QColor colourOfKind(size_t kind, const Section& section) const {
    constexpr auto kShares = std::to_array({0.78, 0.25, 0.55, 0.9, 0.4, 0.66, 0.1});
    return section.hasFault() ? red_ : faded(text_, kShares[kind % kShares.size()]);
  }

  /// Returns the width that it took.
  double writeIn(const QRectF& room, const QString& text, const QFont& font, const QColor& colour) {
    const QFontMetricsF metrics(font);
    const QString shown = metrics.elidedText(text, Qt::ElideRight, room.width());
    painter_.setFont(font);
    painter_.setPen(colour);
    painter_.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine, shown);
    return metrics.horizontalAdvance(shown);
  }

  /// The foremost of each layer.
  std::vector<Lead> leadsIn(const Section& section) const {
    std::map<int, Lead> byLayer;
    for (const Box* box : section.boxes()) {
      const auto leads = picture_.leads.find(box);
      if (leads == picture_.leads.end()) continue;
      for (const Lead& lead : leads->second) {
        Lead& foremost = byLayer.try_emplace(lead.layer, lead).first->second;
        if (lead.tint.rank > foremost.tint.rank) foremost = lead;
      }
    }
    std::vector<Lead> leads;
    leads.reserve(byLayer.size());
    for (const auto& [layer, lead] : byLayer) leads.push_back(lead);
    return leads;
  }

  void paintBand(const QRectF& rect, const std::vector<Lead>& leads) {
    // Smoothed edges would leave seams between the pieces.
    painter_.setRenderHint(QPainter::Antialiasing, false);
    for (size_t layer = 0; layer < leads.size(); ++layer)
      if (const QColor& colour = leads[layer].tint.colour; colour.isValid())
        painter_.fillRect(bandPieceOf(rect, layer, leads.size()), colour);
    painter_.setRenderHint(QPainter::Antialiasing);
  }

  QPainter& painter_;
  const Picture& picture_;
  const Fonts& fonts_;
  const QPalette& palette_;
  QColor base_ = palette_.base().color();
  QColor text_ = palette_.text().color();
  QColor faint_ = theme::faintText(palette_);
  QColor red_ = theme::severityColour(Severity::Error, palette_);
};

}  // namespace

QRectF bandPieceOf(const QRectF& box, size_t layer, size_t layers) {
  constexpr double kHeight = 4;
  const double step = (box.width() - 2 * kRadius) / static_cast<double>(layers);
  return {box.left() + kRadius + step * static_cast<double>(layer), box.bottom() - kHeight - 1, step,
          kHeight};
}

void paint(QPainter& painter, const Picture& picture, const Fonts& fonts, const QPalette& palette,
           const QRectF& dirty) {
  const Scene& scene = picture.scene;
  const QRectF around = dirty.adjusted(-20, -20, 20, 20);
  const auto isNear = [&](double y) { return y >= around.top() && y <= around.bottom(); };
  painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
  ScenePainter parts(painter, picture, fonts, palette);
  for (const Frame& frame : scene.frames)
    if (frame.rect.intersects(around)) parts.paintFrame(frame);
  for (const StripCell& cell : scene.strip)
    if (cell.rect.intersects(around)) parts.paintStripCell(cell);
  // A fault is drawn last, since lines that part share their start.
  for (const bool faults : {false, true})
    for (const Wire& wire : scene.wires)
      if ((wire.kind == Wire::Kind::Fault) == faults) parts.paintWire(wire);
  for (const QPointF sum : scene.sums)
    if (isNear(sum.y())) parts.paintSum(sum);
  for (const PlacedBox& box : scene.boxes)
    if (box.rect.intersects(around)) parts.paintBox(box);
  for (const Label& label : scene.labels)
    if (isNear(label.start.y())) parts.paintLabel(label);
}

}  // namespace loupe::diagram
