#pragma once

#include "model/answers/compare/report/lineup.h"
#include "model/live/session/live_comparison.h"

namespace loupe {

/// Several copies of a model, each in a comparison with their source.
class LiveLineup : public QObject {
  Q_OBJECT

public:
  /// The first document is the source.
  LiveLineup(Session& session, std::vector<int> documents);

  const std::vector<int>& documents() const { return documents_; }
  size_t copyCount() const { return comparisons_.size(); }
  /// The source is its A.
  const LiveComparison& comparisonOf(size_t copy) const { return *comparisons_[copy]; }
  /// An entry for each copy.
  const Lineup& ranking() const { return ranking_; }
  /// How many comparisons have yet to end.
  int64_t pendingCount() const;
  bool isAnyCancelled() const;
  /// The first whose files have changed since it was opened. Null if there is none.
  const Document* staleDocument() const;

  /// The source first, and then the copies that have opened. Empty while any is opening.
  std::vector<ModelPtr> models() const;
  void setImatrix(const std::optional<std::string>& path);
  void setProbe(const std::shared_ptr<const Probe>& probe);
  void resume();

signals:
  void changed();

private:
  LineupEntry entryOf(size_t copy) const;
  void rank();

  Session& session_;
  std::vector<int> documents_;
  std::vector<std::unique_ptr<LiveComparison>> comparisons_;
  Lineup ranking_;
};

/// The same documents, but with the one that is most likely the source of the others in front: that with the
/// most bits for each weight, or among equals one that is no GGUF.
std::vector<int> withSourceFirst(const Session& session, std::vector<int> documents);
/// Those that look like one model on this machine in several precisions, with the source in front. It may be
/// empty.
std::vector<int> copiesAmong(const Session& session, std::span<const int> documents);

}  // namespace loupe
