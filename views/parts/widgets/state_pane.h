#pragma once

#include <QLabel>
#include <QPushButton>
#include <QStackedWidget>
#include <QTimer>
#include <QWidget>
#include <functional>

#include "model/live/session/job_queue.h"

namespace loupe {

/// Shows a view's content, or in its place the reason why there is none.
class StatePane : public QStackedWidget {
  Q_OBJECT

public:
  struct Message {
    QString title;
    QString detail;
    QString actionText;
    std::function<void()> action;
  };

  explicit StatePane(QWidget* content, QWidget* parent = nullptr);

  void showContent();
  /// Blank at first, so that quick work does not flash a message.
  void showWaiting(const QString& title);
  void showMessage(const Message& message);
  void showFailure(const JobFailure& failure, std::function<void()> retry);

  /// Empty while the content shows.
  QString messageText() const;

signals:
  /// Comes just before the button's action runs.
  void restarted();

private:
  QWidget* content_;
  QWidget* panel_ = new QWidget;
  QLabel* title_ = new QLabel;
  QLabel* detail_ = new QLabel;
  QPushButton* button_ = new QPushButton;
  std::function<void()> action_;
  QTimer delay_;
};

}  // namespace loupe
