#include "model/answers/tracing/tracing.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "model/answers/tracing/first_values.h"
#include "model/answers/tracing/segment_transforms.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// Whether rows or columns are followed in the source, and then in the target.
using Directions = std::pair<Lines, Lines>;
constexpr auto kDirections = std::to_array<Directions>({{Lines::Rows, Lines::Rows},
                                                        {Lines::Columns, Lines::Rows},
                                                        {Lines::Rows, Lines::Columns},
                                                        {Lines::Columns, Lines::Columns},
                                                        {Lines::Values, Lines::Values}});

enum class Method : uint8_t {
  WideLines,      ///< finds a target's source by their first values, and follows its lines if no known layout
                  ///< fits
  NarrowInOrder,  ///< tries each source as it is
  NarrowLearned,  ///< and in the layouts that wide lines have shown, as a bias follows its weight
  Anywhere,       ///< looks for a target's first line among all the lines of each source
  ByPosition,     ///< pairs what is too plain to tell apart: constants, and tensors of a few values
};

struct Stage {
  Method method;
  Strictness strictness;

  bool isWide() const { return method == Method::WideLines || method == Method::Anywhere; }
};

/// From the surest to the least sure.
constexpr auto kStages = std::to_array<Stage>({{Method::WideLines, Strictness::AsDTypesAllow},
                                               {Method::NarrowInOrder, Strictness::Exact},
                                               {Method::NarrowLearned, Strictness::Exact},
                                               {Method::NarrowLearned, Strictness::AsDTypesAllow},
                                               {Method::Anywhere, Strictness::AsDTypesAllow},
                                               {Method::WideLines, Strictness::Loose},
                                               {Method::NarrowLearned, Strictness::Loose},
                                               {Method::ByPosition, Strictness::AsDTypesAllow}});

/// Fewer agree by chance.
constexpr int64_t kFewestTellingValues = 4;
constexpr int64_t kFewestLooseValues = 16;

struct Entry : LineUsage {
  /// One for each kind of Lines. Each is read when it is first needed.
  std::array<std::unique_ptr<FirstValues>, 3> firstValues;
};

struct Candidate {
  Entry* entry;
  LineGeometry geometry;
};

/// A tensor, its first free line and which way its lines run.
using StartOfLines = std::tuple<const Entry*, int64_t, Lines>;

StartOfLines startOf(const Candidate& candidate) {
  return {candidate.entry, candidate.entry->firstFree, candidate.geometry.lines};
}

struct Proposal {
  const Candidate* source = nullptr;
  Segments segments;
  double error = INFINITY;
};

class Search {
public:
  Search(std::span<const TensorInfo* const> sources, std::span<const TensorInfo* const> targets,
         const TracingOptions& options, const Work& work)
      : sources_(entriesOf(sources, options)),
        targets_(entriesOf(targets, options)),
        work_(work),
        budget_(options.comparisons + static_cast<int64_t>(std::min(valuesOf(targets_) / 8, 1e18)),
                work.stop),
        total_(valuesOf(targets_)) {}

  Tracing run() {
    try {
      for (const Stage& stage : kStages) {
        stage_ = stage;
        if (stage.method == Method::ByPosition && found_.pieces.empty()) break;
        tried_.clear();
        // A piece that is found uncovers the next, perhaps for a target that has had its turn.
        for (size_t next = 0; next < kDirections.size();) next = pass(kDirections[next]) ? 0 : next + 1;
      }
    } catch (const SearchBudget::Spent&) {
      found_.reachedLimit = true;
    }
    return std::move(found_);
  }

private:
  static std::vector<Entry> entriesOf(std::span<const TensorInfo* const> tensors,
                                      const TracingOptions& options) {
    std::vector<Entry> entries;
    for (const TensorInfo* tensor : tensors)
      if (!tensor->fault && tensor->count() > 0) entries.push_back({{tensor, options.noiseOf(*tensor)}});
    return entries;
  }

  static double valuesOf(const std::vector<Entry>& entries) {
    double sum = 0;
    for (const Entry& entry : entries) sum += entry.tensor->count();
    return sum;
  }

  std::vector<Candidate> candidatesAmong(std::vector<Entry>& entries, Lines lines) {
    budget_.spend(std::ssize(entries));
    std::vector<Candidate> candidates;
    for (Entry& entry : entries) {
      if (!entry.offers(lines)) continue;
      const LineGeometry geometry = LineGeometry::of(entry.tensor->shape, lines);
      if (geometry.isWide() == stage_.isWide()) candidates.push_back({&entry, geometry});
    }
    return candidates;
  }

  /// Whether it found anything.
  bool pass(Directions directions) {
    if (stage_.method == Method::ByPosition && directions.first != Lines::Values) return false;
    std::map<int64_t, std::vector<Candidate>> sourcesByWidth;
    for (const Candidate& source : candidatesAmong(sources_, directions.first))
      sourcesByWidth[source.geometry.width].push_back(source);
    const size_t before = found_.pieces.size();
    for (const Candidate& target : candidatesAmong(targets_, directions.second)) {
      std::vector<Candidate>& sources = sourcesByWidth[target.geometry.width];
      while (!target.entry->isUsedUp && accept(propose(sources, target), target))
        std::erase_if(sources, [](const Candidate& source) { return source.entry->isUsedUp; });
    }
    return found_.pieces.size() > before;
  }

  const FirstValues& firstValuesOf(const Candidate& candidate) {
    auto& first = candidate.entry->firstValues[static_cast<size_t>(candidate.geometry.lines)];
    if (!first)
      first = std::make_unique<FirstValues>(
          FirstValues::of(*candidate.entry, candidate.geometry.lines, work_.stop));
    return *first;
  }

  /// Returns whether the best is now so good that no other source need be tried.
  bool keepIfBetter(const Candidate& source, const Candidate& target, Proposal& best) {
    Proposal proposal{&source};
    errorIn([&] { proposal.segments = segmentsOf(source, target); });
    if (proposal.segments.empty()) return false;
    proposal.error =
        std::ranges::max(proposal.segments, {}, [](const Segment& each) { return each.fit.error; }).fit.error;
    const bool isPlain = !proposal.segments.front().fit.change;
    // Of two that fit as well, the one that needs no arithmetic.
    if (!isPlain) proposal.error += kExactError;
    if (proposal.error < best.error) best = std::move(proposal);
    return best.error < kExactError;
  }

  Proposal propose(const std::vector<Candidate>& sources, const Candidate& target) {
    budget_.spend(std::ssize(sources));
    Proposal best;
    if (stage_.method == Method::WideLines) {
      for (const Candidate* source : mostAlike(sources, target))
        if (keepIfBetter(*source, target, best)) break;
      return best;
    }
    if (stage_.method != Method::Anywhere) {
      for (const Candidate& source : sources)
        if (mayFit(source, target) && keepIfBetter(source, target, best)) break;
      return best;
    }

    // Searching anywhere reads a little of every line, so it goes on only while it pays.
    constexpr int kMostVainSearches = 4;
    if (vainSearches_ >= kMostVainSearches || sources.empty() || target.geometry.rank < 2) return best;
    for (auto source = sources.begin(); source != sources.end() && !best.source; ++source)
      if (mayFit(*source, target)) keepIfBetter(*source, target, best);
    vainSearches_ = best.source ? 0 : vainSearches_ + 1;
    return best;
  }

  std::vector<const Candidate*> mostAlike(const std::vector<Candidate>& sources, const Candidate& target) {
    constexpr size_t kMostRivals = 3;
    constexpr float kLeastCorrelation = 0.6F;
    // One that is nearly as alike as the best may be a sibling, such as an expert with the same start.
    constexpr float kNearly = 0.05F;
    std::vector<std::pair<float, const Candidate*>> ranked;
    for (const Candidate& source : sources) {
      if (source.geometry.rank < 2 && target.geometry.rank < 2) continue;
      const float correlation = firstValuesOf(source).correlationWith(firstValuesOf(target));
      if (correlation < (ranked.size() == kMostRivals ? ranked.back().first : kLeastCorrelation)) continue;
      ranked.emplace(std::ranges::find_if(ranked, [&](const auto& each) { return each.first < correlation; }),
                     correlation, &source);
      ranked.resize(std::min(ranked.size(), kMostRivals));
    }
    std::vector<const Candidate*> rivals;
    for (const auto& [correlation, source] : ranked) {
      if (correlation <= ranked.front().first - kNearly) break;
      if (tried_.emplace(startOf(*source), startOf(target)).second) rivals.push_back(source);
    }
    return rivals;
  }

  /// Rules out most narrow sources without reading any more.
  bool mayFit(const Candidate& source, const Candidate& target) {
    if (stage_.method == Method::Anywhere) return source.geometry.rank > 1;
    const Shape& shape = source.entry->tensor->shape;
    const int64_t values = source.geometry.width * std::min(source.geometry.count - source.entry->takenLines,
                                                            target.geometry.count - target.entry->firstFree);
    if (source.geometry.lines == Lines::Values && source.geometry.count != target.geometry.count)
      return false;
    if (stage_.method == Method::ByPosition) {
      if (withoutOnes(shape) != withoutOnes(target.entry->tensor->shape)) return false;
    } else if (values <
               (stage_.strictness == Strictness::Loose ? kFewestLooseValues : kFewestTellingValues)) {
      return false;
    }
    const bool isWhole =
        source.geometry.count == target.geometry.count && !source.entry->lines && !target.entry->lines;
    if (stage_.strictness == Strictness::Loose && !isWhole) return false;
    if (layoutsFor(source, target).size() > 1) return true;

    budget_.spend(40);
    const std::span ofSource(firstValuesOf(source).values);
    const std::span ofTarget(firstValuesOf(target).values);
    const size_t count = std::min(ofSource.size(), ofTarget.size());
    if (count == 0) return false;
    // One constant is as good a source as another, so only the last stage pairs them.
    const bool isAllConstant = isWhole && std::cmp_equal(count, values) && isConstant(ofTarget);
    if (isAllConstant && stage_.method != Method::ByPosition) return false;
    const PairedSamples samples{ofSource.first(count), ofTarget.first(count), kWindow,
                                stage_.strictness == Strictness::Loose};
    return bestFit(samples).error <= 1.5 * toleranceFor(stage_.strictness, *source.entry, *target.entry);
  }

  /// The lines in their order, and then what has served for as many lines before.
  std::vector<std::vector<StridedRange>> layoutsFor(const Candidate& source, const Candidate& target) const {
    const int64_t first = source.entry->firstFree;
    const int64_t length = std::min(source.geometry.count - source.entry->takenLines,
                                    target.geometry.count - target.entry->firstFree);
    std::vector<std::vector<StridedRange>> layouts{{StridedRange::run(first, length)}};
    if (stage_.method == Method::NarrowInOrder || source.geometry.lines == Lines::Values) return layouts;
    if (source.geometry.count == 2 * length && first < 2 && !stage_.isWide() && source.geometry.rank > 1)
      layouts.push_back({{first, {{length, 2}}}});
    for (auto [each, end] = learned_.equal_range({source.geometry.count, first, length}); each != end; ++each)
      layouts.push_back(each->second);
    return layouts;
  }

  Segments segmentsOf(const Candidate& source, const Candidate& target) {
    Attempt attempt(*source.entry, source.geometry.lines, *target.entry, target.geometry.lines,
                    stage_.strictness, budget_);
    Segments best;
    for (const std::vector<StridedRange>& layout : stage_.method == Method::Anywhere
                                                       ? std::vector<std::vector<StridedRange>>()
                                                       : layoutsFor(source, target)) {
      Segments segments = attempt.test(layout);
      if (!segments.empty() && (best.empty() || 2 * segments.front().fit.error < best.front().fit.error))
        best = std::move(segments);
      if (!best.empty() && stage_.isWide() && stage_.strictness != Strictness::Loose) break;
    }
    // Parts of one weight may have factors of their own, and samples would miss a small part.
    const auto change = best.empty() ? std::nullopt : best.front().fit.change;
    const bool isScaled = change && change->kind == Transform::Kind::Scale;
    if (stage_.isWide() && (best.empty() || isScaled)) {
      using Start = Attempt::Start;
      Segments followed =
          attempt.follow(stage_.method == Method::Anywhere ? Start::Anywhere : Start::AtFirstFreeLine);
      if (!followed.empty()) best = std::move(followed);
    }
    if (stage_.method != Method::ByPosition && std::ranges::all_of(best, &Segment::isConstant)) return {};
    return best;
  }

  bool accept(const Proposal& proposal, const Candidate& target) {
    if (!proposal.source) return false;
    const Candidate& source = *proposal.source;
    std::vector<TracedPiece> pieces;
    std::vector<StridedRange> layout;
    int64_t length = 0;
    for (const Segment& segment : proposal.segments) {
      auto piece = pieceOf(segment, *source.entry->tensor, source.geometry.lines, *target.entry->tensor,
                           target.geometry.lines, target.entry->firstFree + length);
      if (!piece) return false;
      pieces.push_back(std::move(*piece));
      layout.push_back(segment.range);
      length += segment.range.size();
    }
    learn({source.geometry.count, source.entry->firstFree, length}, layout);
    for (const StridedRange& range : layout) source.entry->take(source.geometry, range);
    target.entry->take(target.geometry, StridedRange::run(target.entry->firstFree, length));
    source.entry->firstValues = {};
    target.entry->firstValues = {};
    std::ranges::move(pieces, std::back_inserter(found_.pieces));
    work_.report((done_ += length * target.geometry.width) / total_);
    return true;
  }

  /// The source's lines, its first free one, and how many are taken.
  using LayoutKey = std::array<int64_t, 3>;

  void learn(const LayoutKey& key, const std::vector<StridedRange>& layout) {
    constexpr int64_t kMostLayouts = 8;
    const auto [first, end] = learned_.equal_range(key);
    const bool isPlain = layout.size() == 1 && layout.front().isRun() && layout.front().start == key[1];
    if (!isPlain && std::distance(first, end) < kMostLayouts &&
        std::none_of(first, end, [&](const auto& each) { return each.second == layout; }))
      learned_.emplace(key, layout);
  }

  std::vector<Entry> sources_;
  std::vector<Entry> targets_;
  const Work& work_;
  SearchBudget budget_;
  double total_;
  double done_ = 0;
  Stage stage_{};
  std::multimap<LayoutKey, std::vector<StridedRange>> learned_;
  std::set<std::pair<StartOfLines, StartOfLines>> tried_;
  int vainSearches_ = 0;
  Tracing found_;
};

}  // namespace

Tracing traceValues(std::span<const TensorInfo* const> sources, std::span<const TensorInfo* const> targets,
                    const TracingOptions& options, const Work& work) {
  return Search(sources, targets, options, work).run();
}

}  // namespace loupe
