#pragma once

#include <QStackedWidget>
#include <QWidget>

#include "model/base/tensor/edit.h"
#include "model/live/session/location.h"
#include "model/live/session/session.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class ChoicePage;
class FilePage;
class KeyPage;

class TabbedPage;
class TensorPage;

/// The right side: the page for whatever is selected.
class DetailPane : public QWidget {
  Q_OBJECT

public:
  explicit DetailPane(Session& session);

  void display(const Location& location);
  /// Brings the view to the front on each page that has it.
  void showView(View view);
  /// The page in front, if it has tabs.
  TabbedPage* tabbedPage() const;
  /// Within the tensor on display.
  void locate(const Location& location);
  Location location() const;

signals:
  void locationWanted(const Location& location);
  /// A link has led to a tensor, and taken away whatever had the keyboard.
  void followed();
  void openingWanted(const std::string& address);
  void editWanted(const loupe::Location& location);
  void fixWanted(int document, const loupe::Edits& fix);

private:
  QWidget* pageFor(const Document& document);
  void follow(Location wanted);
  void showStaleness();

  Session& session_;
  QWidget* banner_ = new QWidget;
  TextLine* bannerText_ = new TextLine;
  FilePage* filePage_;
  TensorPage* tensorPage_;
  KeyPage* keyPage_;
  ChoicePage* choicePage_;
  QStackedWidget* pages_ = new QStackedWidget;
  StatePane* pane_ = new StatePane(pages_);
  Location location_;
};

}  // namespace loupe
