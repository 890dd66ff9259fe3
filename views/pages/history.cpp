#include "views/pages/history.h"

#include <QAction>
#include <QBoxLayout>
#include <QToolButton>

#include "views/widgets/layouts.h"

namespace loupe {
namespace {

constexpr size_t kMostStops = 500;

}  // namespace

History::History(QWidget* owner)
    : QObject(owner),
      back_(owner->addAction(tr("&Back"), Qt::ALT | Qt::Key_Left, this, [this] { step(behind_, ahead_); })),
      forward_(owner->addAction(tr("For&ward"), Qt::ALT | Qt::Key_Right, this,
                                [this] { step(ahead_, behind_); })) {
  refresh();
}

void History::visit(Stop stop) {
  if (stop != current_) {
    if (current_.returnTo) behind_.push_back(current_);
    if (behind_.size() > kMostStops) behind_.erase(behind_.begin());
    ahead_.clear();
  }
  current_ = std::move(stop);
  refresh();
}

void History::forget(int document) {
  if (current_.document == document) current_ = {};
  for (std::vector<Stop>* stops : {&behind_, &ahead_})
    std::erase_if(*stops, [&](const Stop& stop) { return stop.document == document; });
  refresh();
}

void History::addButtons(QHBoxLayout* row) const {
  for (const auto& [action, arrow] : {std::pair{back_, "←"}, {forward_, "→"}}) {
    QToolButton* button = buttonFor(action);
    button->setAccessibleName(action->iconText());
    action->setIconText(arrow);
    row->addWidget(button);
  }
}

void History::step(std::vector<Stop>& from, std::vector<Stop>& to) {
  to.push_back(std::exchange(current_, from.back()));
  from.pop_back();
  refresh();
  // A copy, since arriving replaces the stop.
  Stop(current_).returnTo();
}

void History::refresh() {
  // Forgetting a document can bring two visits to one place together.
  for (std::vector<Stop>* stops : {&behind_, &ahead_}) {
    while (!stops->empty() && stops->back() == current_) stops->pop_back();
  }
  back_->setEnabled(!behind_.empty());
  forward_->setEnabled(!ahead_.empty());
}

}  // namespace loupe
