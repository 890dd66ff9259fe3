#pragma once

#include <QObject>
#include <functional>
#include <string>

class QAction;
class QHBoxLayout;

namespace loupe {

/// Where the user has been in one list, for Back and Forward.
class History : public QObject {
  Q_OBJECT

public:
  struct Stop {
    int document = 0;
    /// Tells it from the document's other stops.
    std::string name;
    std::function<void()> returnTo;

    bool operator==(const Stop& other) const { return document == other.document && name == other.name; }
  };

  /// The keys work while `owner` is visible.
  explicit History(QWidget* owner);

  void visit(Stop stop);
  void forget(int document);
  void addButtons(QHBoxLayout* row) const;
  QAction* back() const { return back_; }
  QAction* forward() const { return forward_; }

private:
  /// Makes the nearest stop of `from` the current one.
  void step(std::vector<Stop>& from, std::vector<Stop>& to);
  void refresh();

  QAction* back_;
  QAction* forward_;
  /// The last of each is the nearest.
  std::vector<Stop> behind_;
  std::vector<Stop> ahead_;
  Stop current_;
};

}  // namespace loupe
