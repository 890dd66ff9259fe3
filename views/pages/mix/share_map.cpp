#include "views/pages/mix/share_map.h"

#include <algorithm>
#include <cmath>

#include "model/answers/mix/mix_text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"

namespace loupe {

Interval rangeOfShares(const Mix& mix, size_t parent) {
  Interval range{0, 1};
  for (const TensorMix& tensor : mix.tensors) {
    if (tensor.areParentsTooAlike) continue;
    const double share = std::round(10 * tensor.fit.shares[parent]) / 10;
    range = {std::min(range.low, share), std::max(range.high, share)};
  }
  return range;
}

std::vector<const TensorInfo*> tensorsOfMix(const Mix& mix) {
  std::vector<const TensorInfo*> tensors(mix.tensors.size());
  std::ranges::transform(mix.tensors, tensors.begin(),
                         [](const TensorMix& each) { return each.side.tensor; });
  return tensors;
}

ShareMap::ShareMap(Legend& legend) : GridMap(tr("Shares by layer")), legend_(legend) {}

void ShareMap::display(std::shared_ptr<const Mix> mix, size_t parent, const QString& nameOfParent) {
  mix_ = mix ? std::move(mix) : std::make_shared<const Mix>();
  parent_ = parent;
  scale_ = {{.map = ColourMap::Viridis, .range = rangeOfShares(*mix_, parent)}, {}, false};
  setGrid(arrangeInLayers(tensorsOfMix(*mix_)));
  explainColours(nameOfParent);
}

void ShareMap::explainColours(const QString& nameOfParent) {
  std::vector<Legend::Entry> entries;
  if (mix_->countOf(TensorMix::Kind::Unexplained) > 0)
    entries.push_back({{Qt::NoBrush, theme::severityColour(Severity::Warning, palette())},
                       tr("more than rounding is left over")});
  if (std::ranges::any_of(mix_->tensors, &TensorMix::areParentsTooAlike))
    entries.push_back({unknownSwatch(), tr("the share is not known")});
  const Legend::Ramp ramp{tr("Share of %1").arg(nameOfParent), scale_, qt(shareText(scale_.range().low)),
                          qt(shareText(scale_.range().high))};
  legend_.display(entries, mix_->shares.empty() ? std::nullopt : std::optional(ramp));
}

Swatch ShareMap::unknownSwatch() const {
  return {theme::rule(palette())};
}

int ShareMap::representativeOf(Items tensors) const {
  return std::ranges::max(tensors, {}, [&](int number) {
    const TensorMix& tensor = mix_->tensors[number];
    return std::tuple(tensor.kind, tensor.hasOwnShares, !tensor.areParentsTooAlike);
  });
}

Swatch ShareMap::swatchOf(int tensor) const {
  const TensorMix& shown = mix_->tensors[tensor];
  Swatch swatch = unknownSwatch();
  if (!shown.areParentsTooAlike)
    swatch = {
        QColor(scale_.colourAt(std::clamp(shareOf(shown.fit.shares[parent_], scale_.range()), 0.0, 1.0)))};
  if (shown.kind == TensorMix::Kind::Unexplained)
    swatch.outline = theme::severityColour(Severity::Warning, palette());
  return swatch;
}

QString ShareMap::numberOf(int tensor) const {
  const TensorMix& shown = mix_->tensors[tensor];
  return shown.areParentsTooAlike ? QString() : qt(shareText(shown.fit.shares[parent_]));
}

QString ShareMap::describe(int tensor) const {
  const TensorMix& shown = mix_->tensors[tensor];
  QStringList lines{qt(shown.side.label()),
                    shown.areParentsTooAlike ? "" : tr("share %1").arg(numberOf(tensor)),
                    qt(remarkOn(shown))};
  lines.removeAll("");
  return lines.join('\n');
}

}  // namespace loupe
