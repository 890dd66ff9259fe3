#include "views/pages/compare/divergence_view.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/judge/divergence.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/names/names.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/plot/curve_chart.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// The number of each layer where it begins, or else the position of each pair.
QStringList labelsAlong(const Comparison& comparison, const std::vector<int>& pairs) {
  QStringList labels;
  std::optional<int> last;
  for (const int pair : pairs) {
    const std::optional<int> layer = splitAtLayer(comparison.pairs[pair].mainSide().tensor->name).layer;
    labels << (layer && layer != last ? QString(last ? "%1" : "layer %1").arg(*layer) : QString());
    if (layer) last = layer;
  }
  for (int position = 0; !last && position < labels.size(); ++position) labels[position].setNum(position + 1);
  return labels;
}

}  // namespace

DivergenceView::DivergenceView(LiveComparison& live)
    : live_(live), chart_(new CurveChart(tr("Error in the order of running"))) {
  chart_->setObjectName("divergence");
  chart_->setMinimumHeight(8 * fontMetrics().height());
  order_->setObjectName("order");
  order_->addItems({tr("Automatic"), tr("File times")});
  QHBoxLayout* row = addControlRow(flushColumn(controls_));
  addCaptioned(row, tr("Order by"), order_,
               tr("Automatic takes the times of the files if they agree with the order of the layers, and "
                  "else the names"));
  row->addStretch();
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(controls_);
  column->addWidget(chart_, 1);
  offerPicture(chart_, tr("Error Curve"), {{chart_}});

  connect(order_, &QComboBox::activated, this, [this](int choice) { live_.setOrdersByTime(choice == 1); });
  connect(chart_, &TileMap::itemClicked, this, [this](int position) { emit pairClicked(pairs_[position]); });
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished})
    connect(&live, signal, this, &DivergenceView::refresh);
  refresh();
}

void DivergenceView::setCurrentPair(std::optional<int> pair) {
  current_ = pair;
  chart_->setCurrent(columnOf(pair));
}

std::optional<int> DivergenceView::columnOf(std::optional<int> pair) const {
  const auto found = std::ranges::find(pairs_, pair.value_or(-1));
  return found == pairs_.end() ? std::nullopt : std::optional(static_cast<int>(found - pairs_.begin()));
}

void DivergenceView::refresh() {
  const Comparison& comparison = live_.comparison();
  const Divergence divergence = comparison.divergence.value_or(Divergence());
  pairs_ = divergence.pairs;
  setHidden(!comparison.isOfDumps);
  const auto isFolder = [](const CheckpointPtr& side) { return side && side->isFolderOfTensors; };
  controls_->setVisible(std::ranges::any_of(comparison.checkpoints, isFolder));
  order_->setCurrentIndex(live_.ordersByTime() ? 1 : 0);

  std::vector<CurveChart::Point> points;
  for (const int number : pairs_) {
    const Pair& pair = comparison.pairs[number];
    const bool hasError = pair.difference() && pair.difference()->unequalNotFinite == 0;
    points.push_back({static_cast<double>(points.size()) + 0.5, hasError ? pair.errorFromA() : NAN});
  }
  chart_->setTitle(tr("Error, %1").arg(qt(std::string(orderText(divergence.order)))));
  chart_->setColumns(labelsAlong(comparison, pairs_));
  chart_->setCurve(std::move(points), CurveChart::Scale::Logarithmic, [this](int column) {
    const Pair& pair = live_.comparison().pairs[pairs_[column]];
    return qt(fmt::format("{}\n{}{}\n{}", pair.mainSide().label(), statusText(pair.status()),
                          pair.errorFromA() > 0 ? ", error " + rounded(pair.errorFromA(), 3) : "",
                          remarksOf(pair)))
        .trimmed();
  });
  chart_->setMarked(columnOf(divergence.jump));
  setCurrentPair(current_);
}

}  // namespace loupe
