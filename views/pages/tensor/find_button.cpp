#include "views/pages/tensor/find_button.h"

#include <QMenu>
#include <cmath>

#include "model/answers/analysis/find_value.h"

namespace loupe {

FindButton::FindButton(JobQueue& jobs) : searching_(jobs, tr("Searching")) {
  setText(tr("Find "));
  setToolTip(tr("Go to a NaN, an infinity or an extreme, in whichever plane it lies"));
  setMenu(new QMenu(this));
  setPopupMode(InstantPopup);
  setFocusPolicy(Qt::TabFocus);
}

void FindButton::offer(const CachedTensor& subject, const Statistics& statistics) {
  withdraw();
  const auto add = [&](const QString& text, bool exists, const Scalar& value, bool isExtreme = true) {
    const auto search = [this, subject, value] {
      searching_.start(
          [subject, value](const Work& work) { return findValue(subject.tensor(), value, work); },
          [this](const std::optional<Index>& index) {
            if (index) emit found(*index);
          });
    };
    QAction* action = menu()->addAction(text, this, search);
    action->setEnabled(exists);
    if (exists && isExtreme && !menu()->defaultAction()) menu()->setDefaultAction(action);
  };
  const Statistics::Finite finite = statistics.finite.value_or(Statistics::Finite());
  add(tr("A NaN"), statistics.nan > 0, NAN);
  add(tr("An Infinity"), statistics.inf > 0, INFINITY);
  add(tr("The Minimum"), statistics.finite.has_value(), finite.min,
      -finite.range().low > finite.range().high);
  add(tr("The Maximum"), statistics.finite.has_value(), finite.max);
  setEnabled(statistics.count > 0);
}

void FindButton::withdraw() {
  searching_.abandon();
  menu()->clear();
  setEnabled(false);
}

void FindButton::setSearchesDifference() {
  setText(tr("Largest Difference"));
  setPopupMode(MenuButtonPopup);
  connect(this, &QToolButton::clicked, this, [this] {
    if (menu()->defaultAction()) menu()->defaultAction()->trigger();
  });
}

}  // namespace loupe
