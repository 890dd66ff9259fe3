#pragma once

#include <QProxyStyle>
#include <QStyleOption>

namespace loupe {

/// The look of every control: flat, with hairlines, and in colours that follow from the palette. It keeps
/// Fusion's layout and menus, so that a page measures the same on every desktop.
class FlatStyle : public QProxyStyle {
public:
  FlatStyle();

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override;
  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override;
  QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                       const QWidget* widget) const override;
  QRect subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const override;
  QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                         const QWidget* widget) const override;
  int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override;
  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* answer) const override;
  QIcon standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const override;

private:
  void drawTabLabel(QStyleOptionTab tab, QPainter* painter, const QWidget* widget) const;
  void drawHeadingLabel(QStyleOptionHeader heading, QPainter* painter, const QWidget* widget) const;
};

}  // namespace loupe
