#pragma once

#include <QWidget>
#include <optional>
#include <vector>

namespace loupe {

/// One number for each channel, in their order, with the current one marked.
class ChannelChart : public QWidget {
  Q_OBJECT

public:
  ChannelChart();

  void setValues(const QString& title, std::vector<double> values);
  void setCurrent(std::optional<int> channel);

signals:
  /// The one with the longest bar near the pointer.
  void channelClicked(int channel);

protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

private:
  QRect plotArea() const;

  QString title_;
  std::vector<double> values_;
  std::optional<int> current_;
};

}  // namespace loupe
