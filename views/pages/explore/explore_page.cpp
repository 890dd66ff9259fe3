#include "views/pages/explore/explore_page.h"

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "views/pages/explore/detail_pane.h"
#include "views/parts/export/offers.h"
#include "views/parts/pages/tabbed_page.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/tree/checkpoint_tree.h"
#include "views/views/tree/navigator.h"

namespace loupe {
namespace {

Location findRow(const Session& session, int firstDocument, Location location) {
  if (!location.tensor && !location.key && !location.group) location.tensorId = TensorId();
  for (const bool wantsFirst : {true, false}) {
    for (const auto& document : session.documents()) {
      if ((document->id == firstDocument) != wantsFirst) continue;
      if (const Outline::Node* node = document->outline->find(location))
        return Outline::locationOf(*node, document->id);
    }
  }
  for (const auto& [noun, name] :
       {std::pair("key", location.key), {"group", location.group}, {"tensor", location.tensor}}) {
    if (name) throw Error("there is no {} '{}' in the open files", noun, printable(*name));
  }
  throw Error("no open file has a tensor");
}

}  // namespace

ExplorePage::ExplorePage(Session& session)
    : session_(session), navigator_(new Navigator(session)), detail_(new DetailPane(session)) {
  // Left to its contents, it would push the tree and its columns about as the selection changes.
  detail_->setMinimumWidth(37 * fontMetrics().height());
  auto* divider = new Divider(navigator_, detail_, Qt::Horizontal, 0.4, "window/treeShare");
  flushColumn(this)->addWidget(divider);
  connect(&navigator_->tree(), &CheckpointTree::widthWanted, divider, &Divider::suggestFirstWidth);
  setParts(navigator_->tree(), *detail_);
  connect(navigator_, &Navigator::locationChanged, this, &ExplorePage::redisplay);
  connect(detail_, &DetailPane::locationWanted, navigator_, &Navigator::select);
  connect(detail_, &DetailPane::editWanted, this, &WorkPage::editWanted);
  connect(detail_, &DetailPane::fixWanted, this, &WorkPage::fixWanted);
  connect(detail_, &DetailPane::openingWanted, this, [this](const std::string& address) {
    navigator_->showDocument(session_.open(address));
    list().setFocus();
  });
  connect(detail_, &DetailPane::followed, this, [this] {
    if (!list().hasFocus()) focusView();
  });
}

std::vector<int> ExplorePage::documents() const {
  const int id = navigator_->location().document;
  return session_.find(id) ? std::vector{id} : std::vector<int>();
}

bool ExplorePage::isReady() const {
  return session_.isReady();
}

void ExplorePage::goTo(const Location& location) {
  if (location.base || location.merged) {
    const Document* document = session_.find(navigator_->location().document);
    LiveHealth* health = document ? document->health.get() : nullptr;
    if (!health || !health->examination() ||
        (!health->examination()->adapter && (location.merged || !isProjector(*health->checkpoint()))))
      throw Error("--base and --merged are for a LoRA adapter, and --base also for a projector");
    if (location.base) health->fitTo(*location.base);
    if (location.merged) health->updates().checkMergeIn(*location.merged);
  }
  if (location.view) detail_->showView(*location.view);
  if (location.base && location.view == View::Adapter &&
      isProjector(*session_.find(navigator_->location().document)->checkpoint))
    detail_->showView(View::Findings);
  if (location.tensor || location.key || location.group || location.needsValues())
    navigator_->select(findRow(session_, navigator_->location().document, location));
  if (location.view > View::Shapes && !location.key && !location.group)
    navigator_->select({navigator_->location().document});
  detail_->locate(location);
}

std::optional<Location> ExplorePage::location() const {
  const Document* document = session_.find(navigator_->location().document);
  if (!document) return std::nullopt;
  Location location = detail_->location();
  if (LiveHealth* health = document->health.get()) {
    if (!health->basePath().empty()) location.base = health->basePath();
    if (!health->updates().mergedPath().empty()) location.merged = health->updates().mergedPath();
  }
  return location;
}

void ExplorePage::showTab(size_t position) {
  if (TabbedPage* page = detail_->tabbedPage()) page->showTab(position);
  list().setFocus();
}

QStringList ExplorePage::tabTitles() const {
  const TabbedPage* page = detail_->tabbedPage();
  return page ? page->tabTitles() : QStringList();
}

void ExplorePage::redisplay() {
  const Document* document = session_.find(navigator_->location().document);
  setTopic(*this, document ? qt(session_.titleOf(*document)) : QString());
  detail_->display(navigator_->location());
}

}  // namespace loupe
