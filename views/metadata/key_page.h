#pragma once

#include <QWidget>

#include "model/session/job_queue.h"
#include "model/tensor/metadata.h"

class QLineEdit;
class QPlainTextEdit;
class QStackedWidget;

namespace loupe {

class ListTable;
class TextLine;

/// The right side while a metadata key is selected: its whole text, or its items with a search.
class KeyPage : public QWidget {
  Q_OBJECT

public:
  explicit KeyPage(JobQueue& jobs, QWidget* parent = nullptr);

  void display(const MetadataEntry& entry);
  void suspend();

private:
  void search();
  /// With no positions, all items.
  void listItems(std::optional<std::vector<int>> positions);

  TextLine* key_;
  TextLine* type_;
  QPlainTextEdit* text_;
  QLineEdit* query_;
  ListTable* items_;
  QStackedWidget* stack_;
  QString typeName_;
  MetadataArrayPtr array_;
  JobSlot searching_;
};

}  // namespace loupe
