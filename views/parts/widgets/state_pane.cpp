#include "views/parts/widgets/state_pane.h"

#include <QVBoxLayout>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {

StatePane::StatePane(QWidget* content, QWidget* parent) : QStackedWidget(parent), content_(content) {
  auto* layout = new QVBoxLayout(panel_);
  layout->setContentsMargins(48, 0, 48, 0);
  layout->setSpacing(theme::kMargin);
  layout->addStretch(2);
  for (QLabel* label : {title_, detail_}) {
    label->setTextFormat(Qt::PlainText);
    label->setAlignment(Qt::AlignCenter);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    layout->addWidget(label);
  }
  layout->addWidget(button_, 0, Qt::AlignHCenter);
  layout->addStretch(3);
  title_->setFont(theme::titleFont(font()));
  panel_->setBackgroundRole(QPalette::Base);
  panel_->setAutoFillBackground(true);
  addWidget(content_);
  addWidget(panel_);

  delay_.setSingleShot(true);
  delay_.setInterval(250);
  connect(&delay_, &QTimer::timeout, title_, &QWidget::show);
  // The action may replace itself, so it runs from a copy.
  connect(button_, &QPushButton::clicked, this, [this] {
    const auto action = action_;
    emit restarted();
    action();
  });
}

void StatePane::showContent() {
  setCurrentWidget(content_);
}

void StatePane::showWaiting(const QString& title) {
  showMessage({title});
  title_->hide();
  delay_.start();
}

void StatePane::showMessage(const Message& message) {
  title_->setText(message.title);
  title_->show();
  detail_->setText(asSentence(message.detail.left(2000)));
  button_->setText(message.actionText);
  button_->setToolTip(message.actionText);
  button_->setVisible(message.action != nullptr);
  action_ = message.action;
  setCurrentWidget(panel_);
}

void StatePane::showFailure(const JobFailure& failure, std::function<void()> retry) {
  if (failure.isOfNetwork && !failure.cancelled)
    return showMessage(
        {tr("The values cannot be fetched"), failure.message, tr("Try Again"), std::move(retry)});
  showMessage(failure.cancelled ? Message{tr("Cancelled"), {}, tr("Start Again"), std::move(retry)}
                                : Message{tr("The values cannot be read"), failure.message});
}

QString StatePane::messageText() const {
  return currentWidget() == panel_ ? title_->text() + '\n' + detail_->text() : QString();
}

}  // namespace loupe
