#pragma once

#include <QCheckBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QWidget>

#include "views/parts/widgets/text_line.h"

namespace loupe {

/// A string in a fixed-width font, with a search. JSON and chat templates are indented, unless the user wants
/// them as stored.
class TextPane : public QWidget {
  Q_OBJECT

public:
  TextPane();

  void display(std::string_view text, bool isTemplate = false);

private:
  void fill();
  void fillWithTemplate();
  void search();
  /// Moves on by that many matches, around the ends.
  void step(int matches);

  QLineEdit* query_ = new QLineEdit;
  QCheckBox* indents_ = new QCheckBox(tr("Indent"));
  TextLine* count_ = new TextLine;
  QPlainTextEdit* editor_ = new QPlainTextEdit;
  std::string stored_;
  std::string indented_;
  bool isTemplate_ = false;
  /// Where each starts.
  std::vector<int> matches_;
  int current_ = 0;
};

}  // namespace loupe
