#pragma once

#include <QPlainTextEdit>
#include <QToolButton>
#include <QWidget>
#include "views/parts/widgets/text_line.h"

namespace loupe {

struct Document;

/// Says what has been changed in a document, and lists it on request.
class ChangesBar : public QWidget {
  Q_OBJECT

public:
  /// Each gets a button. One that is `optional` shows only while it is enabled.
  ChangesBar(const QList<QAction*>& actions, const QList<QAction*>& optional);

  /// Hides itself if there is no document, or nothing to undo or redo in it.
  void display(const Document* document, const QString& title);

private:
  TextLine* summary_ = new TextLine;
  QToolButton* lists_ = new QToolButton;
  QPlainTextEdit* list_ = new QPlainTextEdit;
  int revision_ = 0;
};

}  // namespace loupe
