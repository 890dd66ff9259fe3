#include "app/gui/flat_controls.h"

#include <QPainter>
#include <algorithm>

#include "views/parts/theme/theme.h"

namespace loupe::flat {
namespace {

using theme::Icon;

bool has(const QStyleOption& option, QStyle::StateFlag state) {
  return option.state.testFlag(state);
}

bool isPointedAt(const QStyleOption& option) {
  return has(option, QStyle::State_Enabled) && has(option, QStyle::State_MouseOver);
}

/// After a click, a ring would only be clutter.
bool showsFocus(const QStyleOption& option) {
  return has(option, QStyle::State_HasFocus) && has(option, QStyle::State_KeyboardFocusChange);
}

QColor withAlpha(QColor colour, float alpha) {
  colour.setAlphaF(alpha);
  return colour;
}

/// The colour of text, thinned, so that it suits any background.
QColor wash(const QPalette& palette, float strength) {
  return withAlpha(palette.color(QPalette::Active, QPalette::WindowText), strength);
}

QColor outlineOf(const QStyleOption& option) {
  if (!has(option, QStyle::State_Enabled)) return wash(option.palette, 0.09F);
  return wash(option.palette, isPointedAt(option) ? 0.36F : 0.19F);
}

QColor accentOf(const QStyleOption& option) {
  return has(option, QStyle::State_Enabled) ? theme::accent(option.palette) : wash(option.palette, 0.3F);
}

QColor faceOf(const QStyleOption& button) {
  const QPalette& palette = button.palette;
  const bool isOn = has(button, QStyle::State_On);
  if (!has(button, QStyle::State_Enabled)) return wash(palette, isOn ? 0.08F : 0);
  if (isOn) return withAlpha(accentOf(button), theme::isDark(palette) ? 0.35F : 0.16F);
  if (has(button, QStyle::State_Sunken)) return wash(palette, 0.16F);
  if (isPointedAt(button)) return wash(palette, theme::isDark(palette) ? 0.13F : 0.06F);
  return theme::isDark(palette) ? wash(palette, 0.06F) : palette.color(QPalette::Base);
}

QRectF squareIn(const QRectF& room, double side) {
  return {room.center() - QPointF(side, side) / 2, QSizeF(side, side)};
}

void paintRing(QPainter& painter, const QRectF& rect, const QColor& colour) {
  paintBox(painter, rect, Qt::transparent, colour);
  paintBox(painter, rect.adjusted(1, 1, -1, -1), Qt::transparent, colour, 3);
}

}  // namespace

QColor hairline(const QPalette& palette) {
  return theme::blend(palette.color(QPalette::Window), palette.color(QPalette::Active, QPalette::Text), 0.12);
}

QColor quietText(const QPalette& palette) {
  return theme::blend(palette.color(QPalette::Active, QPalette::Text), palette.color(QPalette::Window), 0.3);
}

void paintBox(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& outline,
              double radius) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(outline);
  painter.setBrush(fill);
  painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
  painter.restore();
}

void paintRule(QPainter& painter, const QStyleOption& option, Qt::Edge edge) {
  const QRect& rect = option.rect;
  const int y = edge == Qt::TopEdge ? rect.top() : rect.bottom();
  painter.fillRect(rect.left(), y, rect.width(), 1, hairline(option.palette));
}

void paintFrame(QPainter& painter, const QStyleOption& option) {
  const QColor colour = showsFocus(option) ? theme::accent(option.palette) : hairline(option.palette);
  paintBox(painter, option.rect, Qt::transparent, colour, 0);
}

void paintFocus(QPainter& painter, const QStyleOption& option, const QRect& rect) {
  if (!has(option, QStyle::State_KeyboardFocusChange)) return;
  const auto* focus = qstyleoption_cast<const QStyleOptionFocusRect*>(&option);
  const bool isOnSelection = focus && focus->backgroundColor == option.palette.color(QPalette::Highlight);
  if (!isOnSelection) return paintRing(painter, rect, theme::link(option.palette));
  const QColor ink = withAlpha(option.palette.color(QPalette::HighlightedText), 0.4F);
  paintBox(painter, rect.adjusted(1, 1, -1, -1), Qt::transparent, ink, 2);
}

void paintChevron(QPainter& painter, const QStyleOption& option, Icon direction, const QRect& room) {
  const QColor ink = wash(option.palette, has(option, QStyle::State_Enabled) ? 0.7F : 0.25F);
  const int side = std::clamp(2 * std::min(room.width(), room.height()) - 2, 0, 13);
  theme::paintIcon(painter, direction, squareIn(room, side), ink);
}

void paintButton(QPainter& painter, const QStyleOption& option) {
  const auto* push = qstyleoption_cast<const QStyleOptionButton*>(&option);
  const bool isDefault = push && push->features.testFlag(QStyleOptionButton::DefaultButton);
  QColor outline = has(option, QStyle::State_AutoRaise) ? Qt::transparent : outlineOf(option);
  const bool standsOut = isDefault || has(option, QStyle::State_On);
  if (standsOut && has(option, QStyle::State_Enabled)) outline = accentOf(option);
  paintBox(painter, option.rect, faceOf(option), outline);
  // Fusion asks for no ring around a push button.
  if (push && showsFocus(option)) paintRing(painter, option.rect, theme::link(option.palette));
}

void paintField(QPainter& painter, const QStyleOption& option) {
  const QColor outline = has(option, QStyle::State_HasFocus) ? accentOf(option) : outlineOf(option);
  paintBox(painter, option.rect, option.palette.color(QPalette::Base), outline);
}

void paintCheckBox(QPainter& painter, const QStyleOption& option) {
  const bool isTicked = has(option, QStyle::State_On);
  if (!isTicked && !has(option, QStyle::State_NoChange)) {
    const QColor outline = wash(option.palette, has(option, QStyle::State_Enabled) ? 0.45F : 0.15F);
    return paintBox(painter, option.rect, option.palette.color(QPalette::Base), outline, 3);
  }
  paintBox(painter, option.rect, accentOf(option), accentOf(option), 3);
  theme::paintIcon(painter, isTicked ? Icon::Tick : Icon::Dash, option.rect,
                   option.palette.color(QPalette::Active, QPalette::HighlightedText));
}

void paintComboBox(QPainter& painter, const QStyleOptionComboBox& box, const QRect& arrow) {
  if (box.editable)
    paintField(painter, box);
  else
    paintButton(painter, box);
  if (showsFocus(box)) paintRing(painter, box.rect, theme::link(box.palette));
  paintChevron(painter, box, Icon::Down, arrow);
}

void paintSpinBox(QPainter& painter, const QStyleOptionSpinBox& box, const QRect& up, const QRect& down) {
  paintField(painter, box);
  if (box.buttonSymbols == QAbstractSpinBox::NoButtons) return;
  QStyleOptionSpinBox step = box;
  step.state.setFlag(QStyle::State_Enabled, box.stepEnabled.testFlag(QAbstractSpinBox::StepUpEnabled));
  paintChevron(painter, step, Icon::Up, up);
  step.state.setFlag(QStyle::State_Enabled, box.stepEnabled.testFlag(QAbstractSpinBox::StepDownEnabled));
  paintChevron(painter, step, Icon::Down, down);
}

void paintSlider(QPainter& painter, const QStyleOptionSlider& slider, const QRect& handle) {
  const QRectF knob = squareIn(handle, 14);
  const QRectF room = slider.rect;
  const QRectF track = slider.orientation == Qt::Horizontal
                           ? QRectF(room.left(), knob.center().y() - 2.5, room.width(), 5)
                           : QRectF(knob.center().x() - 2.5, room.top(), 5, room.height());
  paintBox(painter, track, wash(slider.palette, 0.18F), Qt::transparent, 2);
  paintBox(painter, knob, accentOf(slider), Qt::transparent, 7);
  if (showsFocus(slider)) paintRing(painter, room, theme::link(slider.palette));
}

void paintScrollBar(QPainter& painter, const QStyleOptionSlider& bar, const QRect& handle) {
  painter.fillRect(bar.rect, bar.palette.color(QPalette::Active, QPalette::Base));
  if (bar.minimum == bar.maximum) return;
  const bool isInUse = isPointedAt(bar) || has(bar, QStyle::State_Sunken);
  paintBox(painter, QRectF(handle).adjusted(2.5, 2.5, -2.5, -2.5), wash(bar.palette, isInUse ? 0.5F : 0.26F),
           Qt::transparent, 3);
}

void paintProgress(QPainter& painter, const QStyleOptionProgressBar& bar) {
  const double range = static_cast<double>(bar.maximum) - bar.minimum;
  const double share = range > 0 ? (static_cast<double>(bar.progress) - bar.minimum) / range : 0;
  QRectF done = bar.rect;
  done.setWidth(done.width() * std::clamp(share, 0.0, 1.0));
  paintBox(painter, bar.rect, wash(bar.palette, 0.1F), Qt::transparent);
  if (done.width() > 1) paintBox(painter, done, withAlpha(accentOf(bar), 0.5F), Qt::transparent);
  if (!bar.textVisible) return;
  painter.save();
  painter.setPen(bar.palette.color(QPalette::WindowText));
  painter.drawText(bar.rect, Qt::AlignCenter, bar.text);
  painter.restore();
}

void paintTab(QPainter& painter, const QStyleOption& option) {
  paintRule(painter, option, Qt::BottomEdge);
  const QRect underline(option.rect.left() + 6, option.rect.bottom() - 1, option.rect.width() - 12, 2);
  if (has(option, QStyle::State_Selected))
    painter.fillRect(underline, accentOf(option));
  else if (isPointedAt(option))
    painter.fillRect(underline, wash(option.palette, 0.25F));
  if (showsFocus(option)) paintRing(painter, option.rect.adjusted(1, 2, -1, -4), theme::link(option.palette));
}

void paintTabCloser(QPainter& painter, const QStyleOption& option) {
  const QRectF room = squareIn(option.rect, 16);
  if (isPointedAt(option)) paintBox(painter, room, wash(option.palette, 0.14F), Qt::transparent);
  theme::paintIcon(painter, Icon::Close, room, quietText(option.palette));
}

void paintHeading(QPainter& painter, const QStyleOption& option) {
  const QRect& rect = option.rect;
  painter.fillRect(rect, option.palette.color(QPalette::Active, QPalette::Base));
  const auto* heading = qstyleoption_cast<const QStyleOptionHeader*>(&option);
  if (!has(option, QStyle::State_Horizontal))
    return painter.fillRect(rect.right(), rect.top(), 1, rect.height(), hairline(option.palette));
  paintRule(painter, option, Qt::BottomEdge);
  if (!heading || !isPointedAt(option)) return;
  // The tint shows that it can be clicked, and where its edge can be dragged.
  painter.fillRect(rect, wash(option.palette, 0.07F));
}

void paintSortOrder(QPainter& painter, const QStyleOption& option) {
  const auto* heading = qstyleoption_cast<const QStyleOptionHeader*>(&option);
  if (!heading || heading->sortIndicator == QStyleOptionHeader::None) return;
  // Qt's name for the ascending order is SortDown.
  const bool ascends = heading->sortIndicator == QStyleOptionHeader::SortDown;
  paintChevron(painter, option, ascends ? Icon::Up : Icon::Down, option.rect);
}

void paintBranch(QPainter& painter, const QStyleOption& option) {
  if (!has(option, QStyle::State_Children)) return;
  const QColor ink = has(option, QStyle::State_Selected) ? option.palette.color(QPalette::HighlightedText)
                                                         : quietText(option.palette);
  theme::paintIcon(painter, has(option, QStyle::State_Open) ? Icon::Down : Icon::Right,
                   squareIn(option.rect, 12), ink);
}

}  // namespace loupe::flat
