#pragma once

#include <QCheckBox>
#include <QPlainTextEdit>
#include <QSplitter>

#include "model/live/session/live_comparison.h"

namespace loupe {

class ListTable;

/// The keys that differ, what was lost or changed with them, and the selected one's changed lines or entries.
class MetadataDiff : public QSplitter {
  Q_OBJECT

public:
  MetadataDiff(const LiveComparison& live, JobQueue& jobs);

  /// Does nothing if the verdict names no key.
  void selectKeyOfVerdict();

private:
  void listKeys();
  void listChanges();
  void listUnchecked();
  void showCurrentKey();
  QColor tintOfLine(char sign) const;

  const LiveComparison& live_;
  std::vector<MetadataDifference> differences_;
  /// Of the rows, into the differences.
  std::vector<int> order_;
  ListTable* keys_;
  QCheckBox* describing_ = new QCheckBox;
  QPlainTextEdit* changes_ = new QPlainTextEdit;
  QPlainTextEdit* lines_ = new QPlainTextEdit;
  JobSlot diffing_;
};

}  // namespace loupe
