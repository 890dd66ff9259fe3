#pragma once

#include <QAbstractScrollArea>

#include "views/parts/prompt/shown_prompt.h"

namespace loupe {

/// Tokens in lines, each on a colour and over its id.
class TokenStrip : public QAbstractScrollArea {
  Q_OBJECT

public:
  using Pieces = std::vector<ShownPrompt::Piece>;

  TokenStrip();

  /// `marked` may be one past the last, where the other side goes on.
  void setPieces(Pieces pieces, std::optional<int> marked);
  /// Shows them as running text with no ids, each as hot as its share from 0 to 1.
  void setHotPieces(Pieces pieces, std::vector<double> heats, int current);
  static QColor colourOfHeat(double heat, const QPalette& palette);
  const Pieces& pieces() const { return pieces_; }
  std::optional<int> marked() const { return marked_; }
  /// In the viewport.
  QRect rectOf(int piece) const;

signals:
  /// By the pointer or the keyboard.
  void pointedAt(int piece);
  void activated(int piece);

protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

private:
  bool showsIds() const { return heats_.empty(); }
  void layOut();
  void paintPiece(QPainter& painter, int piece) const;
  QColor fillOf(int piece) const;
  std::optional<int> pieceAt(QPoint position) const;
  /// The one nearest to the current one, that many lines on.
  int pieceLinesAway(int lines) const;
  void makeCurrent(int piece);
  void scrollTo(int piece);

  QFont textFont_;
  QFont idFont_;
  Pieces pieces_;
  /// One for each piece, or none.
  std::vector<double> heats_;
  /// One for each piece, and a last one for the place after them.
  std::vector<QRect> boxes_;
  std::optional<int> marked_;
  int current_ = 0;
};

}  // namespace loupe
