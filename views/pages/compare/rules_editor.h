#pragma once

#include <QCheckBox>
#include <QPlainTextEdit>
#include <QTimer>
#include <QWidget>

#include "model/live/session/live_comparison.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// The user's pairing rules, which apply as they are typed, beside the built-in ones.
class RulesEditor : public QWidget {
  Q_OBJECT

public:
  RulesEditor(LiveComparison& live, JobQueue& jobs);

  /// Puts the rule first, so that it overrides the others.
  void addRule(const std::string& rule);
  /// Adds the rules that were inferred from the values, so that they can be edited and saved.
  void learn();
  void load(const QString& path);
  void save(const QString& path);

private:
  void apply();
  void showFailure(const QString& message);

  LiveComparison& live_;
  QPlainTextEdit* own_ = new QPlainTextEdit;
  QPlainTextEdit* builtIn_ = new QPlainTextEdit;
  QCheckBox* transforms_ = new QCheckBox(tr("Apply the built-in transforms"));
  TextLine* message_ = new TextLine;
  QTimer typing_;
  JobSlot loading_;
  JobSlot learning_;
  JobSlot saving_;
};

}  // namespace loupe
