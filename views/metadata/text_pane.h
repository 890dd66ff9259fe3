#pragma once

#include <QWidget>

class QCheckBox;
class QLineEdit;
class QPlainTextEdit;

namespace loupe {

class TextLine;

/// A string in a fixed-width font, with a search. JSON is indented, unless the user wants it as stored.
class TextPane : public QWidget {
  Q_OBJECT

public:
  explicit TextPane(QWidget* parent = nullptr);

  void display(std::string_view text);

private:
  void fill();
  void search();
  /// Moves on by that many matches, around the ends.
  void step(int matches);

  QLineEdit* query_;
  QCheckBox* indents_;
  TextLine* count_;
  QPlainTextEdit* editor_;
  std::string stored_;
  std::string indented_;
  /// Where each starts.
  std::vector<int> matches_;
  int current_ = 0;
};

}  // namespace loupe
