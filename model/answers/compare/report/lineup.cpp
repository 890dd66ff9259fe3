#include "model/answers/compare/report/lineup.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace loupe {

Lineup::Lineup(std::vector<LineupEntry> entries) : entries_(std::move(entries)) {
  const auto allSoundOnesHave = [&](std::optional<double> LineupEntry::* measure) {
    const auto has = [&](const LineupEntry& entry) { return (entry.*measure).has_value(); };
    return std::ranges::any_of(entries_, has) && std::ranges::all_of(entries_, [&](const LineupEntry& entry) {
             return !entry.isSound || has(entry);
           });
  };
  if (allSoundOnesHave(&LineupEntry::weightedError)) measure_ = Measure::WeightedError;
  if (allSoundOnesHave(&LineupEntry::meanKl)) measure_ = Measure::Kl;
}

std::optional<double> Lineup::lossOf(size_t entry) const {
  constexpr std::array kMeasures{&LineupEntry::error, &LineupEntry::weightedError, &LineupEntry::meanKl};
  const std::optional<double> loss = entries_[entry].*kMeasures[static_cast<size_t>(measure_)];
  return std::isfinite(loss.value_or(NAN)) ? loss : std::nullopt;
}

std::optional<size_t> Lineup::betterThan(size_t entry) const {
  const std::optional<size_t> best = bestWithin(entries_[entry].bytes);
  if (!best || !lossOf(entry) || lossOf(*best) > lossOf(entry)) return std::nullopt;
  const bool isEqual = lossOf(*best) == lossOf(entry) && entries_[*best].bytes == entries_[entry].bytes;
  return isEqual ? std::nullopt : best;
}

std::optional<size_t> Lineup::bestWithin(int64_t bytes) const {
  const auto rankOf = [&](size_t entry) { return std::pair(lossOf(entry), entries_[entry].bytes); };
  std::optional<size_t> best;
  for (size_t entry = 0; entry < entries_.size(); ++entry) {
    if (!entries_[entry].isSound || !lossOf(entry) || entries_[entry].bytes > bytes) continue;
    if (!best || rankOf(entry) < rankOf(*best)) best = entry;
  }
  return best;
}

double bitsPerWeightOf(const Checkpoint& checkpoint) {
  const Totals totals = checkpoint.totalsOf(checkpoint.allTensors());
  return totals.parameters == 0
             ? 0
             : 8.0 * static_cast<double>(totals.bytes) / static_cast<double>(totals.parameters);
}

std::vector<size_t> likelyCopiesAmong(std::span<const Totals> totals) {
  constexpr size_t kFewestSizes = 3;
  // A converter adds or drops small tensors, such as the table of RoPE.
  constexpr double kMostGap = 1e-3;
  std::vector<size_t> largest;
  for (const Totals& example : totals) {
    std::vector<size_t> alike;
    std::set<int64_t> sizes;
    for (size_t other = 0; other < totals.size(); ++other) {
      const auto gap = static_cast<double>(std::abs(totals[other].parameters - example.parameters));
      if (gap >= kMostGap * static_cast<double>(example.parameters)) continue;
      alike.push_back(other);
      sizes.insert(totals[other].bytes);
    }
    if (sizes.size() >= kFewestSizes && alike.size() > largest.size()) largest = std::move(alike);
  }
  return largest;
}

}  // namespace loupe
