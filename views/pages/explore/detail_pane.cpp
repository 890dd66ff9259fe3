#include "views/pages/explore/detail_pane.h"

#include <QPushButton>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/pages/explore/choice_page.h"
#include "views/pages/file/file_page.h"
#include "views/pages/tensor/tensor_page.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/edit/unsaved_edits.h"
#include "views/views/metadata/key_page.h"

namespace loupe {

DetailPane::DetailPane(Session& session)
    : session_(session),
      filePage_(new FilePage(session)),
      tensorPage_(new TensorPage(session)),
      keyPage_(new KeyPage(session.jobs())),
      choicePage_(new ChoicePage) {
  auto* reload = new QPushButton(tr("Reload"));
  reload->setObjectName("reload");
  QHBoxLayout* bannerRow = addControlRow(flushColumn(banner_));
  bannerRow->addWidget(bannerText_, 1);
  bannerRow->addWidget(reload);
  reload->setToolTip(tr("Read the file again (F5)"));
  banner_->setAutoFillBackground(true);
  pane_->setObjectName("documentPane");

  for (QWidget* page : std::initializer_list<QWidget*>{filePage_, tensorPage_, keyPage_, choicePage_})
    pages_->addWidget(page);
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(banner_);
  column->addWidget(pane_, 1);

  connect(reload, &QPushButton::clicked, this,
          [this] { reloadAsking(this, session_, {location_.document}); });
  connect(filePage_, &FilePage::editWanted, this, &DetailPane::editWanted);
  connect(filePage_, &FilePage::fixWanted, this,
          [this](const Edits& fix) { emit fixWanted(location_.document, fix); });
  connect(keyPage_, &KeyPage::editWanted, this, [this](std::optional<int> item) {
    emit editWanted({.key = location_.key, .index = std::to_string(item.value_or(0))});
  });
  connect(choicePage_, &ChoicePage::chosen, this, &DetailPane::openingWanted);
  connect(&session, &Session::becameStale, this, &DetailPane::showStaleness);
  connect(filePage_, &FilePage::locationWanted, this, &DetailPane::follow);
  connect(tensorPage_, &TensorPage::tokenWanted, this, [this](int64_t token) {
    emit locationWanted({location_.document});
    filePage_->showToken(token);
  });

  display({});
}

void DetailPane::display(const Location& location) {
  const bool leavesMetadata =
      location_.section == Location::Section::Metadata && filePage_->currentView() == View::Metadata;
  location_ = location;
  filePage_->suspend();
  tensorPage_->suspend();
  keyPage_->suspend();
  if (leavesMetadata) filePage_->showView(View::Overview);
  showStaleness();

  const Document* document = session_.find(location.document);
  if (!document) return pane_->showMessage({tr("Nothing is selected")});
  const QString title = qt(session_.titleOf(*document));
  if (document->checkpoint) {
    pages_->setCurrentWidget(pageFor(*document));
    pane_->showContent();
  } else if (!document->modelsOnOffer.empty()) {
    choicePage_->display(*document);
    pages_->setCurrentWidget(choicePage_);
    pane_->showContent();
  } else if (document->error.isEmpty()) {
    pane_->showWaiting(tr("Opening %1…").arg(title));
  } else {
    pane_->showMessage({tr("%1 cannot be opened").arg(title), document->error, tr("Try Again"),
                        [this] { session_.reload(location_.document); }});
  }
}

QWidget* DetailPane::pageFor(const Document& document) {
  if (location_.tensorId) {
    tensorPage_->display(document, *location_.tensorId);
    return tensorPage_;
  }
  if (location_.keyNumber) {
    keyPage_->display(document.checkpoint, document.outline->key(*location_.keyNumber));
    return keyPage_;
  }
  if (location_.section == Location::Section::Metadata) {
    filePage_->showView(View::Metadata);
    location_.group.reset();
  }
  const bool isFiltered = location_.group || location_.section == Location::Section::Tensors;
  filePage_->display(qt(location_.group ? printable(*location_.group, 2000) : session_.titleOf(document)),
                     document.health,
                     isFiltered ? Outline::tensorsShownBelow(*document.outline->find(location_))
                                : document.checkpoint->allTensors());
  return filePage_;
}

void DetailPane::follow(Location wanted) {
  if (wanted.document == Location().document) wanted.document = location_.document;
  if (wanted.view) tensorPage_->showView(*wanted.view);
  emit locationWanted(wanted);
  if (wanted.index && location_.tensorId == wanted.tensorId) locate({.index = wanted.index});
  if (wanted.tensorId) emit followed();
}

void DetailPane::showView(View view) {
  filePage_->showView(view);
  tensorPage_->showView(view);
}

TabbedPage* DetailPane::tabbedPage() const {
  return pane_->currentWidget() == pages_ ? qobject_cast<TabbedPage*>(pages_->currentWidget()) : nullptr;
}

void DetailPane::locate(const Location& location) {
  if (location_.tensor) tensorPage_->locate(location);
}

Location DetailPane::location() const {
  if (location_.key) return {.key = location_.key};
  if (!location_.tensor) return {.view = filePage_->currentView(), .group = location_.group};
  Location location = tensorPage_->location();
  location.tensor = location_.tensor;
  return location;
}

void DetailPane::showStaleness() {
  const Document* document = session_.find(location_.document);
  QPalette tinted;
  tinted.setColor(QPalette::Window, theme::blend(palette().color(QPalette::Base),
                                                 theme::severityColour(Severity::Warning, palette()), 0.25));
  banner_->setPalette(tinted);
  banner_->setVisible(document != nullptr && !document->staleness.isEmpty());
  if (document)
    bannerText_->setText(tr("%1 What is shown is from before.").arg(asSentence(document->staleness)));
}

}  // namespace loupe
