#pragma once

#include <QStackedWidget>
#include <map>
#include <memory>
#include <set>

#include "model/base/tensor/edit.h"
#include "views/parts/pages/tabbed_page.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class SearchTable;
class Session;
class TimingView;
class TokenizerView;

/// The right side while a file, or a group of its tensors, is selected.
class FilePage : public TabbedPage {
  Q_OBJECT

public:
  explicit FilePage(Session& session);

  void display(const QString& title, std::shared_ptr<LiveHealth> health, TensorIds tensors);
  void suspend();
  void showToken(int64_t token);

signals:
  void locationWanted(const loupe::Location& location);
  /// As a FileView's.
  void editWanted(const loupe::Location& location);
  void fixWanted(const loupe::Edits& fix);

private:
  void suspendViews();
  void showExamination();
  void followHealth();
  void refresh();
  void followLink(const Location& location);
  void listMetadata();
  void offerKeyEdits();

  TextLine* title_ = new TextLine;
  TextLine* identity_ = new TextLine;
  TextLine* path_ = new TextLine;
  TokenizerView* tokenizer_;
  /// These wait for the examination. The metadata and the timing need none.
  std::map<View, FileView*> views_;
  SearchTable* metadata_;
  TimingView* timing_;
  QStackedWidget* stack_ = new QStackedWidget;
  StatePane* pane_ = new StatePane(stack_);
  /// Null unless one is on display.
  FileView* frontView_ = nullptr;
  std::shared_ptr<LiveHealth> health_;
  TensorIds tensors_;
  /// The paths of the adapters that have been shown on their own tab once.
  std::set<std::string> introduced_;
};

}  // namespace loupe
