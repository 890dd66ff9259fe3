#include "views/views/channels/channel_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "views/parts/plot/axes.h"
#include "views/parts/plot/profile.h"
#include "views/parts/theme/theme.h"

namespace loupe {

ChannelChart::ChannelChart() {
  setMinimumHeight(5 * fontMetrics().height());
  setAccessibleName(tr("Chart of the channels"));
}

void ChannelChart::setValues(const QString& title, std::vector<double> values) {
  title_ = title;
  values_ = std::move(values);
  setCurrent(std::nullopt);
}

void ChannelChart::setCurrent(std::optional<int> channel) {
  current_ = channel;
  update();
}

QRect ChannelChart::plotArea() const {
  const int line = fontMetrics().height();
  return rect().marginsRemoved({fontMetrics().horizontalAdvance("-0.00000") + theme::kMargin,
                                line + theme::kSpacing, 2 * line, line + theme::kMargin});
}

void ChannelChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (values_.empty()) return;
  const QRectF area = plotArea();
  const Interval all{0, static_cast<double>(values_.size())};
  const Profile profile(values_, all, area, Qt::Horizontal);
  const Ticks bottom = indexTicks(all, static_cast<int>(area.width() / 70));
  const Ticks left = scaleTicks(profile.range(), static_cast<int>(area.height() / 30));
  paintGrid(painter, area, {}, left, palette());
  profile.paint(painter, theme::accent(palette()));
  paintBottomAxis(painter, area, bottom, palette());
  paintLeftAxis(painter, area, left, palette());
  painter.drawText(area.topLeft() - QPointF(0, theme::kSpacing), title_);
  if (!current_ || !std::isfinite(values_[*current_])) return;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(palette().text(), 1.5));
  painter.drawEllipse(QPointF(area.left() + shareOf(*current_ + 0.5, all) * area.width(),
                              area.bottom() - shareOf(values_[*current_], profile.range()) * area.height()),
                      4, 4);
}

void ChannelChart::mousePressEvent(QMouseEvent* event) {
  constexpr double kReach = 3;
  if (values_.empty()) return;
  const auto channelAt = [&](double x) {
    const double count = values_.size();
    return values_.begin() +
           static_cast<int>(std::clamp((x - plotArea().left()) / plotArea().width() * count, 0.0, count - 1));
  };
  const double x = event->position().x();
  const auto longest = std::ranges::max_element(channelAt(x - kReach), channelAt(x + kReach) + 1, {},
                                                [](double value) { return std::abs(value); });
  emit channelClicked(static_cast<int>(longest - values_.begin()));
}

}  // namespace loupe
