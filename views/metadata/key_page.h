#pragma once

#include <QWidget>

#include "model/session/job_queue.h"
#include "model/tensor/checkpoint.h"

class QStackedWidget;

namespace loupe {

class SearchTable;
class TextLine;
class TextPane;

/// The right side while a metadata key is selected: its whole text or its items, with a search.
class KeyPage : public QWidget {
  Q_OBJECT

public:
  explicit KeyPage(JobQueue& jobs, QWidget* parent = nullptr);

  void display(const CheckpointPtr& checkpoint, int key);
  void suspend();

private:
  TextLine* key_;
  TextLine* type_;
  TextPane* text_;
  SearchTable* items_;
  QStackedWidget* stack_;
};

}  // namespace loupe
