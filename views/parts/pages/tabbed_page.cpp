#include "views/parts/pages/tabbed_page.h"

#include <QScopedValueRollback>
#include <algorithm>

namespace loupe {

TabbedPage::TabbedPage(std::vector<View> views) : views_(std::move(views)), tabs_(new QTabBar(this)) {
  tabs_->setExpanding(false);
  tabs_->setAccessibleName(tr("Views"));
  // A click on a tab leaves the keyboard with the tree, so the arrow keys go on stepping through tensors.
  tabs_->setFocusPolicy(Qt::TabFocus);
  for (const View view : views_) tabs_->addTab(titles_.emplace_back(titleOf(view)));
  nameKeys();
  connect(tabs_, &QTabBar::currentChanged, this, &TabbedPage::viewChanged);
  connect(tabs_, &QTabBar::currentChanged, this, [this] {
    if (!isSetByProgram_) emit viewChosen();
  });
}

View TabbedPage::currentView() const {
  return views_[tabs_->currentIndex()];
}

void TabbedPage::showView(View view) {
  const QScopedValueRollback guard(isSetByProgram_, true);
  if (tabs_->isTabVisible(tabOf(view))) tabs_->setCurrentIndex(tabOf(view));
}

void TabbedPage::showTab(size_t position) {
  if (const std::vector<View> shown = shownViews(); position < shown.size())
    tabs_->setCurrentIndex(tabOf(shown[position]));
}

QStringList TabbedPage::tabTitles() const {
  QStringList titles;
  for (const View view : shownViews()) titles << titles_[tabOf(view)];
  return titles;
}

std::vector<View> TabbedPage::shownViews() const {
  std::vector<View> shown = views_;
  std::erase_if(shown, [&](View view) { return !tabs_->isTabVisible(tabOf(view)); });
  return shown;
}

void TabbedPage::nameKeys() {
  constexpr int kLastKey = 9;
  for (int key = 1; const View view : shownViews()) {
    const int last = key == 1 ? keysOfFirstTab_ : key;
    QString keys = QString("Ctrl+%1").arg(key);
    if (last > key) keys = tr("%1 to Ctrl+%2").arg(keys).arg(last);
    const QString& title = titles_[tabOf(view)];
    tabs_->setTabToolTip(tabOf(view), key > kLastKey ? title : QString("%1 (%2)").arg(title, keys));
    key = last + 1;
  }
}

void TabbedPage::setKeysOfFirstTab(int count) {
  keysOfFirstTab_ = count;
  nameKeys();
}

void TabbedPage::renameView(View view, const QString& title) {
  tabs_->setTabText(tabOf(view), titles_[tabOf(view)] = title);
  nameKeys();
}

int TabbedPage::tabOf(View view) const {
  return static_cast<int>(std::ranges::find(views_, view) - views_.begin());
}

void TabbedPage::offerView(View view, bool isOffered) {
  if (!isOffered && currentView() == view) tabs_->setCurrentIndex(0);
  // Qt forgets to lay the tabs out again if a later call changes nothing.
  if (tabs_->isTabVisible(tabOf(view)) == isOffered) return;
  tabs_->setTabVisible(tabOf(view), isOffered);
  nameKeys();
}

}  // namespace loupe
