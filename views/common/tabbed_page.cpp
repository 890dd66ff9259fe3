#include "views/common/tabbed_page.h"

#include <QTabBar>
#include <algorithm>

namespace loupe {

TabbedPage::TabbedPage(std::vector<View> views, QWidget* parent)
    : QWidget(parent), views_(std::move(views)), tabs_(new QTabBar(this)) {
  tabs_->setExpanding(false);
  // A click on a tab leaves the keyboard with the tree, so the arrow keys go on stepping through tensors.
  tabs_->setFocusPolicy(Qt::TabFocus);
  for (const View view : views_) tabs_->addTab(titleOf(view));
  connect(tabs_, &QTabBar::currentChanged, this, &TabbedPage::viewChanged);
}

View TabbedPage::currentView() const {
  return views_[tabs_->currentIndex()];
}

void TabbedPage::showView(View view) {
  tabs_->setCurrentIndex(static_cast<int>(std::ranges::find(views_, view) - views_.begin()));
}

}  // namespace loupe
