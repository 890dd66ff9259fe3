#include "views/explore/detail_pane.h"

#include <QPushButton>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/file/file_page.h"
#include "views/metadata/key_page.h"
#include "views/tensor/tensor_page.h"
#include "views/theme/theme.h"
#include "views/widgets/layouts.h"
#include "views/widgets/state_pane.h"
#include "views/widgets/text_line.h"

namespace loupe {

using Kind = Outline::Kind;

DetailPane::DetailPane(Session& session, QWidget* parent)
    : QWidget(parent),
      session_(session),
      banner_(new QWidget),
      bannerText_(new TextLine),
      filePage_(new FilePage(session)),
      tensorPage_(new TensorPage(session)),
      keyPage_(new KeyPage(session.jobs())),
      pages_(new QStackedWidget),
      pane_(new StatePane(pages_)) {
  auto* reload = new QPushButton(tr("Reload"));
  reload->setObjectName("reload");
  QHBoxLayout* bannerRow = addControlRow(flushColumn(banner_));
  bannerRow->addWidget(bannerText_, 1);
  bannerRow->addWidget(reload);
  reload->setToolTip(tr("Read the file again (F5)"));
  banner_->setAutoFillBackground(true);
  pane_->setObjectName("documentPane");

  for (QWidget* page : std::initializer_list<QWidget*>{filePage_, tensorPage_, keyPage_})
    pages_->addWidget(page);
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(banner_);
  column->addWidget(pane_, 1);

  connect(reload, &QPushButton::clicked, this, [this] { session_.reload(place_.document); });
  connect(&session, &Session::becameStale, this, &DetailPane::showStaleness);
  connect(filePage_, &FilePage::tensorWanted, this, &DetailPane::follow);
  connect(filePage_, &FilePage::keyWanted, this, [this](int key) {
    emit placeWanted(
        {place_.document, Kind::Key, key, session_.find(place_.document)->checkpoint->metadata[key].key});
  });
  display({});
}

void DetailPane::display(const Place& place) {
  const bool leavesMetadata =
      place_.kind == Kind::MetadataSection && filePage_->currentView() == View::Metadata;
  place_ = place;
  filePage_->suspend();
  tensorPage_->suspend();
  keyPage_->suspend();
  if (leavesMetadata) filePage_->showView(View::Overview);
  showStaleness();

  const Document* document = session_.find(place.document);
  if (!document) return pane_->showMessage({tr("Nothing is selected")});
  const QString title = qt(session_.titleOf(*document));
  if (document->checkpoint) {
    pages_->setCurrentWidget(pageFor(*document));
    pane_->showContent();
  } else if (document->error.isEmpty()) {
    pane_->showWaiting(tr("Opening %1…").arg(title));
  } else {
    pane_->showMessage({tr("%1 cannot be opened").arg(title), document->error, tr("Try Again"),
                        [this] { session_.reload(place_.document); }});
  }
}

QWidget* DetailPane::pageFor(const Document& document) {
  const QString title = qt(session_.titleOf(document));
  switch (place_.kind) {
    case Kind::Tensor: tensorPage_->display(document, place_.item); return tensorPage_;
    case Kind::Key: keyPage_->display(document.checkpoint, place_.item); return keyPage_;
    case Kind::MetadataSection: filePage_->showView(View::Metadata); [[fallthrough]];
    case Kind::File:
      filePage_->display(title, document.health, document.checkpoint->allTensors());
      return filePage_;
    default:
      filePage_->display(place_.name.empty() ? title : qt(printable(place_.name, 2000)), document.health,
                         Outline::tensorsShownBelow(*document.outline->find(place_.kind, 0, place_.name)));
      return filePage_;
  }
}

void DetailPane::follow(const Destination& destination) {
  const Checkpoint& checkpoint = *session_.find(place_.document)->checkpoint;
  if (destination.view) tensorPage_->showView(*destination.view);
  emit placeWanted(
      {place_.document, Kind::Tensor, destination.tensor, checkpoint.tensor(destination.tensor).name});
  if (destination.index) tensorPage_->goTo(*destination.index);
  emit followed();
}

void DetailPane::showView(View view) {
  filePage_->showView(view);
  tensorPage_->showView(view);
}

TabbedPage* DetailPane::tabbedPage() const {
  return pane_->currentWidget() == pages_ ? qobject_cast<TabbedPage*>(pages_->currentWidget()) : nullptr;
}

void DetailPane::locate(const Location& location) {
  if (place_.kind == Kind::Tensor) tensorPage_->locate(location);
}

Location DetailPane::location() const {
  if (place_.kind == Kind::Key) return {.key = printable(place_.name)};
  if (place_.kind == Kind::Group) return {.view = filePage_->currentView(), .group = printable(place_.name)};
  if (place_.kind != Kind::Tensor) return {.view = filePage_->currentView()};
  Location location = tensorPage_->location();
  location.tensor = printable(place_.name);
  return location;
}

void DetailPane::showStaleness() {
  const Document* document = session_.find(place_.document);
  QPalette tinted;
  tinted.setColor(QPalette::Window, theme::blend(palette().color(QPalette::Base),
                                                 theme::severityColour(Severity::Warning, palette()), 0.25));
  banner_->setPalette(tinted);
  banner_->setVisible(document != nullptr && !document->staleness.isEmpty());
  if (document)
    bannerText_->setText(
        tr("%1 What is shown is from before.").arg(asSentence(document->staleness.section(';', 0, 0))));
}

}  // namespace loupe
