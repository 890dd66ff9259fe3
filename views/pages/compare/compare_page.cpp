#include "views/pages/compare/compare_page.h"

#include <QAction>
#include <QFileDialog>
#include <QRegularExpressionValidator>

#include "model/answers/compare/relate/lora_export.h"
#include "model/answers/compare/report/report.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/meaning/families/map_file.h"
#include "views/pages/compare/account_bar.h"
#include "views/pages/compare/change_diagram.h"
#include "views/pages/compare/comparison_tabs.h"
#include "views/pages/compare/divergence_view.h"
#include "views/pages/compare/evidence_places.h"
#include "views/pages/compare/imatrix_choice.h"
#include "views/pages/compare/layer_map.h"
#include "views/pages/compare/layer_origins_chart.h"
#include "views/pages/compare/lora_dialog.h"
#include "views/pages/compare/metadata_diff.h"
#include "views/pages/compare/model_choice.h"
#include "views/pages/compare/moved_tokens_table.h"
#include "views/pages/compare/outputs_view.h"
#include "views/pages/compare/pair_page.h"
#include "views/pages/compare/rules_editor.h"
#include "views/pages/compare/verdict_banner.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/prompt/prompt_view.h"

namespace loupe {

ComparePage::ComparePage(Session& session, LiveComparison::Sources sources)
    : session_(session),
      live_(session, std::move(sources)),
      banner_(new VerdictBanner(live_)),
      example_(buttonFor(addAction(tr("Show Example"), this, &ComparePage::showExample))),
      fix_(buttonFor(addAction(tr("Fix…"), this, &ComparePage::offerFix))),
      saveLora_(buttonFor(addAction(tr("Save as a LoRA…"), this, &ComparePage::offerLora))),
      run_(buttonFor(addAction(tr("Run Both"), this, &ComparePage::runBoth))),
      resume_(buttonFor(addAction(tr("Resume"), &live_, &LiveComparison::resume))),
      projector_(buttonFor(addAction({}, this, &ComparePage::chooseProjector))),
      imatrix_(buttonFor(addAction({}, this, &ComparePage::chooseImatrix))) {
  names_->setObjectName("names");
  auto* rules = new RulesEditor(live_, session.jobs());
  prompts_ = new PromptView(session.jobs(), {"A", "B"});
  outputs_ = new OutputsView(live_, session.jobs(), [this] { return prompts_->input(); });
  metadata_ = new MetadataDiff(live_, session.jobs());
  pair_ = new PairPage(session, live_);
  auto* diagram = new ChangeDiagram(live_, session.jobs());
  using enum ComparisonTabs::Room;
  tabs_ = new ComparisonTabs(makeControls(), table_, pair_,
                             {{View::Overview, makeOverview(), BesidePairs},
                              {View::Metadata, metadata_, Whole},
                              {View::Rules, rules, BesidePairs},
                              {View::Prompt, prompts_, Whole},
                              {View::Outputs, outputs_, Whole},
                              {View::Diagram, diagram, Whole}});
  tabs_->open(live_.sources()[kA].tensor ? View::Slice : View::Overview);

  fillBanner();
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(banner_);
  auto* choice = new ModelChoice(session_, live_);
  choice->setContentsMargins(theme::kMargin, 2, theme::kMargin, 0);
  column->addWidget(choice);
  column->addWidget(tabs_, 1);
  followTab();

  connect(choice, &ModelChoice::lineupWanted, this, &ComparePage::lineupWanted);
  connect(diagram, &ChangeDiagram::pairClicked, this, &ComparePage::openPair);
  connect(table_, &PairTable::currentPairChanged, this, &ComparePage::showPair);
  connect(table_, &PairTable::pairActivated, tabs_, &ComparisonTabs::openPair);
  connect(table_, &PairTable::pairingWanted, rules,
          [rules](const std::string& a, const std::string& b) { rules->addRule(ruleForNames(a, b)); });
  connect(&live_, &LiveComparison::paired, this, &ComparePage::noteSettings);
  connect(tabs_, &TabbedPage::viewChanged, this, &ComparePage::followTab);
  connect(tabs_, &TabbedPage::viewChosen, this, [this] { hasChosenTab_ = true; });
  connect(&banner_->account(), &AccountBar::partChosen, this, &ComparePage::showEvidenceOf);
  connect(outputs_, &OutputsView::activationsWanted, this, &ComparePage::activationsWanted);
  connect(outputs_, &OutputsView::weightsWanted, this, [this](int layer) {
    if (const auto worst = worstPairOfLayer(live_.comparison(), layer)) openPair(*worst);
  });
  connect(outputs_, &OutputsView::stateChanged, this, &ComparePage::refreshHeading);
  connect(prompts_, &PromptView::tokenActivated, this, &ComparePage::showRowOfToken);
  connect(&live_, &LiveComparison::finished, this, &ComparePage::showWhatTheVerdictNames);
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::measured})
    connect(&live_, signal, this, &ComparePage::refreshHeading);
  for (const auto signal : {&Session::becameStale, &Session::healthChanged})
    connect(&session, signal, this, &ComparePage::refreshHeading);
  noteSettings();
  refreshHeading();
}

ComparePage::~ComparePage() {
  // They use the comparison, which as a member would otherwise go first.
  table_->disconnect(this);
  tabs_->disconnect(this);
  delete tabs_;
}

QWidget* ComparePage::makeOverview() {
  map_ = new LayerMap(live_, *new Legend);
  divergence_ = new DivergenceView(live_);
  auto* overview = new QWidget;
  QVBoxLayout* column = flushColumn(overview);
  column->addWidget(divergence_, 1);
  auto* origins = new LayerOriginsChart;
  auto* tokens = new MovedTokensTable;
  column->addWidget(origins);
  column->addWidget(new Divider(map_->makePage(), tokens, Qt::Vertical, 0.74, "compare/mapShare"), 1);
  const auto showRelation = [this, origins, tokens] {
    const Relation relation = live_.comparison().relation.value_or(Relation());
    origins->display(relation.layers);
    tokens->display(relation.movedTokens);
  };
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished})
    connect(&live_, signal, this, showRelation);
  connect(tokens, &MovedTokensTable::tokenActivated, this,
          [this](int64_t token) { showRowOfToken(kB, static_cast<TokenId>(token)); });
  connect(map_, &LayerMap::itemClicked, this, &ComparePage::openPair);
  connect(divergence_, &DivergenceView::pairClicked, this, &ComparePage::openPair);
  connect(&live_, &LiveComparison::finished, this, [this] {
    const auto& divergence = live_.comparison().divergence;
    if (divergence && divergence->jump && tabs_->currentView() == View::Overview)
      table_->select(*divergence->jump);
  });
  return overview;
}

void ComparePage::fillBanner() {
  // The repair stands beside the fault.
  for (QToolButton* button : {example_, fix_}) banner_->addButton(button);
  example_->defaultAction()->setToolTip(tr("See an input for which the two get different tokens"));
  fix_->defaultAction()->setToolTip(tr("See how what was lost or changed can be put back from the source"));
  saveLora_->defaultAction()->setToolTip(tr("Write B − A as an adapter that PEFT loads"));
  run_->setObjectName("runBoth");
  run_->defaultAction()->setToolTip(tr("Run both models on one text, and compare their answers"));
  banner_->account().addRunButton(run_);
  banner_->account().addButtonAtEnd(saveLora_);
}

QWidget* ComparePage::makeControls() {
  QAction* swap = addAction(tr("Swap Sides"), Qt::CTRL | Qt::Key_E, &live_, &LiveComparison::swapSides);
  auto* offer = new ExportOffer(table_, {tr("Table of Pairs"), "pairs"}, [this] { return exportedTable(); });
  QAction* save = addAction(tr("Export…"), this, [this, offer] { emit exportWanted(*offer); });
  save->setToolTip(tr("Save the table as CSV or JSON"));
  auto* controls = new QWidget;
  auto* row = new QHBoxLayout(controls);
  row->setContentsMargins(theme::kMargin, 3, theme::kMargin, 2);
  row->setSpacing(6);
  row->addWidget(names_, 1);

  tolerance_->setObjectName("tolerance");
  tolerance_->setPlaceholderText(tr("none"));
  tolerance_->setFixedWidth(fontMetrics().horizontalAdvance("0.000000"));
  tolerance_->setValidator(
      new QRegularExpressionValidator(QRegularExpression(R"(((\d+\.?\d*|\.\d+)([eE]-?\d{1,2})?)?)"), this));
  addCaptioned(row, tr("Tolerance"), tolerance_,
               tr("Call a pair close if its error, the relative RMSE, is at most this, such as 1e-3"));
  connect(tolerance_, &QLineEdit::editingFinished, this, &ComparePage::applyTolerance);

  rawCodes_->setToolTip(tr("Compare the stored codes and scales of packed weights, in place of the weights"));
  row->addWidget(rawCodes_);
  rawCodes_->hide();
  connect(rawCodes_, &QCheckBox::toggled, &live_, &LiveComparison::setRawCodes);
  connect(&live_, &LiveComparison::paired, this,
          [this] { rawCodes_->setHidden(!live_.hasPackedWeights() && !rawCodes_->isChecked()); });
  for (QToolButton* button : {resume_, projector_, imatrix_, buttonFor(swap), buttonFor(save)})
    row->addWidget(button);
  return controls;
}

void ComparePage::applyTolerance() {
  live_.setTolerance(tolerance_->text().isEmpty() ? std::nullopt
                                                  : std::optional(tolerance_->text().toDouble()));
}

void ComparePage::setSides(const Location& location) {
  rawCodes_->setChecked(location.rawCodes);
  live_.setProjector(location.projector);
  live_.setImatrix(location.imatrix);
  live_.setOrdersByTime(location.ordersByTime);
}

void ComparePage::followTab() {
  QWidget& list = tabs_->showsTable() ? table_->tree() : tabs_->bar();
  setFocusProxy(&list);
  setParts(list, tabs_->contents());
  followPromptTab();
  showPair();
}

void ComparePage::revealList() {
  if (!tabs_->showsTable()) tabs_->open(View::Overview);
}

void ComparePage::showPair() {
  map_->setCurrentPair(table_->currentPair());
  divergence_->setCurrentPair(table_->currentPair());
  // Its values are read only while it is in front.
  pair_->display(tabs_->showsPair() ? table_->currentPair() : std::nullopt);
}

void ComparePage::openPair(int pair) {
  table_->select(pair);
  tabs_->open(View::Slice);
}

void ComparePage::noteSettings() {
  const Comparison& comparison = live_.comparison();
  tabs_->setDifferingKeys(comparison.checkpoints[kA] ? comparison.differingKeys().size() : 0);
  settingsFacts_.clear();
  for (const Finding& finding : comparison.sideFiles.findings())
    if (finding.code == codes::kBadSideFile)
      settingsFacts_.append({{}, asSentence(qt(finding.message)), true});

  // The tab stays put while the pairs are made again.
  if (isReady()) tabs_->offerDiagram(!comparison.isOfDumps && !live_.sources()[kA].tensor);
  if (isReady()) tabs_->offerPrompts(comparison.sideFiles.hasTokenizer && !live_.sources()[kA].tensor);
  followPromptTab();
  example_->setVisible(exampleInput(comparison) != nullptr);
  const bool mayHaveOne =
      comparison.lacksAPart && !isProjector(*comparison.checkpoints[comparison.converted()]);
  projector_->defaultAction()->setText(live_.projector() ? tr("Remove Projector") : tr("Add Projector…"));
  projector_->defaultAction()->setToolTip(
      tr("The vision or audio part is converted to a file of its own, often named mmproj"));
  projector_->setVisible(mayHaveOne || live_.projector());
  describeImatrixChoice(*imatrix_->defaultAction(), live_.imatrix().has_value());
  const auto isGguf = [](const CheckpointPtr& side) { return side && side->isGguf(); };
  imatrix_->setVisible(live_.imatrix() || std::ranges::any_of(comparison.checkpoints, isGguf));
  projector_->defaultAction()->setIconText(projector_->defaultAction()->text());
}

void ComparePage::offerFix() {
  const SideFileDifferences& differences = live_.comparison().sideFiles;
  emit fixWanted(live_.sources()[differences.mendedSide].document, differences.fixes());
}

void ComparePage::offerLora() {
  if (obstacleToLora(live_.comparison()).empty())
    (new LoraDialog(live_.comparison(), session_.jobs(), this))->open();
}

void ComparePage::showExample() {
  const PromptInput* input = exampleInput(live_.comparison());
  if (!input) return;
  hasChosenTab_ = true;
  prompts_->setInput(*input);
  tabs_->open(View::Prompt);
}

void ComparePage::showWhatTheVerdictNames() {
  const auto& verdict = live_.verdict();
  if (!verdict || hasChosenTab_ || table_->hasChosenPair() || live_.sources()[kA].tensor) return;
  if (verdict->ground == Verdict::Ground::Settings)
    return showEvidenceOf(exampleInput(live_.comparison()) ? AccountPart::Prompt : AccountPart::Settings);
  if (verdict->ground != Verdict::Ground::FaultyPairs) return;
  if (verdict->faults.size() == 1) return showEvidenceOf(AccountPart::Weights);
  // Several faults form a pattern, which only the map shows.
  if (const auto suspect = suspectPair(live_.comparison(), *verdict)) table_->select(*suspect);
}

void ComparePage::showEvidenceOf(AccountPart part) {
  hasChosenTab_ = true;
  const Comparison& comparison = live_.comparison();
  if (part == AccountPart::Outputs) return tabs_->open(View::Outputs);
  if (part == AccountPart::Prompt)
    return exampleInput(comparison) ? showExample() : tabs_->open(View::Prompt);
  if (part == AccountPart::Settings) {
    metadata_->selectKeyOfVerdict();
    return tabs_->open(View::Metadata);
  }
  const auto& verdict = live_.verdict();
  const std::optional<int> suspect = verdict ? suspectPair(comparison, *verdict) : std::nullopt;
  if (suspect) return openPair(*suspect);
  tabs_->open(View::Overview);
}

void ComparePage::followPromptTab() {
  const ModelPair& models = live_.comparison().models;
  const bool isInFront = tabs_->currentView() == View::Prompt && models[kA] && models[kB];
  prompts_->setModels(isInFront ? std::vector{models[kA], models[kB]} : std::vector<ModelPtr>());
}

void ComparePage::showRowOfToken(size_t side, TokenId token) {
  const Document* document = session_.find(live_.sources()[side].document);
  const auto examined = document && document->health ? document->health->examination() : nullptr;
  const std::optional<Location> row = examined ? rowOfToken(*examined, token) : std::nullopt;
  const auto holdsRow = [&](const Pair& pair) {
    const TensorInfo* tensor = pair.side(side).tensor;
    return row && tensor && tensor->name == row->tensor &&
           token < pair.commonShape().value_or(Shape{0}).front();
  };
  if (row && std::ranges::any_of(live_.comparison().pairs, holdsRow)) goTo(*row);
}

void ComparePage::runBoth() {
  showEvidenceOf(AccountPart::Outputs);
  outputs_->run();
}

void ComparePage::chooseProjector() {
  if (live_.projector()) return live_.setProjector(std::nullopt);
  const Comparison& comparison = live_.comparison();
  if (!comparison.checkpoints[kA]) return;
  const QString folder = QFileInfo(qt(comparison.checkpoints[comparison.converted()]->path)).path();
  const QString path = QFileDialog::getOpenFileName(this, tr("Add a Projector"), folder,
                                                    tr("GGUF files (*.gguf);;All files (*)"));
  if (!path.isEmpty()) live_.setProjector(path.toStdString());
}

void ComparePage::chooseImatrix() {
  if (live_.imatrix()) return live_.setImatrix(std::nullopt);
  const Comparison& comparison = live_.comparison();
  if (!comparison.checkpoints[kA]) return;
  if (const auto path = askForImatrix(this, comparison.checkpoints[comparison.converted()]->path))
    live_.setImatrix(path);
}

void ComparePage::offerActions() {
  const Comparison& comparison = live_.comparison();
  const auto& failure = live_.failure();
  // A relative's settings are its own, and not for mending from A.
  fix_->setVisible(!comparison.sideFiles.fixes().empty() && !comparison.isRelationKnown());
  saveLora_->setVisible(comparison.isRelationKnown() && obstacleToLora(comparison).empty());
  run_->setVisible(comparison.sideFiles.hasTokenizer && !live_.runs() && !outputs_->isRunning());
  resume_->setVisible(failure && failure->cancelled);
}

void ComparePage::refreshHeading() {
  banner_->refresh();
  offerActions();
  const Comparison& comparison = live_.comparison();
  prompts_->setExpectsDifferences(comparison.isRelationKnown());
  if (const auto pair = table_->currentPair(); pair && tabs_->showsPair())
    pair_->describe(comparison.pairs[*pair]);

  QList<TextLine::Fact> facts;
  QStringList titles;
  int adapters = 0;
  for (const size_t side : {kA, kB}) {
    const Document* document = session_.find(live_.sources()[side].document);
    if (!document) continue;
    facts.append({side == kA ? "A" : "B", titles.emplace_back(qt(session_.titleOf(*document)))});
    if (document->health && document->health->examination() && document->health->examination()->adapter)
      ++adapters;
    if (document->checkpoint && document->checkpoint->edited) facts.append({tr("as edited")});
    if (!document->staleness.isEmpty()) facts.append({{}, tr("has changed on disk; F5 reloads it"), true});
    if (document->checkpoint && countOf(document->checkpoint->findings, Severity::Error) > 0)
      facts.append({{}, tr("is damaged"), true});
  }
  if (const auto& path = live_.projector())
    facts.append({tr("with"), qt(printable(Path(*path).filename().string()))});

  if (const auto& path = live_.imatrix())
    facts.append({tr("weighted by"), qt(printable(Path(*path).filename().string()))});

  const auto& verdict = live_.verdict();
  const bool isOfModels = !live_.sources()[kA].tensor;
  const QString counts = verdict && isOfModels && !verdict->statesCounts ? qt(comparison.counts()) : "";
  if (!counts.isEmpty() && counts != banner_->reasons().text()) facts.append({counts});
  if (adapters == 1)
    facts.append({{}, tr("To see whether an adapter fits, use its Adapter tab under Files")});
  facts.append(settingsFacts_);
  names_->setFacts(facts);
  setTopic(*this, titles.join(" against "));
}

ExportFormats ComparePage::exportedTable() const {
  if (!isReady() || std::ranges::any_of(live_.comparison().pairs, &Pair::isPending))
    throw Error("the table can be exported once every pair is measured");
  const auto writerOf = [comparison = std::make_shared<const Comparison>(live_.comparison())](auto* write) {
    return [=](std::ostream& out, const Work& /*work*/) { write(*comparison, out); };
  };
  return {{"csv", writerOf(writeComparisonCsv)}, {"json", writerOf(writeComparisonJson)}};
}

std::vector<int> ComparePage::documents() const {
  std::vector ids{live_.sources()[kA].document, live_.sources()[kB].document};
  std::erase(ids, 0);
  return ids;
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
    const std::optional<int> pair = pairNamed(live_.comparison(), *tensor);
    if (!pair) throw Error("there is no tensor '{}' on either side", printable(*tensor));
    table_->select(*pair);
  }
  hasChosenTab_ = hasChosenTab_ || view || tensor;
  if (view) tabs_->open(*view);
  if (!view && tensor && !tabs_->showsPair()) tabs_->open(View::Slice);
  if (location.plane || location.index) tabs_->openPair();
  if (tabs_->showsPair()) pair_->locate(location);
  if (location.runsModels) runBoth();
}

std::optional<Location> ComparePage::location() const {
  const auto& sources = live_.sources();
  if (std::ranges::any_of(sources, &Location::rawCodes) || documents().size() < 2) return std::nullopt;
  Location location = tabs_->showsPair() ? pair_->location() : Location{.view = tabs_->currentView()};
  if (const auto pair = table_->currentPair())
    location.tensor = live_.comparison().pairs[*pair].mainSide().label();
  if (const auto &a = sources[kA].tensor, &b = sources[kB].tensor; a && b) {
    location.tensor = a;
    location.against = b;
  }
  location.rawCodes = rawCodes_->isChecked();
  location.projector = live_.projector();
  location.imatrix = live_.imatrix();
  location.ordersByTime = live_.ordersByTime();
  return location;
}

void ComparePage::showTab(size_t position) {
  tabs_->openAt(position);
  list().setFocus();
}

QStringList ComparePage::tabTitles() const {
  return tabs_->titlesOfAllViews();
}

void ComparePage::redisplay() {
  map_->rescale();
  showPair();
}

}  // namespace loupe
