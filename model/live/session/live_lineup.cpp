#include "model/live/session/live_lineup.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/judge/losses.h"

namespace loupe {

LiveLineup::LiveLineup(Session& session, std::vector<int> documents)
    : session_(session), documents_(std::move(documents)) {
  for (const int copy : std::span(documents_).subspan(1)) {
    const LiveComparison::Sources sources{{{documents_.front()}, {copy}}};
    const LiveComparison* live =
        comparisons_.emplace_back(std::make_unique<LiveComparison>(session, sources)).get();
    for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished, &LiveComparison::probed})
      connect(live, signal, this, &LiveLineup::rank);
  }
  connect(&session, &Session::becameStale, this, &LiveLineup::changed);
  rank();
}

int64_t LiveLineup::pendingCount() const {
  return std::ranges::count_if(comparisons_,
                               [](const auto& live) { return !live->verdict() && !live->failure(); });
}

bool LiveLineup::isAnyCancelled() const {
  return std::ranges::any_of(
      comparisons_, [](const auto& live) { return live->failure().value_or(JobFailure()).cancelled; });
}

const Document* LiveLineup::staleDocument() const {
  for (const int id : documents_)
    if (const Document* document = session_.find(id); document && !document->staleness.isEmpty())
      return document;
  return nullptr;
}

std::vector<ModelPtr> LiveLineup::models() const {
  std::vector<ModelPtr> models;
  for (const int id : documents_) {
    const Document* document = session_.find(id);
    if (!document || document->isOpening() || (id == documents_.front() && !document->model)) return {};
    if (document->model) models.push_back(document->model);
  }
  return models;
}

void LiveLineup::setImatrix(const std::optional<std::string>& path) {
  for (const auto& live : comparisons_) live->setImatrix(path);
}

void LiveLineup::setProbe(const std::shared_ptr<const Probe>& probe) {
  for (const auto& live : comparisons_) live->setProbe(probe);
}

void LiveLineup::resume() {
  for (const auto& live : comparisons_)
    if (const auto& failure = live->failure(); failure && failure->cancelled) live->resume();
  rank();
}

LineupEntry LiveLineup::entryOf(size_t copy) const {
  const Document* document = session_.find(documents_[copy + 1]);
  if (!document || !document->checkpoint) return {};
  LineupEntry entry{document->model->stored()->fileBytes(), bitsPerWeightOf(*document->checkpoint)};
  const LiveComparison& live = *comparisons_[copy];
  if (const auto& verdict = live.verdict()) {
    entry.isSound = verdict->isSound();
    entry.error = overallErrorOf(live.comparison());
    entry.weightedError = overallWeightedErrorOf(live.comparison());
  }
  if (const auto runs = live.runs()) {
    entry.meanKl = runs->copy().meanKl;
    entry.sameTop = runs->copy().sameTop;
  }
  return entry;
}

void LiveLineup::rank() {
  std::vector<LineupEntry> entries(comparisons_.size());
  for (size_t copy = 0; copy < entries.size(); ++copy) entries[copy] = entryOf(copy);
  ranking_ = Lineup(std::move(entries));
  emit changed();
}

std::vector<int> withSourceFirst(const Session& session, std::vector<int> documents) {
  const auto rankOf = [&](int id) {
    const CheckpointPtr& checkpoint = session.find(id)->checkpoint;
    // A GGUF keeps its norms in F32, which must not make it finer than its source.
    return checkpoint ? std::pair(std::round(bitsPerWeightOf(*checkpoint)), !checkpoint->isGguf())
                      : std::pair(0.0, false);
  };
  const auto source = std::ranges::max_element(documents, {}, rankOf);
  std::rotate(documents.begin(), source, source + 1);
  return documents;
}

std::vector<int> copiesAmong(const Session& session, std::span<const int> documents) {
  if (documents.size() < 3) return {};
  std::vector<Totals> totals(documents.size());
  std::ranges::transform(documents, totals.begin(), [&](int id) {
    const Document& document = *session.find(id);
    if (!document.checkpoint || document.model->repository().isRemote()) return Totals();
    return document.checkpoint->totalsOf(document.checkpoint->allTensors());
  });
  std::vector<int> copies;
  for (const size_t position : likelyCopiesAmong(totals)) copies.push_back(documents[position]);
  return copies.empty() ? copies : withSourceFirst(session, copies);
}

}  // namespace loupe
