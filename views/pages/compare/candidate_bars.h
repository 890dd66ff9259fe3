#pragma once

#include <QWidget>
#include <array>
#include <vector>

namespace loupe {

/// The tokens that each of two models finds likeliest at one place, with a bar for each probability.
class CandidateBars : public QWidget {
  Q_OBJECT

public:
  struct Bar {
    QString token;
    double probability = 0;
    /// Whether it is the token that follows in the text.
    bool isNext = false;
  };
  using Sides = std::array<std::vector<Bar>, 2>;

  CandidateBars();

  void display(const QString& caption, Sides sides);
  const QString& caption() const { return caption_; }
  const Sides& sides() const { return sides_; }
  QSize sizeHint() const override;

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  int lineHeight() const { return fontMetrics().height() + 5; }
  void paintBar(QPainter& painter, const QRect& line, const Bar& bar) const;

  QString caption_;
  Sides sides_;
};

}  // namespace loupe
