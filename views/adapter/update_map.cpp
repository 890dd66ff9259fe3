#include "views/adapter/update_map.h"

#include <algorithm>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/plot/axes.h"
#include "views/theme/theme.h"

namespace loupe {
namespace {

QString percentText(double share) {
  return qt(rounded(100 * share, 3)) + '%';
}

Swatch unmeasuredSwatch(const QPalette& palette) {
  return {{theme::faintText(palette), Qt::Dense7Pattern}};
}

}  // namespace

QString updateSizeText(const UpdateSize& size) {
  if (const auto share = size.relative()) return percentText(*share);
  return size.update ? qt(rounded(*size.update, 3)) : "";
}

UpdateMap::UpdateMap(Legend& legend) : GridMap(tr("Updates by layer")), legend_(legend) {}

void UpdateMap::display(const std::shared_ptr<const Examination>& model,
                        std::shared_ptr<const std::vector<UpdateSize>> sizes, std::vector<bool> faults) {
  clear();
  const std::optional<Adapter>& adapter = model->adapter;
  if (!adapter) return;
  for (const Adapter::Target& target : adapter->targets) {
    const std::string caveat = target.update ? model->tensor(*target.update).caveat : "";
    weights_.push_back({.name = target.weightName(), .shape = target.shape, .caveat = caveat});
  }
  sizes_ = std::move(sizes);
  faults_ = std::move(faults);
  // Marks on all would tell nothing that the verdict does not, and would hide the colours.
  if (std::ranges::count(faults_, false) == 0) faults_.flip();
  isRelative_ = sizes_ && std::ranges::any_of(
                              *sizes_, [](const UpdateSize& size) { return size.relative().has_value(); });

  double largest = 0;
  bool anyUnmeasured = false;
  for (int target = 0; target < std::ssize(weights_); ++target) {
    largest = std::max(largest, measureOf(target).value_or(0));
    anyUnmeasured = anyUnmeasured || !measureOf(target);
  }
  scale_ = {{.map = ColourMap::Viridis, .range = Interval{0, largest > 0 ? largest : 1}}, {}, false};
  const auto flagged = std::ranges::find_if_not(weights_, &std::string::empty, &TensorInfo::caveat);
  const QString caption = (isRelative_ ? tr("RMS of the update over the base's") : tr("RMS of the update")) +
                          (flagged == weights_.end() ? "" : qt(fmt::format(" ({})", flagged->caveat)));
  const Legend::Ramp ramp{caption, scale_, "0", isRelative_ ? percentText(largest) : qt(rounded(largest, 3))};
  std::vector<Legend::Entry> entries;
  if (anyUnmeasured) entries.push_back({unmeasuredSwatch(palette()), tr("not measured")});
  if (std::ranges::count(faults_, true) > 0)
    entries.push_back({{Qt::NoBrush, theme::severityColour(Severity::Error, palette())}, tr("wrong")});
  legend_.display(entries, sizes_ ? std::optional(ramp) : std::nullopt);
  setGrid(arrangeInLayers(pointersTo(weights_)));
}

void UpdateMap::clear() {
  setGrid({});
  weights_.clear();
  sizes_.reset();
}

std::optional<double> UpdateMap::measureOf(int target) const {
  if (!sizes_) return std::nullopt;
  return isRelative_ ? (*sizes_)[target].relative() : (*sizes_)[target].update;
}

int UpdateMap::representativeOf(Items targets) const {
  return std::ranges::max(targets, {}, [&](int target) {
    return std::pair<bool, std::optional<double>>(faults_[target], measureOf(target));
  });
}

Swatch UpdateMap::swatchOf(int target) const {
  const auto measure = measureOf(target);
  Swatch swatch = measure ? Swatch{QColor(scale_.colourAt(shareOf(*measure, scale_.range())))}
                          : unmeasuredSwatch(palette());
  if (faults_[target]) swatch.outline = theme::severityColour(Severity::Error, palette());
  return swatch;
}

QString UpdateMap::describe(int target) const {
  QString name = qt(printable(weights_[target].name, 300));
  if (!measureOf(target))
    return sizes_ ? name + tr("\nnot measured: ") + qt((*sizes_)[target].obstacle) : name;
  return name + '\n' +
         (isRelative_ ? tr("its update is %1 of it") : tr("its update has an RMS of %1"))
             .arg(updateSizeText((*sizes_)[target]));
}

}  // namespace loupe
