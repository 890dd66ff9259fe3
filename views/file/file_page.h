#pragma once

#include <map>
#include <memory>

#include "views/pages/tabbed_page.h"
#include "views/pages/view.h"

class QStackedWidget;

namespace loupe {

class SearchTable;
class Session;
class StatePane;
class TextLine;
class TimingView;

/// The right side while a file, or a group of its tensors, is selected.
class FilePage : public TabbedPage {
  Q_OBJECT

public:
  explicit FilePage(Session& session, QWidget* parent = nullptr);

  void display(const QString& title, std::shared_ptr<LiveHealth> health, TensorIds tensors);
  void suspend();

signals:
  void locationWanted(const loupe::Location& location);

private:
  void suspendViews();
  void showExamination();
  void followHealth();
  void refresh();
  void listMetadata();

  TextLine* title_;
  TextLine* identity_;
  TextLine* path_;
  /// These wait for the examination. The metadata and the timing need none.
  std::map<View, FileView*> views_;
  SearchTable* metadata_;
  TimingView* timing_;
  QStackedWidget* stack_;
  StatePane* pane_;
  /// Null unless one is on display.
  FileView* frontView_ = nullptr;
  std::shared_ptr<LiveHealth> health_;
  TensorIds tensors_;
};

}  // namespace loupe
