#pragma once

#include <QTimer>
#include <QWidget>

#include "model/session/live_comparison.h"

class QCheckBox;
class QPlainTextEdit;

namespace loupe {

class TextLine;

/// The user's pairing rules, which apply as they are typed, beside the built-in ones.
class RulesEditor : public QWidget {
  Q_OBJECT

public:
  RulesEditor(LiveComparison& live, JobQueue& jobs, QWidget* parent = nullptr);

  /// Puts the rule first, so that it overrides the others.
  void addRule(const std::string& rule);
  void load(const QString& path);
  void save(const QString& path);

private:
  void apply();
  void showFailure(const QString& message);

  LiveComparison& live_;
  QPlainTextEdit* own_;
  QPlainTextEdit* builtIn_;
  QCheckBox* transforms_;
  TextLine* message_;
  QTimer typing_;
  JobSlot loading_;
  JobSlot saving_;
};

}  // namespace loupe
