#include "app/gui/question_pictures.h"

#include <QPainter>
#include <QPalette>
#include <algorithm>
#include <cmath>

#include "views/parts/theme/icons.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

/// Each picture is drawn on a sheet of this size, and scaled.
constexpr QSizeF kSketchSize(200, 80);

/// The few colours and marks of which all the pictures are made.
struct Sketch {
  Sketch(QPainter& painter, const QPalette& palette)
      : painter(painter),
        paper(palette.color(QPalette::Base)),
        text(palette.color(QPalette::Text)),
        grey(theme::blend(paper, text, 0.22)),
        ink(theme::faintText(palette)),
        blue(theme::accent(palette)),
        amber(theme::isDark(palette) ? 0xE8B339 : 0xE0961E),
        green(theme::isDark(palette) ? 0x4AC26B : 0x2B9A4D),
        red(theme::severityColour(Severity::Error, palette)) {}

  QColor tint(const QColor& colour, double strength) const { return theme::blend(paper, colour, strength); }

  void box(const QRectF& rect, const QColor& colour, double radius = 2.5) const {
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(rect, radius, radius);
  }

  void line(const QList<QPointF>& points, const QColor& colour, double width = 1.2) const {
    painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(points);
  }

  void badge(QPointF middle, theme::Icon icon, const QColor& colour) const {
    const QRectF disc(middle - QPointF(7, 7), QSizeF(14, 14));
    box(disc, colour, 7);
    theme::paintIcon(painter, icon, disc, paper);
  }

  void word(const QRectF& rect, const QString& letters, const QColor& colour, int size = 9) const {
    QFont font = painter.font();
    font.setPixelSize(size);
    font.setHintingPreference(QFont::PreferNoHinting);
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(rect, Qt::AlignCenter | Qt::TextDontClip, letters);
  }

  /// Cells of 9 units. `colourAt` takes a row and a column.
  void matrix(QPointF corner, int rows, int columns, const auto& colourAt) const {
    for (int row = 0; row < rows; ++row)
      for (int column = 0; column < columns; ++column)
        box({corner + 9 * QPointF(column, row), QSizeF(8, 8)}, colourAt(row, column), 1.2);
  }

  QPainter& painter;
  QColor paper;
  QColor text;
  QColor grey;
  QColor ink;
  QColor blue;
  QColor amber;
  QColor green;
  QColor red;
};

/// From 0 to 1. It looks random, and is the same at each painting.
double speckle(int row, int column) {
  return std::fmod(std::abs(std::sin(12.9898 * (row + 1) + 78.233 * (column + 1))) * 43.7585, 1.0);
}

void sketchStructure(const Sketch& sketch) {
  sketch.box({42, 6, 116, 68}, sketch.tint(sketch.grey, 0.4), 6);
  sketch.line({{20, 44}, {180, 44}}, sketch.ink);
  for (const double y : {28.0, 60.0}) sketch.line({{50, 44}, {50, y}, {96, y}, {96, 44}}, sketch.ink);
  for (const double y : {22.0, 38.0, 54.0}) sketch.box({58, y, 30, 12}, sketch.blue);
  sketch.box({106, 24, 18, 40}, sketch.amber);
  sketch.box({130, 32, 18, 24}, sketch.tint(sketch.amber, 0.7));
  for (const double x : {8.0, 170.0}) sketch.box({x, 20, 22, 48}, sketch.tint(sketch.green, 0.8));
  sketch.word({132, 9, 22, 10}, "× 4", sketch.ink);
}

void sketchConversion(const Sketch& sketch) {
  sketch.matrix({12, 9}, 7, 7, [&](int row, int column) {
    return sketch.tint(sketch.blue, 0.12 + 0.88 * speckle(row, column));
  });
  sketch.matrix({126, 9}, 7, 7, [&](int row, int column) {
    return sketch.tint(sketch.blue, 0.2 + 0.4 * std::floor(3 * speckle(row, column)));
  });
  sketch.line({{82, 40}, {118, 40}}, sketch.ink);
  sketch.line({{114, 36}, {118, 40}, {114, 44}}, sketch.ink);
  sketch.badge({99, 40}, theme::Icon::Tick, sketch.green);
}

void sketchPrompt(const Sketch& sketch) {
  const auto tokens = [&](double y, const QStringList& texts, const QString& stray) {
    double x = 8;
    for (const QString& text : texts) {
      const QRectF token(x, y, 10 + 5.2 * static_cast<double>(text.size()), 22);
      const QColor colour = text == stray ? sketch.red : sketch.blue;
      sketch.box(token, sketch.tint(colour, 0.25), 4);
      sketch.word(token, text, theme::blend(colour, sketch.text, 0.45));
      x = token.right() + 3;
    }
  };
  tokens(14, {"<s>", "user", "Hello", "there"}, {});
  tokens(44, {"<s>", "User:", "Hello", "there"}, "User:");
  sketch.badge({184, 25}, theme::Icon::Tick, sketch.green);
  sketch.badge({184, 55}, theme::Icon::Close, sketch.red);
}

void sketchRelatives(const Sketch& sketch) {
  const auto model = [&](double x, bool isTuned) {
    for (int layer = 0; layer < 5; ++layer) {
      const double y = 8 + 13.5 * layer;
      sketch.box({x, y, 26, 10.5}, isTuned && layer > 0 ? sketch.amber : sketch.tint(sketch.blue, 0.8));
      sketch.box({x + 29, y, 31, 10.5}, sketch.tint(sketch.blue, 0.45));
    }
  };
  model(12, false);
  model(128, true);
  sketch.line({{80, 44}, {120, 44}}, sketch.ink);
  sketch.line({{116, 40}, {120, 44}, {116, 48}}, sketch.ink);
  sketch.word({80, 24, 38, 16}, "?", sketch.ink, 15);
}

void sketchAdapter(const Sketch& sketch) {
  const auto factor = [&](int row, int column) {
    return sketch.tint(sketch.amber, 0.3 + 0.7 * speckle(row, column));
  };
  sketch.matrix({8, 9}, 7, 2, factor);
  sketch.word({26, 30, 16, 20}, "×", sketch.ink, 12);
  sketch.matrix({43, 31}, 2, 7, factor);
  sketch.word({106, 30, 24, 20}, "=", sketch.ink, 12);
  sketch.matrix({130, 9}, 7, 7, [&](int row, int column) {
    return sketch.tint(sketch.blue, 0.12 + 0.88 * std::sqrt(speckle(row, 0) * speckle(0, column)));
  });
}

void sketchDiffusion(const Sketch& sketch) {
  // A U-Net, with the blocks that an adapter changes.
  constexpr int kLevels = 3;
  const auto middleOf = [](int level, int side) {
    return QPointF(100 + side * (75 - 25 * level), 13 + 18 * level);
  };
  for (int level = 0; level < kLevels; ++level)
    sketch.line({middleOf(level, -1), middleOf(level, 1)}, sketch.grey);
  for (const int side : {-1, 1}) {
    sketch.line({middleOf(0, side), middleOf(kLevels, side)}, sketch.ink);
    for (int level = 0; level <= kLevels; ++level) {
      const QPointF corner = middleOf(level, side) - QPointF(14, 6);
      sketch.box({corner, QSizeF(28, 12)}, sketch.tint(sketch.blue, 0.8));
      if (level < kLevels) sketch.box({corner + QPointF(17, 2), QSizeF(9, 8)}, sketch.amber, 1.5);
    }
  }
}

void sketchFault(const Sketch& sketch) {
  for (int row = 0; row < 4; ++row) {
    const double y = 13 + 18 * row;
    const bool isFaulty = row == 2;
    sketch.badge({22, y}, isFaulty ? theme::Icon::Close : theme::Icon::Tick,
                 isFaulty ? sketch.red : sketch.green);
    if (isFaulty) sketch.box({38, y - 4, 34, 8}, sketch.red, 4);
    sketch.box({isFaulty ? 75.0 : 38.0, y - 4, 55 + 20 * speckle(row, 3), 8}, sketch.grey, 4);
    sketch.box({160, y - 4, 26, 8}, sketch.tint(sketch.blue, 0.45), 4);
  }
}

void sketchPort(const Sketch& sketch) {
  constexpr int kFirstWrong = 8;
  for (int step = 0; step < 15; ++step) {
    const bool isWrong = step >= kFirstWrong;
    const double height = isWrong ? 34 + 4.6 * (step - kFirstWrong) : 4 + 5 * speckle(step, 1);
    const QColor wrong = sketch.tint(sketch.red, step == kFirstWrong ? 1 : 0.4);
    sketch.box({12.0 + 12 * step, 72 - height, 9, height}, isWrong ? wrong : sketch.blue, 1.5);
  }
  theme::paintIcon(sketch.painter, theme::Icon::Down, {104.5, 20, 16, 16}, sketch.red);
}

void sketchTraining(const Sketch& sketch) {
  constexpr int kBlowUp = 19;
  QList<QPointF> loss;
  for (int step = 0; step < 30; ++step) {
    const double spike = step < kBlowUp ? 0 : 26 + 24 * std::exp(0.5 * (kBlowUp - step));
    loss << QPointF(14 + 6 * step, 66 - 54 * std::exp(-0.2 * step) - spike + 3 * speckle(step, 2));
  }
  sketch.line({{10, 6}, {10, 74}, {190, 74}}, sketch.grey);
  sketch.line(loss.first(kBlowUp), sketch.blue, 2);
  sketch.line(loss.sliced(kBlowUp - 1), sketch.red, 2);
  sketch.box({loss[kBlowUp] - QPointF(3.5, 3.5), QSizeF(7, 7)}, sketch.red, 3.5);
}

}  // namespace

void paintQuestionPicture(QPainter& painter, QuestionPicture picture, const QRectF& room,
                          const QPalette& palette) {
  const double scale = std::min(room.width() / kSketchSize.width(), room.height() / kSketchSize.height());
  if (scale <= 0) return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(room.center());
  painter.scale(scale, scale);
  painter.translate(-kSketchSize.width() / 2, -kSketchSize.height() / 2);
  const Sketch sketch(painter, palette);
  switch (picture) {
    case QuestionPicture::Structure: sketchStructure(sketch); break;
    case QuestionPicture::Conversion: sketchConversion(sketch); break;
    case QuestionPicture::Prompt: sketchPrompt(sketch); break;
    case QuestionPicture::Relatives: sketchRelatives(sketch); break;
    case QuestionPicture::Adapter: sketchAdapter(sketch); break;
    case QuestionPicture::Diffusion: sketchDiffusion(sketch); break;
    case QuestionPicture::Fault: sketchFault(sketch); break;
    case QuestionPicture::Port: sketchPort(sketch); break;
    case QuestionPicture::Training: sketchTraining(sketch); break;
  }
  painter.restore();
}

}  // namespace loupe
