#pragma once

#include <QCheckBox>
#include <QPlainTextEdit>
#include <QStackedWidget>

#include "model/answers/prompts/chat.h"

class QVBoxLayout;

namespace loupe {

/// A conversation, as a row for each message or as its JSON.
class ChatEditor : public QStackedWidget {
  Q_OBJECT

public:
  ChatEditor();

  void setChat(const Chat& chat);
  /// Throws an Error if the JSON that the user typed is no conversation.
  Chat chat() const;
  /// The rows go back to the last JSON that was a conversation.
  void setShowsJson(bool showsJson);

signals:
  void edited();

private:
  QWidget* makeRow(size_t message);
  void fillRows();
  std::vector<JsonTree>& messages();
  void setField(size_t message, const std::string& key, const QString& text);
  void addMessage();
  void removeMessage(size_t message);
  void takeJson();

  JsonTree json_;
  QVBoxLayout* rows_;
  QCheckBox* asksForAnswer_ = new QCheckBox(tr("End with the heading of an answer"));
  QPlainTextEdit* source_ = new QPlainTextEdit;
};

}  // namespace loupe
