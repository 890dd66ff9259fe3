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
#include "model/meaning/names/names.h"
#include "views/pages/compare/account_bar.h"
#include "views/pages/compare/divergence_view.h"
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
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/prompt/prompt_view.h"

namespace loupe {
namespace {

/// A heading that names just a change has room under it for what that change is.
std::string reasonsFor(const Verdict& verdict, const Comparison& comparison) {
  const std::vector<Change>& changes = comparison.sideFiles.changes;
  const auto first = std::ranges::find_if(changes, &Change::isGrave);
  const bool hasRoom = verdict.ground == Verdict::Ground::Settings && verdict.reasons.size() == 1;
  if (hasRoom && first != changes.end()) return first->detail;
  return verdict.reasons.size() == 1 && !verdict.statesCounts ? comparison.counts() : verdict.details();
}

}  // namespace

ComparePage::ComparePage(Session& session, LiveComparison::Sources sources)
    : session_(session),
      live_(session, std::move(sources)),
      account_(new AccountBar),
      example_(buttonFor(addAction(tr("Show Example"), this, &ComparePage::showExample))),
      fix_(buttonFor(addAction(tr("Fix…"), this, &ComparePage::offerFix))),
      saveLora_(buttonFor(addAction(tr("Save as a LoRA…"), this, &ComparePage::offerLora))),
      run_(buttonFor(addAction(tr("Run Both"), this, &ComparePage::runBoth))),
      resume_(buttonFor(addAction(tr("Resume"), &live_, &LiveComparison::resume))),
      projector_(buttonFor(addAction({}, this, &ComparePage::chooseProjector))),
      imatrix_(buttonFor(addAction({}, this, &ComparePage::chooseImatrix))) {
  headline_->setObjectName("headline");
  reasons_->setObjectName("reasons");
  names_->setObjectName("names");
  auto* rules = new RulesEditor(live_, session.jobs());
  prompts_ = new PromptView(session.jobs(), {"A", "B"});
  outputs_ = new OutputsView(live_, session.jobs(), [this] { return prompts_->input(); });
  pair_ = new PairPage(
      session, live_,
      {makeOverview(*new Legend), new MetadataDiff(live_, session.jobs()), rules, prompts_, outputs_});
  pair_->showView(live_.sources()[kA].tensor ? View::Slice : View::Overview);

  QVBoxLayout* column = flushColumn(this);
  column->addLayout(makeHeading());
  column->addWidget(new Divider(table_, pair_, Qt::Horizontal, 0.34, "compare/tableShare"), 1);
  setFocusProxy(table_);
  setParts(table_->tree(), *pair_);

  connect(table_, &PairTable::currentPairChanged, this, &ComparePage::showPair);
  connect(table_, &PairTable::pairingWanted, rules,
          [rules](const std::string& a, const std::string& b) { rules->addRule(ruleForNames(a, b)); });
  connect(&live_, &LiveComparison::paired, this, &ComparePage::noteSettings);
  connect(pair_, &TabbedPage::viewChanged, this, &ComparePage::followPromptTab);
  connect(pair_, &TabbedPage::viewChosen, this, [this] { hasChosenTab_ = true; });
  connect(account_, &AccountBar::partChosen, this, &ComparePage::showEvidenceOf);
  connect(outputs_, &OutputsView::activationsWanted, this, &ComparePage::activationsWanted);
  connect(outputs_, &OutputsView::weightsWanted, this, &ComparePage::showWeightsOf);
  connect(outputs_, &OutputsView::stateChanged, this, &ComparePage::refreshHeading);
  connect(prompts_, &PromptView::tokenActivated, this, &ComparePage::showRowOfToken);
  connect(&live_, &LiveComparison::finished, this, [this] {
    const auto& verdict = live_.verdict();
    const bool isAboutSettings = verdict && verdict->ground == Verdict::Ground::Settings;
    if (isAboutSettings && !hasChosenTab_ && pair_->currentView() == View::Overview)
      showEvidenceOf(example() ? AccountPart::Prompt : AccountPart::Settings);
  });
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
  pair_->disconnect(this);
  delete pair_;
  delete table_;
}

QWidget* ComparePage::makeOverview(Legend& legend) {
  map_ = new LayerMap(live_, legend);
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
  const auto open = [this](int pair) {
    table_->select(pair);
    pair_->showView(View::Slice);
  };
  connect(map_, &LayerMap::itemClicked, this, open);
  connect(divergence_, &DivergenceView::pairClicked, this, open);
  connect(&live_, &LiveComparison::finished, this, [this] {
    const auto& divergence = live_.comparison().divergence;
    if (divergence && divergence->jump && pair_->currentView() == View::Overview)
      table_->select(*divergence->jump);
  });
  return overview;
}

QLayout* ComparePage::makeHeading() {
  QAction* swap = addAction(tr("Swap Sides"), Qt::CTRL | Qt::Key_E, &live_, &LiveComparison::swapSides);
  auto* offer = new ExportOffer(table_, {tr("Table of Pairs"), "pairs"}, [this] { return exportedTable(); });
  QAction* save = addAction(tr("Export…"), this, [this, offer] { emit exportWanted(*offer); });
  save->setToolTip(tr("Save the table as CSV or JSON"));
  QVBoxLayout* lines = headingColumn({headline_, reasons_});
  // The repair stands beside the fault.
  lines->removeWidget(headline_);
  auto* answer = new QHBoxLayout;
  answer->addWidget(headline_, 1);
  answer->addWidget(example_);
  answer->addWidget(fix_);
  answer->addWidget(saveLora_);
  saveLora_->defaultAction()->setToolTip(tr("Write B − A as an adapter that PEFT loads"));
  lines->insertLayout(0, answer);
  lines->setContentsMargins(theme::kMargin, 6, theme::kMargin, 2);
  lines->setSpacing(1);
  auto* heading = new QHBoxLayout;
  heading->setSpacing(6);
  heading->addWidget(names_, 1);
  lines->addWidget(account_);
  run_->setObjectName("runBoth");
  run_->defaultAction()->setToolTip(tr("Run both models on one text, and compare their answers"));
  account_->addRunButton(run_);
  auto* choice = new ModelChoice(session_, live_);
  connect(choice, &ModelChoice::lineupWanted, this, &ComparePage::lineupWanted);
  lines->addWidget(choice);
  lines->addLayout(heading);

  tolerance_->setObjectName("tolerance");
  tolerance_->setPlaceholderText(tr("none"));
  tolerance_->setFixedWidth(fontMetrics().horizontalAdvance("0.000000"));
  tolerance_->setValidator(
      new QRegularExpressionValidator(QRegularExpression(R"(((\d+\.?\d*|\.\d+)([eE]-?\d{1,2})?)?)"), this));
  addCaptioned(heading, tr("Tolerance"), tolerance_,
               tr("Call a pair close if its error, the relative RMSE, is at most this, such as 1e-3"));
  connect(tolerance_, &QLineEdit::editingFinished, this, &ComparePage::applyTolerance);

  rawCodes_->setToolTip(tr("Compare the stored codes and scales of packed weights, in place of the weights"));
  heading->addWidget(rawCodes_);
  rawCodes_->hide();
  connect(rawCodes_, &QCheckBox::toggled, &live_, &LiveComparison::setRawCodes);
  connect(&live_, &LiveComparison::paired, this,
          [this] { rawCodes_->setHidden(!live_.hasPackedWeights() && !rawCodes_->isChecked()); });
  for (QToolButton* button : {resume_, projector_, imatrix_, buttonFor(swap), buttonFor(save)})
    heading->addWidget(button);
  return lines;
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

void ComparePage::showPair() {
  map_->setCurrentPair(table_->currentPair());
  divergence_->setCurrentPair(table_->currentPair());
  pair_->display(table_->currentPair());
}

void ComparePage::noteSettings() {
  const Comparison& comparison = live_.comparison();
  pair_->setDifferingKeys(comparison.checkpoints[kA] ? comparison.differingKeys().size() : 0);
  settingsFacts_.clear();
  for (const Finding& finding : comparison.sideFiles.findings())
    if (finding.code == codes::kBadSideFile)
      settingsFacts_.append({{}, asSentence(qt(finding.message)), true});

  // The tab stays put while the pairs are made again.
  if (isReady()) pair_->offerPrompts(comparison.sideFiles.hasTokenizer && !live_.sources()[kA].tensor);
  followPromptTab();
  example_->setVisible(example() != nullptr);
  example_->defaultAction()->setToolTip(tr("See an input for which the two get other tokens"));
  fix_->defaultAction()->setToolTip(tr("See how what was lost or changed can be put back from the source"));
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

const PromptInput* ComparePage::example() const {
  for (const Change& change : live_.comparison().sideFiles.changes)
    if (const auto& input = change.example; input && change.isGrave()) return &*input;
  return nullptr;
}

void ComparePage::showExample() {
  const PromptInput* input = example();
  if (!input) return;
  hasChosenTab_ = true;
  prompts_->setInput(*input);
  pair_->showView(View::Prompt);
}

void ComparePage::showEvidenceOf(AccountPart part) {
  hasChosenTab_ = true;
  if (part == AccountPart::Settings) return pair_->showView(View::Metadata);
  if (part == AccountPart::Outputs) return pair_->showView(View::Outputs);
  if (part == AccountPart::Prompt) return example() ? showExample() : pair_->showView(View::Prompt);
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  const auto suspect =
      std::ranges::find_if(pairs, [](const Pair& pair) { return pair.standsOut() || pair.mistake(); });
  if (suspect == pairs.end()) return pair_->showView(View::Overview);
  table_->select(static_cast<int>(suspect - pairs.begin()));
  pair_->showView(View::Slice);
}

void ComparePage::followPromptTab() {
  const ModelPair& models = live_.comparison().models;
  const bool isInFront = pair_->currentView() == View::Prompt && models[kA] && models[kB];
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

void ComparePage::showWeightsOf(int layer) {
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  const auto rankOf = [&](const Pair& pair) {
    const bool isInLayer = splitAtLayer(pair.mainSide().tensor->name).layer == layer;
    const double excess = pair.usualError > 0 ? pair.error() / pair.usualError.value_or(1) : pair.error();
    return std::tuple(isInLayer, pair.suspicion || pair.mistake(), pair.differs() && !pair.usualError,
                      excess);
  };
  const auto worst = std::ranges::max_element(pairs, {}, rankOf);
  if (worst == pairs.end()) return;
  table_->select(static_cast<int>(worst - pairs.begin()));
  pair_->showView(View::Slice);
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

void ComparePage::chooseImatrix() {
  if (live_.imatrix()) return live_.setImatrix(std::nullopt);
  const Comparison& comparison = live_.comparison();
  if (!comparison.checkpoints[kA]) return;
  if (const auto path = askForImatrix(this, comparison.checkpoints[comparison.converted()]->path))
    live_.setImatrix(path);
}

void ComparePage::refreshVerdict() {
  const Comparison& comparison = live_.comparison();
  const auto& verdict = live_.verdict();
  const bool isOfModels = !live_.sources()[kA].tensor;
  const auto& failure = live_.failure();
  if (failure && !failure->cancelled)
    headline_->setFacts({{{}, asSentence(failure->message), documents().size() == 2}});
  else if (verdict && isOfModels)
    headline_->setFacts({{{}, qt(verdict->title()), verdict->kind == Verdict::Kind::Faulty}});
  else
    headline_->setText(comparison.checkpoints[kA] ? qt(comparison.counts()) : tr("Not paired yet"));
  // The line stays, so that the page does not jump when the verdict comes.
  reasons_->setText(verdict && isOfModels ? qt(reasonsFor(*verdict, comparison)) : QString());
  reasons_->setVisible(isOfModels);
  account_->display(verdict ? &*verdict : nullptr);
  // A relative's settings are its own, and not for mending from A.
  fix_->setVisible(!comparison.sideFiles.fixes().empty() && !comparison.isRelationKnown());
  saveLora_->setVisible(comparison.isRelationKnown() && obstacleToLora(comparison).empty());
  account_->setVisible(isOfModels && !comparison.isOfDumps);
  run_->setVisible(comparison.sideFiles.hasTokenizer && !live_.runs() && !outputs_->isRunning());
  resume_->setVisible(failure && failure->cancelled);
}

void ComparePage::refreshHeading() {
  refreshVerdict();
  const Comparison& comparison = live_.comparison();

  pair_->setOutputsHeading(outputs_->title(), outputs_->measures());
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
  if (!counts.isEmpty() && counts != reasons_->text()) facts.append({counts});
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
    const std::vector<Pair>& pairs = live_.comparison().pairs;
    const auto isNamed = [&](const PairSide& side) {
      return side.tensor != nullptr && (side.tensor->name == *tensor || side.label() == *tensor);
    };
    const auto found = std::ranges::find_if(
        pairs, [&](const Pair& pair) { return std::ranges::any_of(pair.sides(), isNamed); });
    if (found == pairs.end()) throw Error("there is no tensor '{}' on either side", printable(*tensor));
    table_->select(static_cast<int>(found - pairs.begin()));
  }
  hasChosenTab_ = hasChosenTab_ || view || tensor;
  if (view) pair_->showView(*view);
  if (!view && tensor && pair_->currentView() > View::Timing) pair_->showView(View::Slice);
  pair_->locate(location);
  if (location.runsModels) runBoth();
}

std::optional<Location> ComparePage::location() const {
  const auto& sources = live_.sources();
  if (std::ranges::any_of(sources, &Location::rawCodes) || documents().size() < 2) return std::nullopt;
  Location location = pair_->location();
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
  pair_->showTab(position);
  table_->setFocus();
}

QStringList ComparePage::tabTitles() const {
  return pair_->tabTitles();
}

void ComparePage::redisplay() {
  map_->rescale();
  showPair();
}

}  // namespace loupe
