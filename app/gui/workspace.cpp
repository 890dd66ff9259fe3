#include "app/gui/workspace.h"

#include <QTabBar>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/compare/compare_page.h"

namespace loupe {

Workspace::Workspace(Session& session, QWidget* files, QWidget* parent)
    : QTabWidget(parent), session_(session) {
  setDocumentMode(true);
  setTabBarAutoHide(true);
  setTabsClosable(true);
  addTab(files, tr("Files"));
  tabBar()->setTabButton(0, QTabBar::RightSide, nullptr);
  connect(this, &QTabWidget::tabCloseRequested, this, &Workspace::closeComparison);
  connect(&session, &Session::closed, this, [this](int id) {
    for (int tab = count() - 1; tab > 0; --tab) {
      const auto& sources = qobject_cast<ComparePage*>(widget(tab))->live().sources();
      if (std::ranges::count(sources, id, &LiveComparison::Source::document) > 0) closeComparison(tab);
    }
  });
}

void Workspace::compare(const std::array<LiveComparison::Source, 2>& sources) {
  auto* page = new ComparePage(session_, sources);
  setCurrentIndex(addTab(page, titleOf(page->live())));
  connect(&page->live(), &LiveComparison::paired, this,
          [this, page] { setTabText(indexOf(page), titleOf(page->live())); });
  page->setFocus();
}

QString Workspace::titleOf(const LiveComparison& live) const {
  QStringList names;
  for (const LiveComparison::Source& source : live.sources()) {
    if (const Document* document = session_.find(source.document))
      names << qt(printable(source.tensor.value_or(session_.titleOf(*document)), 40));
  }
  // A lone ampersand would mark a shortcut.
  return names.join(" ↔ ").replace("&", "&&");
}

ComparePage* Workspace::comparison() const {
  return qobject_cast<ComparePage*>(currentWidget());
}

void Workspace::closeComparison(int tab) {
  if (tab > 0) delete widget(tab);
}

}  // namespace loupe
