#include "app/gui/flat_style.h"

#include <QApplication>
#include <QPainter>
#include <QToolButton>

#include "app/gui/flat_controls.h"
#include "views/parts/theme/icons.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kScrollBarWidth = 12;
constexpr int kFieldPadding = 2;

bool hasOwnFrame(const QStyleOption* option) {
  const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
  return frame != nullptr && frame->lineWidth > 0;
}

void quieten(QPalette& palette) {
  const QColor quiet = flat::quietText(palette);
  for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::ButtonText})
    for (const QPalette::ColorGroup group : {QPalette::Active, QPalette::Inactive})
      palette.setColor(group, role, quiet);
}

}  // namespace

FlatStyle::FlatStyle() : QProxyStyle("Fusion") {}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
  using theme::Icon;
  switch (element) {
    case PE_PanelButtonCommand:
    case PE_PanelButtonTool:
    case PE_IndicatorButtonDropDown: return flat::paintButton(*painter, *option);
    case PE_PanelLineEdit:
      // The editor within a spin box or a combo box has none.
      if (hasOwnFrame(option)) return flat::paintField(*painter, *option);
      break;
    case PE_FrameFocusRect:
      // Qt would put a tool button's ring within it, through its text.
      return flat::paintFocus(*painter, *option,
                              qobject_cast<const QToolButton*>(widget) ? widget->rect() : option->rect);
    case PE_IndicatorCheckBox: return flat::paintCheckBox(*painter, *option);
    case PE_IndicatorTabClose: return flat::paintTabCloser(*painter, *option);
    case PE_IndicatorBranch: return flat::paintBranch(*painter, *option);
    case PE_IndicatorHeaderArrow: return flat::paintSortOrder(*painter, *option);
    case PE_IndicatorArrowUp: return flat::paintChevron(*painter, *option, Icon::Up, option->rect);
    case PE_IndicatorArrowDown: return flat::paintChevron(*painter, *option, Icon::Down, option->rect);
    case PE_IndicatorArrowLeft: return flat::paintChevron(*painter, *option, Icon::Left, option->rect);
    case PE_IndicatorArrowRight: return flat::paintChevron(*painter, *option, Icon::Right, option->rect);
    case PE_Frame:
    case PE_FrameTabWidget: return flat::paintFrame(*painter, *option);
    case PE_FrameTabBarBase: return flat::paintRule(*painter, *option, Qt::BottomEdge);
    case PE_PanelStatusBar: return flat::paintRule(*painter, *option, Qt::TopEdge);
    case PE_PanelScrollAreaCorner: return painter->fillRect(option->rect, option->palette.base());
    case PE_FrameStatusBarItem: return;
    default: break;
  }
  QProxyStyle::drawPrimitive(element, option, painter, widget);
}

void FlatStyle::drawTabLabel(QStyleOptionTab tab, QPainter* painter, const QWidget* widget) const {
  if (!tab.state.testFlag(State_Selected)) quieten(tab.palette);
  // Fusion would add its own mark to the ring of the tab's shape.
  tab.state.setFlag(State_HasFocus, false);
  QProxyStyle::drawControl(CE_TabBarTabLabel, &tab, painter, widget);
}

void FlatStyle::drawHeadingLabel(QStyleOptionHeader heading, QPainter* painter, const QWidget* widget) const {
  quieten(heading.palette);
  QProxyStyle::drawControl(CE_HeaderLabel, &heading, painter, widget);
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
  switch (element) {
    case CE_TabBarTabShape: return flat::paintTab(*painter, *option);
    case CE_TabBarTabLabel:
      if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option))
        return drawTabLabel(*tab, painter, widget);
      break;
    case CE_HeaderSection:
    case CE_HeaderEmptyArea: return flat::paintHeading(*painter, *option);
    case CE_HeaderLabel:
      if (const auto* heading = qstyleoption_cast<const QStyleOptionHeader*>(option))
        return drawHeadingLabel(*heading, painter, widget);
      break;
    case CE_Splitter: return painter->fillRect(option->rect, flat::hairline(option->palette));
    case CE_ProgressBar:
      if (const auto* bar = qstyleoption_cast<const QStyleOptionProgressBar*>(option))
        return flat::paintProgress(*painter, *bar);
      break;
    default: break;
  }
  QProxyStyle::drawControl(element, option, painter, widget);
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                                   QPainter* painter, const QWidget* widget) const {
  const auto placeOf = [&](SubControl part) { return subControlRect(control, option, part, widget); };
  if (const auto* box = qstyleoption_cast<const QStyleOptionComboBox*>(option))
    return flat::paintComboBox(*painter, *box, placeOf(SC_ComboBoxArrow));
  if (const auto* box = qstyleoption_cast<const QStyleOptionSpinBox*>(option))
    return flat::paintSpinBox(*painter, *box, placeOf(SC_SpinBoxUp), placeOf(SC_SpinBoxDown));
  const auto* slider = qstyleoption_cast<const QStyleOptionSlider*>(option);
  if (slider && control == CC_ScrollBar)
    return flat::paintScrollBar(*painter, *slider, placeOf(SC_ScrollBarSlider));
  if (slider && control == CC_Slider) return flat::paintSlider(*painter, *slider, placeOf(SC_SliderHandle));
  QProxyStyle::drawComplexControl(control, option, painter, widget);
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const {
  const auto* bar = qstyleoption_cast<const QStyleOptionSlider*>(option);
  if (control != CC_ScrollBar || !bar) return QProxyStyle::subControlRect(control, option, part, widget);
  // Ours has no arrows, so it is laid out as a longer one whose arrows lie beyond its ends.
  const QPoint arrow =
      bar->orientation == Qt::Horizontal ? QPoint(kScrollBarWidth, 0) : QPoint(0, kScrollBarWidth);
  QStyleOptionSlider longer = *bar;
  longer.rect.setBottomRight(bar->rect.bottomRight() + 2 * arrow);
  return QProxyStyle::subControlRect(control, &longer, part, widget).translated(-arrow);
}

QRect FlatStyle::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const {
  const QRect rect = QProxyStyle::subElementRect(element, option, widget);
  const bool isPadded = element == SE_LineEditContents && hasOwnFrame(option);
  return isPadded ? rect.adjusted(kFieldPadding, 0, 0, 0) : rect;
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                  const QWidget* widget) const {
  const QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
  switch (type) {
    case CT_HeaderSection: return size + QSize(0, 4);
    case CT_LineEdit: return size + QSize(kFieldPadding, 2);
    // It is no part of the tab's margins, so a crowded bar gives it up before it cuts a title.
    case CT_TabBarTab: return size + QSize(10, 0);
    default: return size;
  }
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
  switch (metric) {
    case PM_ScrollBarExtent: return kScrollBarWidth;
    // Qt widens the area in which so thin a bar can be dragged.
    case PM_SplitterWidth: return 1;
    case PM_TabBarTabHSpace: return 6;
    case PM_TabBarTabShiftVertical:
    case PM_TabBarTabOverlap: return 0;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
  }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* answer) const {
  if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText) return 0;
  return QProxyStyle::styleHint(hint, option, widget, answer);
}

QIcon FlatStyle::standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const {
  switch (which) {
    case SP_LineEditClearButton: return theme::icon(theme::Icon::Close);
    case SP_ArrowBack: return theme::icon(theme::Icon::Back);
    case SP_ArrowForward: return theme::icon(theme::Icon::Forward);
    case SP_MessageBoxCritical: return theme::severityIcon(Severity::Error, QApplication::palette());
    case SP_MessageBoxQuestion:
    case SP_MessageBoxWarning: return theme::severityIcon(Severity::Warning, QApplication::palette());
    case SP_MessageBoxInformation: return theme::severityIcon(Severity::Note, QApplication::palette());
    default: return QProxyStyle::standardIcon(which, option, widget);
  }
}

}  // namespace loupe
