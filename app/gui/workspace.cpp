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
  QStringList names;
  for (const LiveComparison::Source& source : sources) {
    names << qt(printable(source.tensor.value_or(session_.titleOf(*session_.find(source.document))), 40));
  }
  // A lone ampersand would mark a shortcut.
  setCurrentIndex(addTab(new ComparePage(session_, sources), names.join(" ↔ ").replace("&", "&&")));
  currentWidget()->setFocus();
}

ComparePage* Workspace::comparison() const {
  return qobject_cast<ComparePage*>(currentWidget());
}

void Workspace::closeComparison(int tab) {
  if (tab > 0) delete widget(tab);
}

}  // namespace loupe
