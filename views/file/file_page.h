#pragma once

#include "model/tensor/checkpoint.h"
#include "views/common/tabbed_page.h"

class QStackedWidget;

namespace loupe {

class JobQueue;
class ListTable;
class Overview;
class StatePane;
class TextLine;
class TimingView;

/// The right side while a file, or a group of its tensors, is selected.
class FilePage : public TabbedPage {
  Q_OBJECT

public:
  explicit FilePage(JobQueue& jobs, QWidget* parent = nullptr);

  void display(const QString& title, std::shared_ptr<const Checkpoint> checkpoint, std::vector<int> tensors);
  void suspend();

signals:
  void tensorActivated(int tensor);
  void keyActivated(int key);

private:
  void refresh();
  void listMetadata();
  void listFindings();

  TextLine* title_;
  TextLine* path_;
  Overview* overview_;
  ListTable* metadata_;
  ListTable* findings_;
  TimingView* timing_;
  QStackedWidget* stack_;
  StatePane* pane_;
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<int> tensors_;
  std::vector<FindingGroup> findingGroups_;
};

}  // namespace loupe
