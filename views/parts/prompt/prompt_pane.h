#pragma once

#include <QPlainTextEdit>

#include "views/parts/prompt/token_strip.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// What one model is given: a line that counts the tokens, and under it the tokens or the text.
class PromptPane : public QWidget {
  Q_OBJECT

public:
  /// `side` is "A" or "B" in a comparison.
  explicit PromptPane(QString side = {});

  void display(ShownPrompt shown);
  void showMessage(const StatePane::Message& message);
  void setShowsText(bool showsText);

signals:
  /// Says which token the user points at.
  void described(const QList<loupe::TextLine::Fact>& facts);
  void tokenActivated(loupe::TokenId id);

private:
  void showCount();
  void describe(int piece);

  QString side_;
  ShownPrompt shown_;
  bool showsText_ = false;
  TextLine* count_ = new TextLine;
  TokenStrip* strip_ = new TokenStrip;
  QPlainTextEdit* text_ = new QPlainTextEdit;
  QStackedWidget* stack_ = new QStackedWidget;
  StatePane* pane_ = new StatePane(stack_);
};

}  // namespace loupe
