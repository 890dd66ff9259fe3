#include "views/common/tabbed_page.h"

#include <QScopedValueRollback>
#include <QTabBar>
#include <algorithm>

namespace loupe {

TabbedPage::TabbedPage(std::vector<View> views, QWidget* parent)
    : QWidget(parent), views_(std::move(views)), tabs_(new QTabBar(this)) {
  tabs_->setExpanding(false);
  tabs_->setAccessibleName(tr("Views"));
  // A click on a tab leaves the keyboard with the tree, so the arrow keys go on stepping through tensors.
  tabs_->setFocusPolicy(Qt::TabFocus);
  for (const View view : views_) {
    const int tab = tabs_->addTab(titleOf(view));
    tabs_->setTabToolTip(tab, QString("%1 (Ctrl+%2)").arg(titleOf(view)).arg(tab + 1));
  }
  connect(tabs_, &QTabBar::currentChanged, this, &TabbedPage::viewChanged);
  connect(tabs_, &QTabBar::currentChanged, this, [this] {
    if (!isLed_) emit viewChosen();
  });
}

View TabbedPage::currentView() const {
  return views_[tabs_->currentIndex()];
}

void TabbedPage::showView(View view) {
  const QScopedValueRollback guard(isLed_, true);
  showTab(tabOf(view));
}

void TabbedPage::showTab(size_t position) {
  if (const auto tab = static_cast<int>(position); tabs_->isTabVisible(tab)) tabs_->setCurrentIndex(tab);
}

QStringList TabbedPage::tabTitles() const {
  QStringList titles;
  for (const View view : views_) titles << (tabs_->isTabVisible(tabOf(view)) ? titleOf(view) : QString());
  return titles;
}

int TabbedPage::tabOf(View view) const {
  return static_cast<int>(std::ranges::find(views_, view) - views_.begin());
}

void TabbedPage::offerView(View view, bool isOffered) {
  if (!isOffered && currentView() == view) tabs_->setCurrentIndex(0);
  // Qt forgets to lay the tabs out again if a later call changes nothing.
  if (tabs_->isTabVisible(tabOf(view)) != isOffered) tabs_->setTabVisible(tabOf(view), isOffered);
}

}  // namespace loupe
