#include "app/gui/question_grid.h"

#include <QAbstractButton>
#include <QGridLayout>
#include <QKeyEvent>
#include <QPainter>
#include <algorithm>

#include "app/gui/flat_controls.h"
#include "app/gui/question_pictures.h"
#include "app/gui/samples.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kCardsInARow = 3;

/// How many cards further an arrow key leads; 0 for any other key.
int cardsMovedBy(int key) {
  switch (key) {
    case Qt::Key_Left: return -1;
    case Qt::Key_Right: return 1;
    case Qt::Key_Up: return -kCardsInARow;
    case Qt::Key_Down: return kCardsInARow;
    default: return 0;
  }
}

class QuestionCard : public QAbstractButton {
public:
  explicit QuestionCard(const Samples::Offer& offer) : picture_(offer.picture), remark_(offer.remark) {
    setText(offer.question);
    setToolTip(QuestionGrid::tr("Open the sample: %1").arg(remark_));
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  }

  QSize sizeHint() const override { return QSize(20, 15) * fontMetrics().height(); }
  QSize minimumSizeHint() const override { return QSize(8, 6) * fontMetrics().height(); }

protected:
  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) return click();
    if (cardsMovedBy(event->key()) != 0) return event->ignore();
    QAbstractButton::keyPressEvent(event);
  }

  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    paintBorder(painter);
    const bool isRoomy = width() > 17 * fontMetrics().height();
    const int margin = isRoomy ? 18 : 10;
    QRect room = rect() - (QMargins() + margin);
    QFont questionFont = font();
    questionFont.setBold(true);
    questionFont.setPointSizeF(font().pointSizeF() * (isRoomy ? 1.12 : 1));

    // Each card keeps the same room for its words, so that the pictures of a row are level.
    const int wordsHeight =
        (isRoomy ? 1 : 2) * fontMetrics().lineSpacing() + 6 + 2 * QFontMetrics(questionFont).lineSpacing();
    const QRect picture = room.adjusted(0, 0, 0, -wordsHeight - margin / 2);
    paintQuestionPicture(painter, picture_, picture, palette());
    room.setTop(std::max(room.top(), room.bottom() - wordsHeight));
    QRect question;
    painter.setFont(questionFont);
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(room, Qt::TextWordWrap, text(), &question);
    room.setTop(question.bottom() + 4);
    painter.setFont(font());
    painter.setPen(flat::quietText(palette()));
    painter.drawText(room, Qt::TextWordWrap, remark_);
  }

private:
  void paintBorder(QPainter& painter) const {
    constexpr double kRadius = 8;
    const QColor accent = theme::accent(palette());
    const QColor face = theme::blend(palette().color(QPalette::Base), accent, isDown() ? 0.1 : 0);
    flat::paintBox(painter, rect(), face, underMouse() || hasFocus() ? accent : flat::hairline(palette()),
                   kRadius);
    if (hasFocus())
      flat::paintBox(painter, rect().adjusted(1, 1, -1, -1), Qt::transparent, accent, kRadius - 1);
  }

  QuestionPicture picture_;
  QString remark_;
};

}  // namespace

QuestionGrid::QuestionGrid() {
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setSpacing(theme::kMargin);
  for (const Samples::Offer& offer : Samples::offers()) {
    auto* card = new QuestionCard(offer);
    connect(card, &QAbstractButton::clicked, this, [this, request = offer.request] { emit wanted(request); });
    grid->addWidget(card, grid->count() / kCardsInARow, grid->count() % kCardsInARow);
    cards_ << card;
  }
}

void QuestionGrid::keyPressEvent(QKeyEvent* event) {
  const int distance = cardsMovedBy(event->key());
  if (distance == 0) return QWidget::keyPressEvent(event);
  if (QWidget* next = cards_.value(cards_.indexOf(focusWidget()) + distance))
    next->setFocus(Qt::TabFocusReason);
}

}  // namespace loupe
