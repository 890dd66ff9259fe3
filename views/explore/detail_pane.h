#pragma once

#include <QWidget>

#include "model/session/location.h"
#include "model/session/session.h"

class QStackedWidget;

namespace loupe {

class FilePage;
class KeyPage;
class StatePane;

class TabbedPage;
class TensorPage;
class TextLine;

/// The right side: the page for whatever is selected.
class DetailPane : public QWidget {
  Q_OBJECT

public:
  explicit DetailPane(Session& session, QWidget* parent = nullptr);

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

private:
  QWidget* pageFor(const Document& document);
  void follow(Location wanted);
  void showStaleness();

  Session& session_;
  QWidget* banner_;
  TextLine* bannerText_;
  FilePage* filePage_;
  TensorPage* tensorPage_;
  KeyPage* keyPage_;
  QStackedWidget* pages_;
  StatePane* pane_;
  Location location_;
};

}  // namespace loupe
