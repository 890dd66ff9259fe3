#include "views/pages/compare/outputs_view.h"

#include <QAction>
#include <algorithm>
#include <cmath>

#include "model/live/items/qt_text.h"
#include "views/pages/compare/candidate_bars.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/plot/curve_chart.h"
#include "views/parts/prompt/token_strip.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

QStringList layerLabels(size_t count) {
  QStringList labels;
  for (size_t layer = 0; layer < count; ++layer) labels << QString::number(layer);
  return labels;
}

/// The scale is fixed, so that a sound copy looks pale whatever its own largest KL is.
double heatOfKl(double kl) {
  constexpr double kFaintest = 0.01;
  constexpr double kHottest = 3;
  if (std::isnan(kl)) return 1;
  return std::clamp(std::log(std::max(kl, kFaintest) / kFaintest) / std::log(kHottest / kFaintest), 0.0, 1.0);
}

std::string errorText(const ModelRun& run, int layer) {
  const auto textOf = [&](double error, const std::vector<double>& usual) {
    if (usual.empty()) return rounded(error, 2);
    return fmt::format("{} (limit {})", rounded(error, 2), rounded(usual[layer], 2));
  };
  const StepError& error = run.errors.layers[layer].whole;
  return fmt::format("error of its output {}; of what the layer itself adds {}",
                     textOf(error.stream, run.agreement.usualErrors),
                     textOf(error.update, run.agreement.usualUpdateErrors));
}

}  // namespace

OutputsView::OutputsView(LiveComparison& live, JobQueue& jobs, std::function<PromptInput()> promptTab)
    : live_(live),
      controls_(new RunControls(jobs, tr("Run Both"), {[this] { return models(); }, std::move(promptTab)})),
      errors_(new CurveChart(tr("Error after each layer"))),
      largest_(new CurveChart(tr("Largest activation of each layer"))),
      tokens_(new TokenStrip),
      candidates_(new CandidateBars),
      pane_(new StatePane(makeResult())) {
  pane_->setObjectName("outputs");
  title_->setObjectName("outputsTitle");
  QVBoxLayout* column = flushColumn(this);
  QVBoxLayout* heading = headingColumn({title_, measures_});
  heading->setContentsMargins(theme::kMargin, 4, theme::kMargin, 0);
  column->addLayout(heading);
  QHBoxLayout* row = addControlRow(column);
  row->addWidget(controls_);
  row->addSpacing(theme::kMargin);
  row->addWidget(details_, 1);
  column->addWidget(pane_, 1);

  connect(controls_, &RunControls::ran, &live_, &LiveComparison::setProbe);
  connect(controls_, &RunControls::stateChanged, this, &OutputsView::refresh);
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished, &LiveComparison::probed})
    connect(&live_, signal, this, &OutputsView::refresh);
  refresh();
}

QWidget* OutputsView::makeResult() {
  auto* result = new QWidget;
  QVBoxLayout* column = flushColumn(result);
  column->addWidget(makeCharts(), 1);
  column->addWidget(makeText(), 1);
  offerPicture(charts_, tr("Errors of the Layers"), {{errors_}, {largest_}});
  return result;
}

QWidget* OutputsView::makeCharts() {
  errors_->setObjectName("layerErrors");
  largest_->setObjectName("largestActivations");
  errors_->setTitle(tr("Error after each layer"));
  largest_->setTitle(tr("Largest activation"));
  auto* row = new QHBoxLayout;
  row->setSpacing(0);
  row->addWidget(errors_, 3);
  row->addWidget(largest_, 2);
  for (CurveChart* chart : {errors_, largest_}) {
    chart->setMinimumHeight(6 * fontMetrics().height());
    connect(chart, &TileMap::itemClicked, this, [this](int layer) {
      chooseLayer(layer);
      openActivations();
    });
  }
  QVBoxLayout* column = flushColumn(charts_);
  column->addLayout(row, 1);

  QAction* activations = addAction(tr("Open Its Activations"), this, &OutputsView::openActivations);
  QAction* weights = addAction(tr("Open Its Weights"), this, [this] { emit weightsWanted(layer_); });
  activations->setToolTip(tr("Compare what leaves this layer in the two models"));
  weights->setToolTip(tr("Go to the weight of this layer whose error is furthest above the usual"));
  layerText_->setObjectName("chosenLayer");
  QHBoxLayout* controls = addControlRow(column);
  controls->addWidget(layerText_, 1);
  controls->addWidget(buttonFor(activations));
  controls->addWidget(buttonFor(weights));
  return charts_;
}

QWidget* OutputsView::makeText() {
  explain(tokens_, tr("Tokens by their KL"),
          tr("The colour is the KL of what the two expect after the token, from none at 0.01 to full at 3"));
  auto* text = new QWidget;
  auto* row = new QHBoxLayout(text);
  row->setContentsMargins({});
  row->setSpacing(1);
  row->addWidget(tokens_, 1);
  row->addWidget(candidates_);
  connect(tokens_, &TokenStrip::pointedAt, this, &OutputsView::showCandidates);
  return text;
}

std::vector<ModelPtr> OutputsView::models() const {
  const Comparison& comparison = live_.comparison();
  if (!comparison.models[kA] || !comparison.models[kB]) return {};
  return {comparison.models[comparison.source], comparison.models[comparison.converted()]};
}

std::optional<StatePane::Message> OutputsView::obstacle() const {
  if (isRunning())
    return {{tr("Running both models…"), tr("Each runs in a process of its own, one after the other")}};
  if (controls_->obstacle()) return controls_->obstacle();
  const std::optional<Runs> runs = live_.runs();
  if (!runs)
    return {
        {tr("Not run yet"),
         tr("Run Both gives each model the same tokens, and finds the layer where they begin to differ")}};
  for (const size_t side : {runs->sideOfReference, 1 - runs->sideOfReference})
    if (const ModelRun& run = runs->of(side); !run.hasRun())
      return {{tr("%1 did not run").arg(side == kA ? "A" : "B"),
               tr("The cause is that %1").arg(qt(run.agreement.reason))}};
  return std::nullopt;
}

void OutputsView::refresh() {
  const std::optional<Runs> runs = live_.runs();
  if (const auto message = obstacle(); message || !runs) {
    title_->setText(tr("Do A and B give the same answers?"));
    measures_->setHint(tr("A GGUF runs in llama.cpp, and a model's folder in transformers"));
    details_->setFacts({});
    pane_->showMessage(message.value_or(StatePane::Message()));
  } else {
    showDetails(*runs);
    showHeading(*runs);
    showErrors(*runs);
    showLargestActivations(*runs);
    pane_->showContent();
    showText(*runs);
  }
  emit stateChanged();
}

void OutputsView::showHeading(const Runs& runs) {
  const ModelRun& copy = runs.copy();
  // Relatives are meant to answer differently.
  const bool isFault =
      copy.agreement.kind == Agreement::Kind::Differs && !live_.comparison().isRelationKnown();
  title_->setFacts({{{}, qt(copy.title()), isFault}});
  QList<TextLine::Fact> facts;
  for (const size_t side : {kA, kB})
    for (const Finding& finding : runs.of(side).findings)
      facts.append({side == kA ? "A:" : "B:", qt(finding.message), true});
  facts.append({tr("Mean KL"), qt(rounded(copy.meanKl.value_or(NAN), 2))});
  facts.append({tr("Same top token"), qt(copy.sameTopText())});
  if (!copy.agreement.caveat.empty()) facts.append({qt(copy.agreement.caveat)});
  measures_->setFacts(facts);
}

void OutputsView::showDetails(const Runs& runs) {
  const Probe& probe = *runs.probe;
  QList<TextLine::Fact> facts{{tr("Tokens"), qt(groupDigits(std::ssize(probe.ids)))}};
  if (probe.tokensLeftOut > 0)
    facts.append({tr("of %1; the rest do not fit the context")
                      .arg(qt(groupDigits(std::ssize(probe.ids) + probe.tokensLeftOut)))});
  const auto ofA = perplexityOf(runs.of(kA).predictions);
  const auto ofB = perplexityOf(runs.of(kB).predictions);
  if (ofA && ofB)
    facts.append({tr("Perplexity"), qt(fmt::format("{} → {}", rounded(*ofA, 4), rounded(*ofB, 4)))});
  for (const size_t side : {kA, kB}) facts.append({side == kA ? "A" : "B", qt(runs.of(side).end.engine)});
  details_->setFacts(facts);
}

void OutputsView::showErrors(const Runs& runs) {
  const ModelRun& copy = runs.copy();
  const std::vector<LayerError>& layers = copy.errors.layers;
  charts_->setVisible(!layers.empty());
  if (layers.empty()) return;
  std::vector<CurveChart::Point> points;
  points.reserve(layers.size());
  for (const LayerError& layer : layers)
    points.push_back({static_cast<double>(points.size()) + 0.5, layer.whole.stream});
  errors_->setColumns(layerLabels(layers.size()));
  errors_->setBound(copy.agreement.usualErrors, tr("usual for the dtypes"));
  errors_->setCurve(std::move(points), CurveChart::Scale::Logarithmic, [this](int layer) {
    const std::optional<Runs> shown = live_.runs();
    return shown ? tr("Layer %1\n%2").arg(layer).arg(qt(errorText(shown->copy(), layer))) : QString();
  });
  errors_->setMarked(copy.agreement.layer);
  const auto worst =
      std::ranges::max_element(layers, {}, [](const LayerError& layer) { return layer.whole.update; });
  chooseLayer(copy.agreement.layer.value_or(worst - layers.begin()));
}

void OutputsView::showLargestActivations(const Runs& runs) {
  const std::vector<double>& ofA = runs.of(kA).largestActivations;
  const std::vector<double>& ofB = runs.of(kB).largestActivations;
  if (runs.copy().errors.layers.empty()) return;
  std::vector<CurveChart::Point> points;
  std::optional<int> overflow;
  for (int layer = 0; layer < std::ssize(ofA); ++layer) {
    const double larger = std::isnan(ofB[layer]) ? NAN : std::max(ofA[layer], ofB[layer]);
    points.push_back({layer + 0.5, larger});
    if (!overflow && larger > kLargestF16) overflow = layer;
  }
  largest_->setColumns(layerLabels(ofA.size()));
  largest_->setBound(std::vector(ofA.size(), kLargestF16), tr("F16's limit"));
  largest_->setCurve(std::move(points), CurveChart::Scale::Logarithmic, [ofA, ofB](int layer) {
    return qt(
        fmt::format("Layer {}\n{} in A, {} in B", layer, rounded(ofA[layer], 5), rounded(ofB[layer], 5)));
  });
  largest_->setMarked(overflow);
}

void OutputsView::showText(const Runs& runs) {
  const Probe& probe = *runs.probe;
  TokenStrip::Pieces pieces;
  std::vector<double> heats;
  int worst = 0;
  const std::vector<Prediction>& predictions = runs.copy().predictions;
  for (int position = 0; position < std::min(std::ssize(probe.ids), kMostPieces); ++position) {
    pieces.emplace_back(pieceOf(*probe.tokenizer, probe.ids[position])).text.replace(u'␣', ' ');
    heats.push_back(heatOfKl(predictions[position].kl));
    if (predictions[position].kl > predictions[worst].kl) worst = position;
  }
  tokens_->setHotPieces(std::move(pieces), std::move(heats), worst);
}

void OutputsView::showCandidates(int position) {
  const std::optional<Runs> runs = live_.runs();
  if (!runs) return;
  const Probe& probe = *runs->probe;
  CandidateBars::Sides sides;
  for (const size_t side : {kA, kB}) {
    for (const LikelyToken& token : runs->of(side).predictions[position].top) {
      const bool isNext = position + 1 < std::ssize(probe.ids) && probe.ids[position + 1] == token.id;
      const QString text = pieceOf(*probe.tokenizer, token.id).text;
      sides[side].push_back({text.isEmpty() ? tr("id %1").arg(token.id) : text, token.probability, isNext});
    }
  }
  const QString kl = qt(rounded(runs->copy().predictions[position].kl, 2));
  candidates_->display(tr("KL %1 after “%2”").arg(kl, pieceOf(*probe.tokenizer, probe.ids[position]).text),
                       std::move(sides));
}

void OutputsView::chooseLayer(int layer) {
  const std::optional<Runs> runs = live_.runs();
  if (!runs) return;
  layer_ = layer;
  layerText_->setFacts({{{}, tr("Layer %1").arg(layer)}, {qt(errorText(runs->copy(), layer))}});
  errors_->setCurrent(layer);
}

void OutputsView::openActivations() {
  const std::optional<Runs> runs = live_.runs();
  if (!runs) return;
  emit activationsWanted(*runs, runs->copy().agreement.stepOf(layer_));
}

}  // namespace loupe
