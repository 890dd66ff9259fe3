#pragma once

#include <QWidget>

namespace loupe {

/// Cuts the end off, but never part of a number, which would pass for another.
QString elidedBeforeNumber(const QString& text, const QFontMetrics& metrics, int width);

/// One line of plain text, or of captioned facts. Its height never changes and it never widens its window:
/// what does not fit is elided and shown in the tooltip. Its context menu copies it.
class TextLine : public QWidget {
  Q_OBJECT

public:
  struct Fact {
    QString caption;
    QString value;
    bool alarming = false;
  };

  TextLine();

  void setFacts(QList<Fact> facts);
  void setText(const QString& text) { setFacts({{.value = text}}); }
  /// Fainter than text.
  void setHint(const QString& hint) { setFacts({{.caption = hint}}); }
  QString text() const;

  QSize sizeHint() const override;

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  QList<Fact> facts_;
};

}  // namespace loupe
