#pragma once

#include <QWidget>

#include "model/base/tensor/edit.h"
#include "model/live/session/location.h"
#include "views/parts/pages/history.h"

namespace loupe {

/// What fills the window: a list, and beside or below it the views of what is selected there.
class WorkPage : public QWidget {
  Q_OBJECT

public:
  using QWidget::QWidget;

  /// Those that it shows.
  virtual std::vector<int> documents() const = 0;
  /// Whether `goTo` would find all that there is.
  virtual bool isReady() const = 0;
  /// Throws an Error if there is no such place.
  virtual void goTo(const Location& location) = 0;
  /// Nothing if no command leads here.
  virtual std::optional<Location> location() const = 0;
  virtual void showTab(size_t position) = 0;
  /// What each position shows now.
  virtual QStringList tabTitles() const = 0;
  void focusFilter();
  QWidget& list() const { return *list_; }
  History& history() const { return *findChild<History*>(); }

  /// Moves the keyboard from the list to the view in front, or back.
  void switchFocus();

signals:
  /// As a FileView's.
  void editWanted(const loupe::Location& location);
  void fixWanted(int document, const loupe::Edits& fix);

protected:
  void setParts(QWidget& list, QWidget& details);
  /// Makes again whatever holds the colours of an earlier palette.
  virtual void redisplay() = 0;

  /// For a page that has views without its list.
  virtual void revealList() {}

  void focusView();
  void changeEvent(QEvent* event) override;

private:
  QWidget* list_ = nullptr;
  QWidget* details_ = nullptr;
};

}  // namespace loupe
