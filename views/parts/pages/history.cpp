#include "views/parts/pages/history.h"

#include <QAction>
#include <QBoxLayout>
#include <QToolButton>

#include "views/parts/theme/icons.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// A reload may give a tensor or a key another number.
bool isSamePlace(Location stop, const std::optional<Location>& other) {
  if (!other) return false;
  stop.tensorId = other->tensorId;
  stop.keyNumber = other->keyNumber;
  return stop == other;
}

}  // namespace

History::History(QWidget* owner)
    : QObject(owner),
      back_(owner->addAction(tr("&Back"), Qt::ALT | Qt::Key_Left, this, [this] { step(behind_, ahead_); })),
      forward_(owner->addAction(tr("For&ward"), Qt::ALT | Qt::Key_Right, this,
                                [this] { step(ahead_, behind_); })) {
  refresh();
}

void History::visit(const Location& location) {
  constexpr size_t kMostStops = 500;
  if (!isSamePlace(location, current_)) {
    if (current_) behind_.push_back(*current_);
    if (behind_.size() > kMostStops) behind_.erase(behind_.begin());
    ahead_.clear();
  }
  current_ = location;
  refresh();
}

void History::forget(int document) {
  if (current_ && current_->document == document) current_.reset();
  for (std::vector<Location>* stops : {&behind_, &ahead_})
    std::erase_if(*stops, [&](const Location& stop) { return stop.document == document; });
  refresh();
}

void History::addButtons(QHBoxLayout* row) const {
  for (const auto& [action, arrow] :
       {std::pair{back_, theme::Icon::Back}, {forward_, theme::Icon::Forward}}) {
    action->setIcon(theme::icon(arrow));
    action->setIconVisibleInMenu(false);
    QToolButton* button = buttonFor(action);
    button->setAutoRaise(true);
    row->addWidget(button);
  }
}

void History::step(std::vector<Location>& from, std::vector<Location>& to) {
  const Location next = from.back();
  if (const auto left = std::exchange(current_, next)) to.push_back(*left);
  from.pop_back();
  refresh();
  emit wanted(next);
}

void History::refresh() {
  // Forgetting a document can bring two visits to one place together.
  for (std::vector<Location>* stops : {&behind_, &ahead_})
    while (!stops->empty() && isSamePlace(stops->back(), current_)) stops->pop_back();
  back_->setEnabled(!behind_.empty());
  forward_->setEnabled(!ahead_.empty());
}

}  // namespace loupe
