#pragma once

#include <QWidget>

#include "model/session/location.h"

namespace loupe {

class History;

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
  virtual void focusFilter() = 0;
  virtual QWidget& list() const = 0;
  virtual History& history() const = 0;

  /// Moves the keyboard from the list to the view in front, or back.
  void switchFocus();

protected:
  virtual QWidget& details() const = 0;
  /// Makes again whatever holds the colours of an earlier palette.
  virtual void redisplay() = 0;

  void focusView();
  void changeEvent(QEvent* event) override;
};

}  // namespace loupe
