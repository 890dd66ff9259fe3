#include "app/gui/contrast_style.h"

#include <QPainter>
#include <QStyleOption>

#include "views/theme/theme.h"

namespace loupe {

void ContrastStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                                  const QWidget* widget) const {
  QProxyStyle::drawPrimitive(element, option, painter, widget);
  const bool isPressed = element == PE_PanelButtonTool && option->state.testFlag(State_On);
  const bool isFaint = element == PE_IndicatorCheckBox ||
                       (element == PE_FrameLineEdit && !option->state.testFlag(State_HasFocus));
  if ((!isFaint && !isPressed) || !theme::isDark(option->palette)) return;
  painter->save();
  painter->setPen(isPressed                     ? theme::accent(option->palette)
                  : element == PE_FrameLineEdit ? theme::rule(option->palette)
                                                : theme::faintText(option->palette));
  painter->setBrush(Qt::NoBrush);
  painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
  painter->restore();
}

}  // namespace loupe
