#include "views/pages/compare/change_diagram.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/results/pair_text.h"
#include "model/answers/compare/results/places.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// Any of these outranks every size of change.
constexpr double kRankOfOtherStructure = 1e30;
constexpr double kRankOfSuspect = 2e30;

bool isBuiltOtherwise(const Pair& pair) {
  return pair.status() == PairStatus::OnlyA || pair.status() == PairStatus::OtherShape;
}

double sizeOfChange(const Pair& pair) {
  const double change = pair.differs() ? pair.errorFromA() : 0;
  return std::isfinite(change) ? change : 0;
}

double rankOfChange(const Pair& pair) {
  if (isBuiltOtherwise(pair)) return kRankOfOtherStructure;
  return pair.standsOut() ? kRankOfSuspect : sizeOfChange(pair);
}

QString noteOnChange(const Pair& pair) {
  if (pair.status() == PairStatus::OtherShape)
    return ChangeDiagram::tr("In B its shape is %1").arg(qt(bracketed(pair.side(kB).shape())));
  if (sizeOfChange(pair) > 0)
    return ChangeDiagram::tr("B differs by %1").arg(qt(percentText(sizeOfChange(pair))));
  return asSentence(qt(statusText(pair.status())));
}

}  // namespace

ChangeDiagram::ChangeDiagram(const LiveComparison& live, JobQueue& jobs) : live_(live), drawing_(jobs) {
  remark_->setObjectName("structures");
  QVBoxLayout* sheet = addSheet(this, tr("Diagram"));
  sheet->addWidget(remark_);
  sheet->addWidget(view_);
  sheet->addStretch();
  connect(&live, &LiveComparison::aboutToPair, this, &ChangeDiagram::forget);
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished})
    connect(&live, signal, this, &ChangeDiagram::refresh);
  connect(view_, &DiagramView::tensorClicked, this, [this](TensorId tensor) {
    if (const std::optional<int> pair = pairs_[tensor]) emit pairClicked(*pair);
  });
}

void ChangeDiagram::showEvent(QShowEvent* /*event*/) {
  refresh();
}

void ChangeDiagram::forget() {
  drawing_.abandon();
  view_->clear();
  drawn_ = {};
  pairs_.clear();
}

void ChangeDiagram::refresh() {
  const ModelPtr& model = live_.comparison().models[kA];
  if (!isVisible() || !model || drawing_.isBusy()) return;
  if (drawn_.diagram) {
    findPairs();
    return view_->recolour();
  }
  drawing_.start(
      [model](const Work& work) {
        Drawn drawn{std::make_shared<const diagram::Diagram>(diagram::diagramOf(examine(model, work), work))};
        const Checkpoint& checkpoint = *drawn.diagram->checkpoint;
        for (const TensorId id : checkpoint.allTensors())
          drawn.idsByName.emplace(checkpoint.tensor(id).name, id);
        return drawn;
      },
      [this](Drawn drawn) {
        drawn_ = std::move(drawn);
        findPairs();
        view_->display(drawn_.diagram, tr("How A is built"),
                       {tr("Difference"), [this] { return colouringByChange(); }, true});
      });
}

void ChangeDiagram::findPairs() {
  const std::vector<Pair>& pairs = live_.comparison().pairs;
  pairs_.assign(drawn_.diagram->checkpoint->tensors.size(), std::nullopt);
  for (int number = 0; number < std::ssize(pairs); ++number) {
    const TensorInfo* tensor = pairs[number].side(kA).tensor;
    const auto found = tensor ? drawn_.idsByName.find(tensor->name) : drawn_.idsByName.end();
    if (found == drawn_.idsByName.end()) continue;
    const Pair* former = pairOf(found->second);
    if (!former || rankOfChange(pairs[number]) > rankOfChange(*former)) pairs_[found->second] = number;
  }
  listWhatOnlyBHas();
}

void ChangeDiagram::listWhatOnlyBHas() {
  TensorList all;
  TensorList own;
  for (const Pair& pair : live_.comparison().pairs)
    if (pair.status() == PairStatus::OnlyB) own.push_back(pair.side(kB).tensor);
  if (const CheckpointPtr& ofB = live_.comparison().checkpoints[kB]; ofB && !own.empty())
    all = pointersTo(ofB->tensors);
  const bool isDrawn = !drawn_.diagram->stacks.empty();
  remark_->setVisible(!own.empty() || !isDrawn);
  if (!isDrawn)
    remark_->setHint(tr("A has no numbered layers to draw"));
  else if (!own.empty())
    remark_->setFacts({{tr("Only B has"), qt(placesText(own, all))}});
}

const Pair* ChangeDiagram::pairOf(TensorId tensor) const {
  const std::optional<int> pair = pairs_[tensor];
  return pair ? &live_.comparison().pairs[*pair] : nullptr;
}

diagram::Colouring ChangeDiagram::colouringByChange() const {
  const QColor otherwise = theme::severityColour(Severity::Warning, palette());
  const QColor suspect = theme::severityColour(Severity::Error, palette());
  double largest = 0;
  bool hasOtherStructure = false;
  bool hasSuspects = false;
  for (const Pair& pair : live_.comparison().pairs) {
    if (rankOfChange(pair) < kRankOfOtherStructure) largest = std::max(largest, sizeOfChange(pair));
    hasOtherStructure = hasOtherStructure || isBuiltOtherwise(pair);
    hasSuspects = hasSuspects || rankOfChange(pair) == kRankOfSuspect;
  }

  diagram::Colouring colouring;
  colouring.tintOf = [=, this, ramp = diagram::rampOfShares()](TensorId tensor) -> diagram::Tint {
    const double rank = pairOf(tensor) ? rankOfChange(*pairOf(tensor)) : 0;
    if (rank >= kRankOfOtherStructure) return {rank == kRankOfSuspect ? suspect : otherwise, rank, true};
    return rank > 0 ? diagram::Tint{ramp.colourAt(rank / largest), rank, false, rank / largest}
                    : diagram::Tint();
  };
  colouring.noteOn = [this](TensorId tensor) {
    return pairOf(tensor) ? noteOnChange(*pairOf(tensor)) : QString();
  };
  // These are the words and numbers of the layer map.
  const QString measure = live_.comparison().isRelationKnown() ? tr("Change") : tr("Error");
  if (largest > 0) colouring.ramp = {measure, diagram::rampOfShares(), "0", qt(rounded(largest, 3))};
  if (hasSuspects) colouring.legend.push_back({{suspect}, tr("stands out")});
  if (hasOtherStructure) colouring.legend.push_back({{otherwise}, tr("B lacks it, or has another shape")});
  colouring.legend.push_back({{theme::rule(palette())}, tr("unchanged or not measured")});
  return colouring;
}

}  // namespace loupe
