#include "views/pages/compare/comparison_tabs.h"

#include <QPainter>
#include <algorithm>
#include <utility>

#include "views/pages/compare/pair_page.h"
#include "views/pages/compare/pair_table.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// Its first view stands for the pair's tab.
constexpr View kPairTab = View::Slice;

std::vector<View> pairTabAnd(const std::vector<ComparisonTabs::WholeModelTab>& others) {
  std::vector<View> views(others.size() + 1, kPairTab);
  std::ranges::transform(others, views.begin() + 1, &ComparisonTabs::WholeModelTab::view);
  return views;
}

}  // namespace

ComparisonTabs::ComparisonTabs(QWidget* controls, PairTable* table, PairPage* pair,
                               const std::vector<WholeModelTab>& others)
    : TabbedPage(pairTabAnd(others)), controls_(controls), table_(table), pair_(pair) {
  tabs()->setAccessibleName(tr("Parts of the comparison"));
  setKeysOfFirstTab(static_cast<int>(pair->views().size()));
  renameView(kPairTab, tr("Tensor"));
  renameView(View::Overview, tr("Layer Map"));
  stack_->addWidget(pair);
  for (const WholeModelTab& tab : others) {
    stack_->addWidget(tab.content);
    rooms_.push_back(tab.room);
  }
  QVBoxLayout* column = flushColumn(this);
  heading_->addWidget(controls);
  heading_->addWidget(tabs());
  column->addLayout(heading_);
  column->addWidget(new Divider(table, stack_, Qt::Horizontal, 0.34, "compare/tableShare"), 1);
  connect(this, &TabbedPage::viewChanged, this, &ComparisonTabs::showContent);
  connect(pair, &TabbedPage::viewChosen, this, &TabbedPage::viewChosen);
  offerPrompts(false);
}

void ComparisonTabs::resizeEvent(QResizeEvent* /*event*/) {
  // It does not go by what the row holds, or the page would jump as tabs and buttons come and go.
  constexpr int kLettersOfOneRow = 175;
  const bool isOneRow = width() >= kLettersOfOneRow * fontMetrics().averageCharWidth();
  const auto direction = isOneRow ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom;
  if (direction == heading_->direction()) return;
  heading_->setDirection(direction);
  heading_->removeWidget(controls_);
  heading_->insertWidget(isOneRow ? 1 : 0, controls_, isOneRow ? 1 : 0);
  heading_->setAlignment(tabs(), isOneRow ? Qt::AlignBottom : Qt::Alignment());
}

void ComparisonTabs::paintEvent(QPaintEvent* /*event*/) {
  // The line under the tabs goes on under the controls beside them.
  QPainter(this).fillRect(0, tabs()->geometry().bottom(), width(), 1, theme::rule(palette()));
}

void ComparisonTabs::showContent() {
  stack_->setCurrentIndex(tabs()->currentIndex());
  // Qt would pass the keyboard of a hidden list on to whatever comes next in the window.
  if (!showsTable() && table_->isAncestorOf(window()->focusWidget())) {
    tabs()->setFocus();
    holdsKeyboardForTable_ = true;
  }
  table_->setVisible(showsTable());
  if (showsTable() && std::exchange(holdsKeyboardForTable_, false)) table_->setFocus();
}

bool ComparisonTabs::showsPair() const {
  return currentView() == kPairTab;
}

bool ComparisonTabs::showsTable() const {
  return rooms_[tabs()->currentIndex()] == Room::BesidePairs;
}

void ComparisonTabs::open(View view) {
  if (std::ranges::count(pair_->views(), view) == 0) return showView(view);
  pair_->showView(view);
  openPair();
}

void ComparisonTabs::openPair() {
  showView(kPairTab);
}

void ComparisonTabs::openAt(size_t position) {
  const size_t viewsOfPair = pair_->views().size();
  if (position >= viewsOfPair) return showTab(position - viewsOfPair + 1);
  pair_->showTab(position);
  showTab(0);
}

QStringList ComparisonTabs::titlesOfAllViews() const {
  return pair_->tabTitles() + tabTitles().mid(1);
}

void ComparisonTabs::setDifferingKeys(size_t count) {
  tabs()->setTabText(tabOf(View::Metadata), count == 0 ? tr("Metadata") : tr("Metadata (%1)").arg(count));
}

void ComparisonTabs::offerPrompts(bool areOffered) {
  offerView(View::Prompt, areOffered);
  offerView(View::Outputs, areOffered);
}

}  // namespace loupe
