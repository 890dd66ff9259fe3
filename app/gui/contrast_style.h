#pragma once

#include <QProxyStyle>

namespace loupe {

/// The desktop's style, except where a dark palette would make a control's state invisible.
class ContrastStyle : public QProxyStyle {
public:
  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
};

}  // namespace loupe
