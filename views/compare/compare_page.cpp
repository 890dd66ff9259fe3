#include "views/compare/compare_page.h"

#include <QAction>
#include <QCheckBox>
#include <QFileDialog>
#include <QTabWidget>

#include "model/compare/report.h"
#include "model/export/output_file.h"
#include "model/families/rules.h"
#include "model/items/qt_text.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/text_line.h"
#include "views/common/theme.h"
#include "views/compare/layer_map.h"
#include "views/compare/metadata_diff.h"
#include "views/compare/pair_page.h"
#include "views/compare/pair_table.h"
#include "views/compare/rules_editor.h"

namespace loupe {
namespace {

enum DetailTab : uint8_t { kMap, kPair, kMetadata, kRules };

}  // namespace

ComparePage::ComparePage(Session& session, std::array<LiveComparison::Source, 2> sources, QWidget* parent)
    : QWidget(parent),
      session_(session),
      live_(session, std::move(sources)),
      headline_(new TextLine),
      names_(new TextLine),
      resume_(buttonFor(addAction(tr("Resume"), &live_, &LiveComparison::resume))),
      table_(new PairTable(live_)),
      details_(new QTabWidget),
      pair_(new PairPage(session)) {
  headline_->setObjectName("headline");
  auto* legend = new Legend;
  auto* map = new LayerMap(live_, *legend);
  auto* mapPage = new QWidget;
  QVBoxLayout* mapColumn = flushColumn(mapPage);
  mapColumn->addWidget(scrolled(map), 1);
  addControlRow(mapColumn)->addWidget(legend);
  auto* rules = new RulesEditor(live_);
  details_->setDocumentMode(true);
  details_->addTab(mapPage, tr("Layer Map"));
  details_->addTab(pair_, tr("Pair"));
  details_->addTab(new MetadataDiff(live_, session.jobs()), tr("Metadata"));
  details_->addTab(rules, tr("Rules"));
  if (live_.sources()[kA].tensor) details_->setCurrentIndex(kPair);

  QAction* swap = addAction(tr("Swap Sides"), Qt::CTRL | Qt::Key_E, &live_, &LiveComparison::swapSides);
  QAction* save = addAction(tr("Export…"), this, [this] {
    exportTable(QFileDialog::getSaveFileName(this, tr("Export the Table"), "comparison.csv",
                                             tr("CSV or JSON (*.csv *.json)")));
  });
  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(0, 0, theme::kMargin, 0);
  heading->setSpacing(6);
  heading->addLayout(headingColumn({headline_, names_}), 1);
  auto* rawCodes = new QCheckBox(tr("Raw codes"));
  rawCodes->setToolTip(tr("Compare the stored codes and scales of packed weights, in place of the weights"));
  heading->addWidget(rawCodes);
  rawCodes->hide();
  connect(rawCodes, &QCheckBox::toggled, &live_, &LiveComparison::setRawCodes);
  connect(&live_, &LiveComparison::paired, this,
          [this, rawCodes] { rawCodes->setHidden(!live_.hasPackedWeights() && !rawCodes->isChecked()); });
  for (QToolButton* button : {resume_, buttonFor(swap), buttonFor(save)}) heading->addWidget(button);
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->addWidget(table_);
  splitter->addWidget(details_);
  splitter->setSizes({3500, 6500});
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(heading);
  column->addWidget(splitter, 1);
  setFocusProxy(table_);

  const auto showPair = [this] {
    pair_->display(live_, details_->currentIndex() == kPair ? table_->currentPair() : std::nullopt);
  };
  connect(table_, &PairTable::currentPairChanged, this, showPair);
  connect(details_, &QTabWidget::currentChanged, this, showPair);
  connect(table_, &PairTable::pairingWanted, rules,
          [rules](const std::string& a, const std::string& b) { rules->addRule(ruleForNames(a, b)); });
  connect(map, &LayerMap::itemClicked, this, [this](int pair) {
    table_->select(pair);
    details_->setCurrentIndex(kPair);
  });
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::measured})
    connect(&live_, signal, this, &ComparePage::refreshHeading);
  connect(&session, &Session::becameStale, this, &ComparePage::refreshHeading);
  refreshHeading();
}

ComparePage::~ComparePage() {
  // They use the comparison, which as a member would otherwise go first.
  details_->disconnect(this);
  delete details_;
  delete table_;
}

void ComparePage::refreshHeading() {
  const Comparison& comparison = live_.comparison();
  const auto& failure = live_.failure();
  if (failure && !failure->cancelled) {
    headline_->setFacts({{{}, asSentence(failure->message), true}});
  } else {
    headline_->setText(comparison.checkpoints[kA] ? qt(comparison.headline()) : tr("Not paired yet"));
  }
  resume_->setVisible(failure && failure->cancelled);
  details_->setTabText(kMetadata,
                       tr("Metadata (%1)").arg(comparison.metadata.size() + comparison.sideFiles.size()));
  if (const auto pair = table_->currentPair()) pair_->describe(comparison.pairs[*pair]);

  QList<TextLine::Fact> facts;
  for (const size_t side : {kA, kB}) {
    const Document* document = session_.find(live_.sources()[side].document);
    if (!document) continue;
    facts.append({side == kA ? "A" : "B", qt(session_.titleOf(*document))});
    if (!document->staleness.isEmpty()) facts.append({{}, tr("has changed on disk; F5 reloads it"), true});
    if (document->checkpoint && countOf(document->checkpoint->findings, Severity::Error) > 0)
      facts.append({{}, tr("is damaged"), true});
  }
  names_->setFacts(facts);
}

void ComparePage::exportTable(const QString& path) {
  if (path.isEmpty()) return;
  const auto write = path.endsWith(".json", Qt::CaseInsensitive) ? writeComparisonJson : writeComparisonCsv;
  try {
    if (std::ranges::any_of(live_.comparison().pairs, &Pair::pending))
      throw Error("the table can be exported once every pair is measured");
    writeOutputFile(path.toStdString(), [&](std::ostream& out) { write(live_.comparison(), out); });
    refreshHeading();
  } catch (const Error& error) {
    names_->setFacts({{{}, asSentence(qt(error.what())), true}});
  }
}

void ComparePage::goTo(const std::optional<std::string>& tensor, std::optional<View> view) {
  if (tensor) {
    const std::vector<Pair>& pairs = live_.comparison().pairs;
    const auto isNamed = [&](const PairSide& side) {
      return side.tensor != nullptr && side.tensor->name == *tensor;
    };
    const auto found = std::ranges::find_if(
        pairs, [&](const Pair& pair) { return std::ranges::any_of(pair.sides, isNamed); });
    if (found == pairs.end())
      throw Error(concat("there is no tensor '", printable(*tensor), "' on either side"));
    table_->select(static_cast<int>(found - pairs.begin()));
  }
  if (view) pair_->showView(*view);
  if (view ? *view < View::Timing : tensor.has_value()) details_->setCurrentIndex(kPair);
  if (view == View::Metadata) details_->setCurrentIndex(kMetadata);
}

void ComparePage::showTab(size_t position) {
  details_->setCurrentIndex(position < pair_->views().size() ? kPair : kMap);
  if (position < pair_->views().size()) pair_->showView(pair_->views()[position]);
  table_->setFocus();
}

void ComparePage::focusFilter() {
  table_->focusFilter();
}

}  // namespace loupe
