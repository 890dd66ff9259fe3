#include "views/views/adapter/update_colours.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

QString percentText(double share) {
  return qt(rounded(100 * share, 3)) + '%';
}

}  // namespace

QString updateSizeText(const UpdateSize& size) {
  if (const auto share = size.relative()) return percentText(*share);
  return size.update ? qt(rounded(*size.update, 3)) : "";
}

UpdateColours::UpdateColours(const Adapter& adapter, std::shared_ptr<const std::vector<UpdateSize>> sizes,
                             std::vector<bool> faults)
    : sizes_(std::move(sizes)),
      isRelative_(sizes_ && std::ranges::any_of(
                                *sizes_, [](const UpdateSize& size) { return size.relative().has_value(); })),
      faults_(std::move(faults)) {
  // Marks on all would tell nothing that the verdict does not, and would hide the colours.
  if (std::ranges::count(faults_, false) == 0) faults_.flip();
  double largest = 0;
  for (int number = 0; const Adapter::Target& target : adapter.targets) {
    names_.push_back(target.weightName());
    largest = std::max(largest, measureOf(number++).value_or(0));
  }
  scale_ = {{.map = ColourMap::Viridis, .range = Interval{0, largest > 0 ? largest : 1}}, {}, false};
}

std::optional<double> UpdateColours::measureOf(int target) const {
  if (!sizes_) return std::nullopt;
  return isRelative_ ? (*sizes_)[target].relative() : (*sizes_)[target].update;
}

QString UpdateColours::textOf(double measure) const {
  return isRelative_ ? percentText(measure) : qt(rounded(measure, 3));
}

int UpdateColours::representativeOf(std::span<const int> targets) const {
  return std::ranges::max(targets, {}, [&](int target) {
    return std::pair<bool, std::optional<double>>(faults_[target], measureOf(target));
  });
}

Swatch UpdateColours::swatchFor(std::optional<double> measure, const QPalette& palette) const {
  if (!measure) return {{theme::faintText(palette), Qt::Dense7Pattern}};
  return {QColor(scale_.colourAt(shareOf(*measure, scale_.range())))};
}

Swatch UpdateColours::swatchOf(int target, const QPalette& palette) const {
  Swatch swatch = swatchFor(measureOf(target), palette);
  if (faults_[target]) swatch.outline = theme::severityColour(Severity::Error, palette);
  return swatch;
}

QString UpdateColours::describe(int target) const {
  QString name = qt(printable(names_[target], 300));
  if (!measureOf(target))
    return sizes_ ? name + tr("\nnot measured: ") + qt((*sizes_)[target].obstacle) : name;
  return name + '\n' +
         (isRelative_ ? tr("its update is %1 of it") : tr("its update has an RMS of %1"))
             .arg(updateSizeText((*sizes_)[target]));
}

void UpdateColours::explainIn(Legend& legend) const {
  std::vector<Legend::Entry> entries;
  std::string caveat;
  for (int target = 0; target < std::ssize(names_); ++target) {
    if (entries.empty() && !measureOf(target))
      entries.push_back({swatchFor({}, legend.palette()), tr("not measured")});
    if (caveat.empty() && measureOf(target)) caveat = (*sizes_)[target].caveat;
  }
  if (std::ranges::count(faults_, true) > 0)
    entries.push_back({{Qt::NoBrush, theme::severityColour(Severity::Error, legend.palette())}, tr("wrong")});
  const QString caption = (isRelative_ ? tr("RMS of the update over the base's") : tr("RMS of the update")) +
                          (caveat.empty() ? "" : qt(fmt::format(" ({})", caveat)));
  const Legend::Ramp ramp{caption, scale_, "0", textOf(scale_.range().high)};
  legend.display(entries, sizes_ ? std::optional(ramp) : std::nullopt);
}

}  // namespace loupe
