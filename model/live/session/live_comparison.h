#pragma once

#include <QObject>
#include <QTimer>

#include "model/answers/compare/judge/verdict.h"
#include "model/answers/probe/probe.h"
#include "model/live/session/job_queue.h"
#include "model/live/session/location.h"
#include "model/live/session/session.h"

namespace loupe {

/// A comparison of two documents that pairs them at once, fills in its measures as workers deliver them, and
/// starts again when a document is reloaded or the options change.
class LiveComparison : public QObject {
  Q_OBJECT

public:
  /// A document each, and a tensor each to compare just those. `rawCodes` then means the codes, and not the
  /// packed weight of the same name.
  using Sources = std::array<Location, 2>;

  /// A side that turned out to hold several models. Its source has no document until one is chosen.
  struct Folder {
    std::string path;
    std::vector<int> documents;
    /// The models of that side if it is at an address, where none is opened until it is chosen.
    std::vector<StoredModel> unopened;
  };

  LiveComparison(Session& session, Sources sources);

  const Sources& sources() const { return sources_; }
  const Comparison& comparison() const { return comparison_; }
  /// Nothing until every pair is measured.
  const std::optional<Verdict>& verdict() const { return verdict_; }
  /// Changes with each pairing, and so keeps the cached pictures of different ones apart.
  int revision() const { return revision_; }
  /// Set if the comparison has failed or was cancelled, and so will not finish.
  const std::optional<JobFailure>& failure() const { return failure_; }

  const std::array<Folder, 2>& folders() const { return folders_; }
  void choose(size_t side, int document);
  bool ordersByTime() const { return options_.ordersByTime; }
  void setOrdersByTime(bool ordersByTime);
  void swapSides();
  void setRules(std::string rules, bool appliesTransforms);
  /// Compares the stored tensors of packed weights, in place of the weights.
  void setRawCodes(bool rawCodes);
  bool hasPackedWeights() const;
  /// The path of a projector that stands beside the GGUF model, or nothing.
  const std::optional<std::string>& projector() const { return projector_; }
  void setProjector(std::optional<std::string> path);
  /// The path of an importance matrix, or nothing.
  const std::optional<std::string>& imatrix() const { return imatrix_; }
  void setImatrix(std::optional<std::string> path);
  /// The relative RMSE up to which a pair is close.
  void setTolerance(std::optional<double> tolerance);
  /// Goes on from where the measuring was cancelled.
  void resume();

  /// Those of the two models in a probe. The reference is the source, unless the sides were swapped since.
  struct Runs {
    std::shared_ptr<const Probe> probe;
    size_t other = 1;
    size_t sideOfReference = kA;

    const ModelRun& reference() const { return probe->runs.front(); }
    const ModelRun& copy() const { return probe->runs[other]; }
    const ModelRun& of(size_t side) const { return side == sideOfReference ? reference() : copy(); }
  };

  /// It is taken if it is of these very models, and then joins the verdict for as long as that holds.
  void setProbe(std::shared_ptr<const Probe> probe);
  std::optional<Runs> runs() const { return runsIn(probe_); }
  /// Says that the sides are the activations of those runs.
  void setJudgedRun(const Runs& runs);

signals:
  /// Comes before the pairs are replaced, and `paired` after.
  void aboutToPair();
  void paired();
  void measured();
  /// The measuring has ended, well or not.
  void finished();
  void probed();

private:
  using MeasuredPair = std::pair<size_t, Pair>;

  void pairAgain();
  void replace(Comparison comparison);
  void takeRelation(Comparison related);
  void collect();
  void judge();
  std::optional<Runs> runsIn(const std::shared_ptr<const Probe>& probe) const;
  void finish(std::optional<JobFailure> failure);

  Session& session_;
  Sources sources_;
  std::array<Folder, 2> folders_;
  CompareOptions options_{.unpacks = true};
  std::optional<std::string> projector_;
  std::optional<std::string> imatrix_;
  Comparison comparison_;
  std::optional<Verdict> verdict_;
  std::shared_ptr<const Probe> probe_;
  int revision_ = 0;
  std::optional<JobFailure> failure_;
  std::shared_ptr<Inbox<MeasuredPair>> inbox_;
  QTimer collecting_;
  JobSlot working_;
};

}  // namespace loupe
