#include "app/gui/workspace.h"

#include <QPointer>
#include <QTabBar>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/explore/explore_page.h"
#include "views/pages/lineup/lineup_page.h"
#include "views/pages/mix/mix_page.h"
#include "views/pages/run/run_page.h"
#include "views/views/edit/unsaved_edits.h"
#include "views/views/tree/navigator.h"

namespace loupe {

Workspace::Workspace(Session& session) : session_(session), files_(new ExplorePage(session)) {
  setDocumentMode(true);
  setTabBarAutoHide(true);
  setTabsClosable(true);
  setElideMode(Qt::ElideMiddle);
  addTab(files_, tr("Files"));
  tabBar()->setAccessibleName(tr("Files and comparisons"));
  tabBar()->setTabButton(0, QTabBar::RightSide, nullptr);
  connect(this, &QTabWidget::tabCloseRequested, this, &Workspace::closeTab);

  connect(&session, &Session::opened, this, [this] { setTabVisible(0, true); });
  connect(&session, &Session::closed, this, [this](int id) {
    for (int tab = count() - 1; tab > 0; --tab)
      if (std::ranges::count(qobject_cast<WorkPage*>(widget(tab))->documents(), id) > 0) closeTab(tab);
    scratchFolders_.erase(id);
    if (!session_.documents().empty()) return;
    if (isEmpty()) return emit emptied();
    if (currentWidget() == files_) setCurrentWidget(findChild<RunPage*>());
    setTabVisible(0, false);
  });
}

bool Workspace::isEmpty() const {
  return session_.documents().empty() && findChild<RunPage*>() == nullptr;
}

void Workspace::showRun(const std::string& folder) {
  for (RunPage* page : findChildren<RunPage*>())
    if (page->folder() == folder) return setCurrentWidget(page);
  auto* page = new RunPage(session_.jobs(), folder);
  emit runAdded(page);
  setCurrentIndex(addTab(page, withoutMnemonic(page->title())));
  page->list().setFocus();
}

WorkPage& Workspace::page() const {
  return *qobject_cast<WorkPage*>(currentWidget());
}

const Document* Workspace::currentDocument() const {
  return currentWidget() == files_ ? session_.find(files_->navigator().location().document) : nullptr;
}

void Workspace::showDocument(int id) {
  setCurrentWidget(files_);
  files_->navigator().showDocument(id);
}

ComparePage& Workspace::compare(const LiveComparison::Sources& sources) {
  for (int tab = 1; tab < count(); ++tab) {
    if (!comparisonAt(tab) || comparisonAt(tab)->live().sources() != sources) continue;
    setCurrentIndex(tab);
    return *comparisonAt(tab);
  }
  auto* page = new ComparePage(session_, sources);
  emit comparisonAdded(page);
  setCurrentIndex(addTab(page, titleOf(page->live())));
  connect(&page->live(), &LiveComparison::paired, this,
          [this, page] { setTabText(indexOf(page), titleOf(page->live())); });
  connect(page, &ComparePage::activationsWanted, this, &Workspace::compareActivations);
  connect(page, &ComparePage::lineupWanted, this, &Workspace::lineUp);
  page->setFocus();
  return *page;
}

void Workspace::compareActivations(const LiveComparison::Runs& runs, const std::string& step) {
  LiveComparison::Sources sources;
  for (const size_t side : {kA, kB}) {
    sources[side].document = session_.open(runs.of(side).folder.string());
    scratchFolders_[sources[side].document] = runs.probe->scratch;
  }
  compare(sources).setJudgedRun(runs);
  emit locationWanted({.tensor = step, .view = View::Slice});
}

void Workspace::compareAsIn(const LiveComparison& live, const Location& location) {
  ComparePage& page = compare(live.sources());
  page.setSides({.imatrix = live.imatrix()});
  if (const auto runs = live.runs()) page.setProbe(runs->probe);
  emit locationWanted(location);
}

void Workspace::lineUp(const std::vector<int>& documents) {
  if (documents.size() < 2) return;
  for (LineupPage* page : findChildren<LineupPage*>())
    if (page->documents() == documents) return setCurrentWidget(page);
  auto* page = new LineupPage(session_, documents);
  emit lineupAdded(page);
  setCurrentIndex(addTab(page, withoutMnemonic(page->title())));
  connect(page, &LineupPage::comparisonWanted, this, &Workspace::compareAsIn);
  connect(page, &LineupPage::ran, this, [this](const std::shared_ptr<const Probe>& probe) {
    for (ComparePage* comparison : findChildren<ComparePage*>())
      if (comparison->isReady()) comparison->setProbe(probe);
  });
  // The page must not go while its own control is handling the choice.
  const auto replace = [this, page = QPointer(page)](const std::vector<int>& reordered) {
    lineUp(reordered);
    if (!page) return;
    qobject_cast<LineupPage*>(currentWidget())->takeChoicesOf(*page);
    closeTab(indexOf(page));
  };
  connect(page, &LineupPage::sourceChosen, this, replace, Qt::QueuedConnection);
  page->setFocus();
}

void Workspace::compareSelected() {
  std::vector<Location> locations = files_->navigator().selectedLocations();
  const auto& documents = session_.documents();
  if (locations.size() < 2 && documents.size() == 2) locations = {{documents[kA]->id}, {documents[kB]->id}};
  const auto isWholeFile = [](const Location& location) { return !location.tensor && !location.group; };
  if (locations.size() > 2 && std::ranges::all_of(locations, isWholeFile)) {
    std::set<int> ids;
    for (const Location& location : locations) ids.insert(location.document);
    return lineUp(withSourceFirst(session_, {ids.begin(), ids.end()}));
  }
  if (locations.size() != 2) throw Error("select two files or more, or two tensors, with Ctrl and a click");
  if (locations[kA].group || locations[kB].group)
    throw Error("to compare groups, compare their files and filter by the name");
  if (locations[kA].tensor.has_value() != locations[kB].tensor.has_value())
    throw Error("a tensor can be compared only with another tensor");
  const auto sourceOf = [&](const Location& location) {
    const bool rawCodes =
        location.tensorId && session_.find(location.document)->checkpoint->isShadowed(*location.tensorId);
    return Location{.document = location.document, .tensor = location.tensor, .rawCodes = rawCodes};
  };
  compare({sourceOf(locations[kA]), sourceOf(locations[kB])});
}

void Workspace::findMix(const std::vector<int>& documents) {
  for (MixPage* page : findChildren<MixPage*>())
    if (page->documents() == documents) return setCurrentWidget(page);
  auto* page = new MixPage(session_, documents);
  emit mixAdded(page);
  setCurrentIndex(addTab(page, withoutMnemonic(page->title())));
  connect(&page->live(), &LiveMix::changed, this,
          [this, page] { setTabText(indexOf(page), withoutMnemonic(page->title())); });
  page->setFocus();
}

void Workspace::findMixOfSelected() {
  std::vector<int> ids;
  for (const Location& location : files_->navigator().selectedLocations())
    if (std::ranges::count(ids, location.document) == 0) ids.push_back(location.document);
  if (ids.size() < 2) {
    // The one that is selected stays in front, as the target.
    for (const auto& document : session_.documents())
      if (std::ranges::count(ids, document->id) == 0) ids.push_back(document->id);
  }
  if (ids.size() < 3)
    throw Error("select a model and two or more that it may be a mix of, with Ctrl and a click");
  findMix(ids);
}

void Workspace::reloadCurrent() {
  if (auto* run = qobject_cast<RunPage*>(currentWidget())) return run->reload();
  reloadAsking(this, session_, page().documents());
}

void Workspace::closeCurrent() {
  const Document* document = currentDocument();
  if (!document) return closeTab(currentIndex());
  if (const int id = document->id; mayDropEdits(this, session_, {id})) session_.close(id);
}

ComparePage* Workspace::comparisonAt(int tab) const {
  return qobject_cast<ComparePage*>(widget(tab));
}

QString Workspace::titleOf(const LiveComparison& live) const {
  QStringList names;
  for (const size_t side : {kA, kB}) {
    const Location& source = live.sources()[side];
    const Document* document = session_.find(source.document);
    const std::string title =
        document ? session_.titleOf(*document) : Path(live.folders()[side].path).filename().string();
    names << qt(printable(source.tensor.value_or(title), 40));
  }
  return withoutMnemonic(names.join(" ↔ "));
}

void Workspace::closeTab(int tab) {
  if (tab == 0) return;
  const QWidget* closed = widget(tab);
  if (count() == 2) setTabVisible(0, true);
  removeTab(tab);
  delete closed;
  page().list().setFocus();
  if (isEmpty()) emit emptied();
}

}  // namespace loupe
