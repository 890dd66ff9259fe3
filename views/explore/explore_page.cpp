#include "views/explore/explore_page.h"

#include "model/items/qt_text.h"
#include "model/session/live_health.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "views/explore/detail_pane.h"
#include "views/export/offers.h"
#include "views/pages/tabbed_page.h"
#include "views/tree/navigator.h"
#include "views/widgets/divider.h"
#include "views/widgets/layouts.h"

namespace loupe {
namespace {

using Kind = Outline::Kind;

std::optional<Place> placeIn(const Document& document, const Location& location) {
  const Checkpoint* checkpoint = document.checkpoint.get();
  if (!checkpoint) return std::nullopt;
  if (location.group) {
    const Outline::Node* group = document.outline->findGroup(*location.group);
    return group ? std::optional(Place{document.id, Kind::Group, 0, std::string(group->name)}) : std::nullopt;
  }
  if (location.key) {
    const auto& metadata = checkpoint->metadata;
    const auto found = std::ranges::find_if(metadata, [&](const MetadataEntry& entry) {
      return entry.key == *location.key || printable(entry.key) == *location.key;
    });
    if (found == metadata.end()) return std::nullopt;
    return Place{document.id, Kind::Key, static_cast<int>(found - metadata.begin()), found->key};
  }
  const auto number = location.tensor ? checkpoint->findTensor(*location.tensor) : 0;
  if (!number || checkpoint->tensors.empty()) return std::nullopt;
  return Place{document.id, Kind::Tensor, *number, checkpoint->tensor(*number).name};
}

Place findPlace(const Session& session, int firstDocument, const Location& location) {
  for (const bool wantsFirst : {true, false}) {
    for (const auto& document : session.documents()) {
      if ((document->id == firstDocument) != wantsFirst) continue;
      if (const auto place = placeIn(*document, location)) return *place;
    }
  }
  for (const auto& [noun, name] :
       {std::pair("key", location.key), {"group", location.group}, {"tensor", location.tensor}}) {
    if (name) throw Error("there is no {} '{}' in the open files", noun, printable(*name));
  }
  throw Error("no open file has a tensor");
}

}  // namespace

ExplorePage::ExplorePage(Session& session, QWidget* parent)
    : WorkPage(parent),
      session_(session),
      navigator_(new Navigator(session)),
      detail_(new DetailPane(session)) {
  flushColumn(this)->addWidget(new Divider(navigator_, detail_, Qt::Horizontal, 0.48, "window/treeShare"));
  connect(navigator_, &Navigator::placeChanged, this, &ExplorePage::redisplay);
  connect(detail_, &DetailPane::placeWanted, navigator_, &Navigator::select);
  connect(detail_, &DetailPane::followed, this, [this] {
    if (!list().hasFocus()) focusView();
  });
}

std::vector<int> ExplorePage::documents() const {
  const int id = navigator_->place().document;
  return session_.find(id) ? std::vector{id} : std::vector<int>();
}

bool ExplorePage::isReady() const {
  return session_.isReady();
}

void ExplorePage::goTo(const Location& location) {
  if (location.base || location.merged) {
    const Document* document = session_.find(navigator_->place().document);
    LiveHealth* health = document ? document->health.get() : nullptr;
    if (!health || !health->examination() || !health->examination()->adapter)
      throw Error("--base and --merged are for a LoRA adapter");
    if (location.base) health->fitTo(*location.base);
    if (location.merged) health->updates().checkMergeIn(*location.merged);
  }
  if (location.view) detail_->showView(*location.view);
  if (location.tensor || location.key || location.group || location.needsValues())
    navigator_->select(findPlace(session_, navigator_->place().document, location));
  if (location.view > View::Shapes && !location.key && !location.group)
    navigator_->select({navigator_->place().document});
  detail_->locate(location);
}

std::optional<Location> ExplorePage::location() const {
  const Document* document = session_.find(navigator_->place().document);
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

void ExplorePage::focusFilter() {
  navigator_->focusFilter();
}

QWidget& ExplorePage::list() const {
  return navigator_->tree();
}

History& ExplorePage::history() const {
  return navigator_->history();
}

QWidget& ExplorePage::details() const {
  return *detail_;
}

void ExplorePage::redisplay() {
  const Document* document = session_.find(navigator_->place().document);
  setTopic(*this, document ? qt(session_.titleOf(*document)) : QString());
  detail_->display(navigator_->place());
}

}  // namespace loupe
