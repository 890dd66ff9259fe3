#pragma once

#include <QStackedWidget>
#include <QWidget>

#include "model/base/tensor/checkpoint.h"
#include "model/live/session/job_queue.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/metadata/text_pane.h"

namespace loupe {

class SearchTable;

/// The right side while a metadata key is selected: its whole text or its items, with a search.
class KeyPage : public QWidget {
  Q_OBJECT

public:
  explicit KeyPage(JobQueue& jobs);

  void display(const CheckpointPtr& checkpoint, const MetadataEntry& entry);
  void suspend();

signals:
  /// Of an array, with the item that is selected.
  void editWanted(std::optional<int> item);

private:
  TextLine* key_ = new TextLine;
  TextLine* type_ = new TextLine;
  TextPane* text_ = new TextPane;
  SearchTable* items_;
  QStackedWidget* stack_ = new QStackedWidget;
};

}  // namespace loupe
