#include "app/gui/contrast_style.h"

#include <QPainter>
#include <QStyleOption>

#include "views/common/theme.h"

namespace loupe {

void ContrastStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                                  const QWidget* widget) const {
  QProxyStyle::drawPrimitive(element, option, painter, widget);
  const bool isPressed = element == PE_PanelButtonTool && option->state.testFlag(State_On);
  if ((element != PE_IndicatorCheckBox && !isPressed) || !theme::isDark(option->palette)) return;
  painter->save();
  painter->setPen(isPressed ? theme::accent(option->palette) : theme::faintText(option->palette));
  painter->setBrush(Qt::NoBrush);
  painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
  painter->restore();
}

}  // namespace loupe
