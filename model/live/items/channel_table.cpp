#include "model/live/items/channel_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/live/items/qt_text.h"

namespace loupe {

namespace {

/// Of the median distance. The mean of the older rows, rounded to BF16, lies about a hundredth of it from the
/// mean of all.
constexpr double kAtMeanShare = 0.03;

double finiteMedianOf(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle : std::midpoint(*middle, *std::max_element(values.begin(), middle));
}

}  // namespace

ChannelTable ChannelTable::measure(const CachedTensor& subject, const Plane& plane, Plane::Lines lines,
                                   const TensorAxes& axes, std::vector<double> importance, const Work& work) {
  const bool areTokens = axes.hasTokensAlong(plane.axisOf(lines));
  ChannelTable table{.channels = subject.channels(plane, lines, work.part(0, areTokens ? 0.3 : 1)),
                     .importance = std::move(importance)};
  std::vector<double> sizes;
  for (const Channel& channel : *table.channels) {
    const double weight = table.importance.empty() ? 1 : table.importance[sizes.size()];
    table.shares.push_back(std::isnan(channel.rms) ? 0 : weight * channel.rms * channel.rms);
    table.nonZero += channel.largest != 0 || channel.notFinite > 0 ? 1 : 0;
    table.damaged += channel.notFinite > 0 ? 1 : 0;
    sizes.push_back(channel.rms);
  }
  const double total = std::reduce(table.shares.begin(), table.shares.end());
  for (double& share : table.shares) share *= 100 / total;
  table.medianRms = finiteMedianOf(sizes);
  table.outliers =
      std::ranges::count_if(sizes, [&](double size) { return size > kOutlierFactor * table.medianRms; });
  if (!areTokens) return table;
  table.tokenizer = axes.tokenizer;
  table.distances = subject.distancesFromMean(plane, lines, work.part(0.3, 1));
  const double near = kAtMeanShare * finiteMedianOf(*table.distances);
  table.atMean = std::ranges::count_if(*table.distances, [&](double distance) { return distance < near; });
  return table;
}

QStringList ChannelTable::headings() {
  return {"Index",
          "Token",
          "RMS\nThe root mean square of its values",
          "× median\nIts RMS over the median of all",
          "Mean",
          "Largest\nThe largest magnitude in it",
          "From mean\nThe RMS of its distance from the mean of all tokens. An untrained one has little",
          "Importance\nHow strongly the imatrix's text drives this input",
          "Share\nIts part of the whole sum of squares, weighted by the importance if that is shown",
          "NaN, Inf"};
}

bool ChannelTable::has(Column column) const {
  switch (column) {
    case kToken:
    case kFromMean: return tokenizer != nullptr;
    case kOverMedian: return medianRms > 0;
    case kImportance: return !importance.empty();
    case kNotFinite: return damaged > 0;
    default: return true;
  }
}

double ChannelTable::numberAt(int64_t channel, Column column) const {
  if (!has(column)) return NAN;
  const Channel& measured = (*channels)[channel];
  switch (column) {
    case kRms: return measured.rms;
    case kOverMedian: return measured.rms / medianRms;
    case kMean: return measured.mean;
    case kLargest: return measured.largest;
    case kFromMean: return (*distances)[channel];
    case kImportance: return importance[channel];
    case kShare: return shares[channel];
    case kNotFinite: return static_cast<double>(measured.notFinite);
    default: return NAN;
  }
}

TableModel::Cell ChannelTable::cellAt(int64_t channel, Column column) const {
  if (column == kIndex) return {QString::number(channel), {}, roles::Emphasis::Faint};
  if (column == kNotFinite) return {QString::number((*channels)[channel].notFinite)};
  if (column == kToken) {
    if (!tokenizer || channel >= tokenizer->size) return {};
    const std::string token = tokenizer->spelling(tokenizer->at(channel));
    return {.text = withBlanksVisible(token), .whole = [token] { return qt(printable(token)); }};
  }
  const double number = numberAt(channel, column);
  if (std::isnan(number)) return {};
  const char* unit = column == kShare ? "%" : "";
  const bool isOutlier = column == kOverMedian && number > kOutlierFactor;
  return {qt(rounded(number, column == kShare || column == kOverMedian ? 3 : 4)) + unit,
          {},
          isOutlier ? roles::Emphasis::Strong : roles::Emphasis::Normal,
          [=] { return qt(exactText(number)) + unit; }};
}

}  // namespace loupe
