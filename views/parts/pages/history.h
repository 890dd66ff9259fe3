#pragma once

#include <QObject>

#include "model/live/session/location.h"

class QAction;
class QHBoxLayout;

namespace loupe {

/// Where the user has been in one list, for Back and Forward.
class History : public QObject {
  Q_OBJECT

public:
  /// The keys work while `owner` is visible.
  explicit History(QWidget* owner);

  void visit(const Location& location);
  void forget(int document);
  void addButtons(QHBoxLayout* row) const;
  QAction* back() const { return back_; }
  QAction* forward() const { return forward_; }

signals:
  void wanted(const loupe::Location& location);

private:
  /// Makes the nearest of `from` the current one.
  void step(std::vector<Location>& from, std::vector<Location>& to);
  void refresh();

  QAction* back_;
  QAction* forward_;
  /// The last of each is the nearest.
  std::vector<Location> behind_;
  std::vector<Location> ahead_;
  std::optional<Location> current_;
};

}  // namespace loupe
