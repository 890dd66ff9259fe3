#include "views/parts/prompt/token_strip.h"

#include <QFontDatabase>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <algorithm>

#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kPadding = 3;
constexpr int kGap = 2;
constexpr int kLineGap = 5;
constexpr double kCorner = 3;

}  // namespace

TokenStrip::TokenStrip() : textFont_(QFontDatabase::systemFont(QFontDatabase::FixedFont)), idFont_(font()) {
  textFont_.setPointSizeF(font().pointSizeF() * 1.1);
  idFont_.setPointSizeF(font().pointSizeF() * 0.8);
  setAccessibleName(tr("Tokens of the prompt"));
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
}

void TokenStrip::setPieces(Pieces pieces, std::optional<int> marked) {
  pieces_ = std::move(pieces);
  heats_.clear();
  marked_ = marked;
  current_ = std::min(marked.value_or(current_), std::max(static_cast<int>(pieces_.size()) - 1, 0));
  layOut();
  if (marked) scrollTo(*marked);
}

void TokenStrip::setHotPieces(Pieces pieces, std::vector<double> heats, int current) {
  pieces_ = std::move(pieces);
  heats_ = std::move(heats);
  marked_.reset();
  layOut();
  if (!pieces_.empty()) makeCurrent(current);
}

QColor TokenStrip::colourOfHeat(double heat, const QPalette& palette) {
  return theme::blend(palette.base().color(), QColor(240, 110, 20),
                      (theme::isDark(palette) ? 0.7 : 0.85) * heat);
}

void TokenStrip::layOut() {
  const QFontMetrics text(textFont_);
  const QFontMetrics id(idFont_);
  const int height = text.height() + (showsIds() ? id.height() : 0) + kPadding;
  const int room = std::max(viewport()->width() - 2 * theme::kMargin, 1);
  QPoint place(0, 0);
  const auto addBox = [&](int width) {
    if (place.x() > 0 && place.x() + width > room) place = {0, place.y() + height + kLineGap};
    boxes_.emplace_back(place + QPoint(theme::kMargin, theme::kSpacing), QSize(width, height));
    place.rx() += width + (showsIds() ? kGap : 0);
  };
  boxes_.clear();
  for (const ShownPrompt::Piece& piece : pieces_) {
    int width = text.horizontalAdvance(piece.text);
    if (showsIds()) width = std::max(width, id.horizontalAdvance(QString::number(piece.id))) + 2 * kPadding;
    addBox(std::min(width + (showsIds() ? 0 : 1), room));
    if (piece.endsLine) place.rx() = room;
  }
  addBox(text.averageCharWidth());
  verticalScrollBar()->setRange(0,
                                std::max(boxes_.back().bottom() + theme::kSpacing - viewport()->height(), 0));
  verticalScrollBar()->setPageStep(viewport()->height());
  verticalScrollBar()->setSingleStep(height + kLineGap);
  viewport()->update();
}

QRect TokenStrip::rectOf(int piece) const {
  return boxes_[piece].translated(0, -verticalScrollBar()->value());
}

QColor TokenStrip::fillOf(int piece) const {
  if (!showsIds()) return colourOfHeat(heats_[piece], palette());
  // Neighbours need only be told apart. Red is kept for the difference.
  constexpr std::array kHues{205, 145, 45, 270, 175};
  const QColor base = palette().base().color();
  if (pieces_[piece].isSpecial) return theme::blend(base, palette().text().color(), 0.78);
  return theme::blend(base, QColor::fromHsv(kHues[piece % kHues.size()], 200, 225),
                      theme::isDark(palette()) ? 0.3 : 0.22);
}

void TokenStrip::paintPiece(QPainter& painter, int piece) const {
  const QRect box = rectOf(piece);
  const QRect chip(box.topLeft(), QSize(box.width(), QFontMetrics(textFont_).height() + kPadding));
  painter.setPen(Qt::NoPen);
  painter.setBrush(fillOf(piece));
  painter.drawRoundedRect(chip, kCorner, kCorner);
  painter.setFont(textFont_);
  painter.setPen(pieces_[piece].isSpecial && showsIds() ? palette().base().color()
                                                        : palette().text().color());
  painter.drawText(chip, Qt::AlignCenter,
                   painter.fontMetrics().elidedText(pieces_[piece].text, Qt::ElideRight, chip.width()));
  if (!showsIds()) return;
  painter.setFont(idFont_);
  painter.setPen(theme::faintText(palette()));
  painter.drawText(box, Qt::AlignHCenter | Qt::AlignBottom, QString::number(pieces_[piece].id));
}

void TokenStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  painter.setRenderHint(QPainter::Antialiasing);
  const int top = verticalScrollBar()->value();
  const auto first = std::ranges::lower_bound(boxes_, top, {}, &QRect::bottom) - boxes_.begin();
  for (auto piece = static_cast<int>(first);
       piece < std::ssize(pieces_) && rectOf(piece).top() < viewport()->height(); ++piece)
    paintPiece(painter, piece);

  const auto frame = [&](int piece, const QColor& colour, int reach) {
    painter.setPen(QPen(colour, 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(rectOf(piece).adjusted(-reach, -reach, reach, reach), kCorner, kCorner);
  };
  if (marked_) frame(*marked_, theme::severityColour(Severity::Warning, palette()), 1);
  const bool showsCurrent = hasFocus() || !showsIds();
  if (showsCurrent && !pieces_.empty())
    frame(current_, theme::accent(palette()), marked_ == current_ ? -1 : 1);
}

void TokenStrip::resizeEvent(QResizeEvent* /*event*/) {
  layOut();
  if (marked_) scrollTo(*marked_);
}

std::optional<int> TokenStrip::pieceAt(QPoint position) const {
  position.ry() += verticalScrollBar()->value();
  const auto found =
      std::ranges::find_if(boxes_, [&](const QRect& box) { return box.contains(position); }) - boxes_.begin();
  return found < std::ssize(pieces_) ? std::optional<int>(found) : std::nullopt;
}

void TokenStrip::mouseMoveEvent(QMouseEvent* event) {
  const auto piece = pieceAt(event->position().toPoint());
  if (!piece) return;
  if (!showsIds()) current_ = *piece;
  viewport()->update();
  emit pointedAt(*piece);
}

void TokenStrip::mousePressEvent(QMouseEvent* event) {
  if (const auto piece = pieceAt(event->position().toPoint())) makeCurrent(*piece);
}

void TokenStrip::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const auto piece = pieceAt(event->position().toPoint())) emit activated(*piece);
}

int TokenStrip::pieceLinesAway(int lines) const {
  const QPoint wanted = boxes_[current_].center() + QPoint(0, lines * verticalScrollBar()->singleStep());
  const auto distance = [&](const QRect& box) {
    return std::pair(std::abs(box.center().y() - wanted.y()), std::abs(box.center().x() - wanted.x()));
  };
  return static_cast<int>(std::ranges::min_element(boxes_, {}, distance) - boxes_.begin());
}

void TokenStrip::keyPressEvent(QKeyEvent* event) {
  if (pieces_.empty()) return QAbstractScrollArea::keyPressEvent(event);
  switch (event->key()) {
    case Qt::Key_Left: return makeCurrent(current_ - 1);
    case Qt::Key_Right: return makeCurrent(current_ + 1);
    case Qt::Key_Up: return makeCurrent(pieceLinesAway(-1));
    case Qt::Key_Down: return makeCurrent(pieceLinesAway(1));
    case Qt::Key_Home: return makeCurrent(0);
    case Qt::Key_End: return makeCurrent(INT_MAX);
    case Qt::Key_Return:
    case Qt::Key_Enter: return emit activated(current_);
    default: QAbstractScrollArea::keyPressEvent(event);
  }
}

void TokenStrip::makeCurrent(int piece) {
  current_ = std::clamp(piece, 0, static_cast<int>(pieces_.size()) - 1);
  scrollTo(current_);
  viewport()->update();
  emit pointedAt(current_);
}

void TokenStrip::scrollTo(int piece) {
  const QRect box = boxes_[piece].adjusted(0, -theme::kSpacing, 0, theme::kSpacing);
  QScrollBar& bar = *verticalScrollBar();
  bar.setValue(std::min(std::max(bar.value(), box.bottom() - viewport()->height()), box.top()));
}

}  // namespace loupe
