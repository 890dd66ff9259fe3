#pragma once

#include <QIcon>
#include <QWidget>
#include <cstdint>

#include "views/parts/widgets/text_line.h"

class QHBoxLayout;
class QVBoxLayout;

namespace loupe {

/// How good an answer is. Each has a colour, and an icon for those who cannot tell the colours apart.
enum class Tone : uint8_t {
  Neutral,  ///< there is no answer yet, or not a whole one
  Sound,
  Related,  ///< it differs on purpose
  Doubtful,
  Faulty,
};

QColor colourOf(Tone tone, const QPalette& palette);
QIcon iconOf(Tone tone, const QPalette& palette);

/// The answer at the top of a page: one sentence over its reasons, on the colour of its tone.
class Banner : public QWidget {
  Q_OBJECT

public:
  Banner();

  void display(Tone tone, const QString& headline);
  Tone tone() const { return tone_; }
  TextLine& reasons() const { return *reasons_; }
  /// It stands beside the headline.
  void addButton(QWidget* button);
  /// It stands under the reasons.
  void addLine(QWidget* line);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  Tone tone_ = Tone::Neutral;
  TextLine* headline_ = new TextLine;
  TextLine* reasons_ = new TextLine;
  QHBoxLayout* firstLine_;
  QVBoxLayout* lines_;
};

}  // namespace loupe
