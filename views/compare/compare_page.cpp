#include "views/compare/compare_page.h"

#include <QAction>
#include <QFileDialog>
#include <QTabBar>

#include "model/compare/report.h"
#include "model/families/map_file.h"
#include "model/items/qt_text.h"
#include "model/session/live_health.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "views/compare/layer_map.h"
#include "views/compare/metadata_diff.h"
#include "views/compare/pair_page.h"
#include "views/compare/rules_editor.h"
#include "views/theme/theme.h"
#include "views/widgets/layouts.h"

namespace loupe {
namespace {

enum DetailTab : uint8_t { kMap, kPair, kMetadata, kRules };

/// Room for the controls, the headings and one pair under its layer.
constexpr int kSinglePairLines = 8;

}  // namespace

ComparePage::ComparePage(Session& session, LiveComparison::Sources sources)
    : session_(session),
      live_(session, std::move(sources)),
      resume_(buttonFor(addAction(tr("Resume"), &live_, &LiveComparison::resume))),
      projector_(buttonFor(addAction({}, this, &ComparePage::chooseProjector))),
      pair_(new PairPage(session)) {
  headline_->setObjectName("headline");
  reasons_->setObjectName("reasons");
  names_->setObjectName("names");
  auto* legend = new Legend;
  map_ = new LayerMap(live_, *legend);
  auto* rules = new RulesEditor(live_, session.jobs());
  details_->setDocumentMode(true);
  details_->tabBar()->setAccessibleName(tr("Details"));
  details_->addTab(mapOverLegend(map_, legend), tr("Layer Map"));
  details_->addTab(pair_, tr("Pair"));
  details_->addTab(new MetadataDiff(live_, session.jobs()), tr("Metadata"));
  details_->addTab(rules, tr("Rules"));
  if (live_.sources()[kA].tensor) {
    details_->setCurrentIndex(kPair);
    table_->setMaximumHeight(kSinglePairLines * fontMetrics().height());
  }

  QVBoxLayout* column = flushColumn(this);
  column->addLayout(makeHeading());
  column->addWidget(new Divider(table_, details_, Qt::Vertical, 0.35, "compare/tableShare"), 1);
  setFocusProxy(table_);
  setParts(table_->tree(), *details_);

  connect(table_, &PairTable::currentPairChanged, this, &ComparePage::showPair);
  connect(details_, &QTabWidget::currentChanged, this, &ComparePage::showPair);
  connect(table_, &PairTable::pairingWanted, rules,
          [rules](const std::string& a, const std::string& b) { rules->addRule(ruleForNames(a, b)); });
  connect(map_, &LayerMap::itemClicked, this, [this](int pair) {
    table_->select(pair);
    details_->setCurrentIndex(kPair);
  });
  connect(&live_, &LiveComparison::paired, this, &ComparePage::noteSettings);
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::measured})
    connect(&live_, signal, this, &ComparePage::refreshHeading);
  for (const auto signal : {&Session::becameStale, &Session::healthChanged})
    connect(&session, signal, this, &ComparePage::refreshHeading);
  noteSettings();
  refreshHeading();
}

ComparePage::~ComparePage() {
  // They use the comparison, which as a member would otherwise go first.
  details_->disconnect(this);
  delete details_;
  delete table_;
}

QHBoxLayout* ComparePage::makeHeading() {
  QAction* swap = addAction(tr("Swap Sides"), Qt::CTRL | Qt::Key_E, &live_, &LiveComparison::swapSides);
  auto* offer = new ExportOffer(table_, {tr("Table of Pairs"), "pairs"}, [this] { return exportedTable(); });
  QAction* save = addAction(tr("Export…"), this, [this, offer] { emit exportWanted(*offer); });
  save->setToolTip(tr("Save the table as CSV or JSON"));
  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(0, 0, theme::kMargin, 0);
  heading->setSpacing(6);
  heading->addLayout(headingColumn({headline_, reasons_, names_}), 1);

  rawCodes_->setToolTip(tr("Compare the stored codes and scales of packed weights, in place of the weights"));
  heading->addWidget(rawCodes_);
  rawCodes_->hide();
  connect(rawCodes_, &QCheckBox::toggled, &live_, &LiveComparison::setRawCodes);
  connect(&live_, &LiveComparison::paired, this,
          [this] { rawCodes_->setHidden(!live_.hasPackedWeights() && !rawCodes_->isChecked()); });
  for (QToolButton* button : {resume_, projector_, buttonFor(swap), buttonFor(save)})
    heading->addWidget(button);
  return heading;
}

void ComparePage::setSides(const Location& location) {
  rawCodes_->setChecked(location.rawCodes);
  live_.setProjector(location.projector);
}

void ComparePage::showPair() {
  map_->setCurrentPair(table_->currentPair());
  pair_->display(live_, details_->currentIndex() == kPair ? table_->currentPair() : std::nullopt);
}

void ComparePage::noteSettings() {
  const Comparison& comparison = live_.comparison();
  const size_t count = comparison.checkpoints[kA] ? comparison.differingKeys().size() : 0;
  details_->setTabText(kMetadata, count == 0 ? tr("Metadata") : tr("Metadata (%1)").arg(count));
  settingsFacts_.clear();
  for (const Finding& finding : comparison.sideFiles.findings())
    if (finding.code == codes::kBadSideFile)
      settingsFacts_.append({{}, asSentence(qt(finding.message)), true});

  const bool mayHaveOne =
      comparison.lacksAPart && !isProjector(*comparison.checkpoints[comparison.converted()]);
  projector_->defaultAction()->setText(live_.projector() ? tr("Remove Projector") : tr("Add Projector…"));
  projector_->defaultAction()->setToolTip(
      tr("The vision or audio part is converted to a file of its own, often named mmproj"));
  projector_->setVisible(mayHaveOne || live_.projector());
}

void ComparePage::chooseProjector() {
  if (live_.projector()) return live_.setProjector(std::nullopt);
  const Comparison& comparison = live_.comparison();
  if (!comparison.checkpoints[kA]) return;
  const QString folder = QFileInfo(qt(comparison.checkpoints[comparison.converted()]->path)).path();
  const QString path = QFileDialog::getOpenFileName(this, tr("Add a Projector"), folder,
                                                    tr("GGUF files (*.gguf);;All files (*)"));
  if (!path.isEmpty()) live_.setProjector(QFile::encodeName(path).toStdString());
}

void ComparePage::refreshHeading() {
  const Comparison& comparison = live_.comparison();
  const auto& failure = live_.failure();
  if (failure && !failure->cancelled)
    headline_->setFacts({{{}, asSentence(failure->message), true}});
  else if (const auto& verdict = live_.verdict(); verdict && !live_.sources()[kA].tensor)
    headline_->setFacts({{{}, qt(verdict->title()), verdict->kind == Verdict::Kind::Faulty}});
  else
    headline_->setText(comparison.checkpoints[kA] ? qt(comparison.counts()) : tr("Not paired yet"));
  // The line stays, so that the page does not jump when the verdict comes.
  const QString counts = live_.verdict() ? qt(comparison.counts()) : QString();
  const QString details =
      live_.verdict() && !live_.sources()[kA].tensor ? qt(live_.verdict()->details()) : QString();
  reasons_->setText(details);
  reasons_->setVisible(!live_.sources()[kA].tensor);
  resume_->setVisible(failure && failure->cancelled);

  if (const auto pair = table_->currentPair()) pair_->describe(comparison.pairs[*pair]);

  QList<TextLine::Fact> facts;
  QStringList titles;
  int adapters = 0;
  for (const size_t side : {kA, kB}) {
    const Document* document = session_.find(live_.sources()[side].document);
    if (!document) continue;
    facts.append({side == kA ? "A" : "B", titles.emplace_back(qt(session_.titleOf(*document)))});
    if (document->health && document->health->examination() && document->health->examination()->adapter)
      ++adapters;
    if (!document->staleness.isEmpty()) facts.append({{}, tr("has changed on disk; F5 reloads it"), true});
    if (document->checkpoint && countOf(document->checkpoint->findings, Severity::Error) > 0)
      facts.append({{}, tr("is damaged"), true});
  }
  if (const auto& path = live_.projector())
    facts.append({tr("with"), qt(printable(Path(*path).filename().string()))});

  if (!(headline_->text() + details).contains(counts)) facts.append({counts});
  if (adapters == 1)
    facts.append({{}, tr("To see whether an adapter fits, use its Adapter tab under Files")});
  facts.append(settingsFacts_);
  names_->setFacts(facts);
  setTopic(*this, titles.join(" against "));
}

ExportFormats ComparePage::exportedTable() const {
  if (!isReady() || std::ranges::any_of(live_.comparison().pairs, &Pair::pending))
    throw Error("the table can be exported once every pair is measured");
  const auto writerOf = [comparison = std::make_shared<const Comparison>(live_.comparison())](auto* write) {
    return [=](std::ostream& out, const Work& /*work*/) { write(*comparison, out); };
  };
  return {{"csv", writerOf(writeComparisonCsv)}, {"json", writerOf(writeComparisonJson)}};
}

std::vector<int> ComparePage::documents() const {
  return {live_.sources()[kA].document, live_.sources()[kB].document};
}

bool ComparePage::isReady() const {
  return live_.comparison().checkpoints[kA] != nullptr;
}

void ComparePage::goTo(const Location& location) {
  const std::optional<std::string>& tensor = location.tensor;
  const std::optional<View> view = location.view;
  if (const auto& failure = live_.failure(); failure && location.against)
    throw Error(failure->message.toStdString());
  if (tensor) {
    const std::vector<Pair>& pairs = live_.comparison().pairs;
    const auto isNamed = [&](const PairSide& side) {
      return side.tensor != nullptr && (side.tensor->name == *tensor || side.label() == *tensor);
    };
    const auto found = std::ranges::find_if(
        pairs, [&](const Pair& pair) { return std::ranges::any_of(pair.sides, isNamed); });
    if (found == pairs.end()) throw Error("there is no tensor '{}' on either side", printable(*tensor));
    table_->select(static_cast<int>(found - pairs.begin()));
  }
  if (view) pair_->showView(*view);
  if (view ? *view < View::Timing : tensor.has_value()) details_->setCurrentIndex(kPair);
  if (view == View::Metadata) details_->setCurrentIndex(kMetadata);
  if (view == View::Overview) details_->setCurrentIndex(kMap);
  pair_->locate(location);
}

std::optional<Location> ComparePage::location() const {
  const auto& sources = live_.sources();
  if (std::ranges::any_of(sources, &Location::rawCodes)) return std::nullopt;
  Location location =
      details_->currentIndex() == kPair
          ? pair_->location()
          : Location{.view = details_->currentIndex() == kMetadata ? View::Metadata : View::Overview};
  if (const auto pair = table_->currentPair())
    location.tensor = live_.comparison().pairs[*pair].mainSide().label();
  if (const auto &a = sources[kA].tensor, &b = sources[kB].tensor; a && b) {
    location.tensor = a;
    location.against = b;
  }
  location.rawCodes = rawCodes_->isChecked();
  location.projector = live_.projector();
  return location;
}

/// The pair's views, then the other tabs.
void ComparePage::showTab(size_t position) {
  constexpr std::array kTabs{kPair, kPair, kPair, kMap, kMetadata, kRules};
  if (position >= kTabs.size()) return;
  details_->setCurrentIndex(kTabs[position]);
  pair_->showTab(position);
  table_->setFocus();
}

QStringList ComparePage::tabTitles() const {
  return pair_->tabTitles() << details_->tabText(kMap) << tr("Metadata") << details_->tabText(kRules);
}

void ComparePage::redisplay() {
  map_->rescale();
  showPair();
}

}  // namespace loupe
