#include "model/live/session/live_comparison.h"

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/measure/importance.h"
#include "model/answers/compare/measure/measuring.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/relate/relating.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

TensorId tensorOf(const Checkpoint& checkpoint, const Location& source) {
  const std::string name = source.tensor.value_or("");
  for (const TensorId id : source.rawCodes ? checkpoint.allWithExtras() : TensorIds())
    if (checkpoint.isExtra(id) && checkpoint.tensor(id).name == name) return id;
  if (const auto id = source.rawCodes ? std::nullopt : checkpoint.findTensor(name)) return *id;
  throw Error("there is no tensor '{}'", printable(name, 200));
}

CompareOptions withProjector(CompareOptions options, const std::optional<std::string>& path,
                             const Work& work) {
  try {
    if (path) options.projector = openModel(*path, work);
  } catch (const Error& error) {
    throw Error("{}: {}", printable(path.value_or("")), error.what());
  }
  return options;
}

CompareOptions withImportance(CompareOptions options, const std::optional<std::string>& path) {
  try {
    if (path) options.importance = std::make_shared<Importance>(*path);
  } catch (const Error& error) {
    throw Error("{}: {}", printable(path.value_or("")), error.what());
  }
  return options;
}

}  // namespace

LiveComparison::LiveComparison(Session& session, Sources sources)
    : session_(session), sources_(std::move(sources)), working_(session.jobs(), tr("Comparing")) {
  collecting_.setInterval(100);
  connect(&collecting_, &QTimer::timeout, this, &LiveComparison::collect);
  connect(&session, &Session::loaded, this, [this](int id) {
    if (std::ranges::count(sources_, id, &Location::document) > 0) pairAgain();
  });
  connect(&session, &Session::split, this, [this](int id, const std::vector<int>& documents) {
    for (const size_t side : {kA, kB}) {
      if (sources_[side].document != id) continue;
      folders_[side] = {session_.find(id)->chosen.path, documents};
      choose(side, 0);
    }
  });
  connect(&session, &Session::superseded, this, [this](int id, int successor) {
    for (Location& source : sources_) {
      if (source.document != id) continue;
      source.document = successor;
      pairAgain();
    }
  });
  pairAgain();
}

void LiveComparison::choose(size_t side, int document) {
  sources_[side].document = document;
  pairAgain();
}

void LiveComparison::setOrdersByTime(bool ordersByTime) {
  if (std::exchange(options_.ordersByTime, ordersByTime) != ordersByTime) pairAgain();
}

void LiveComparison::swapSides() {
  std::swap(folders_[kA], folders_[kB]);
  std::swap(sources_[kA], sources_[kB]);
  pairAgain();
}

void LiveComparison::setRules(std::string rules, bool appliesTransforms) {
  options_.appliesTransforms = appliesTransforms;
  options_.rules = std::move(rules);
  pairAgain();
}

void LiveComparison::setRawCodes(bool rawCodes) {
  options_.unpacks = !rawCodes;
  pairAgain();
}

void LiveComparison::setProjector(std::optional<std::string> path) {
  if (path == projector_) return;
  projector_ = std::move(path);
  pairAgain();
}

void LiveComparison::setImatrix(std::optional<std::string> path) {
  if (path == imatrix_) return;
  imatrix_ = std::move(path);
  pairAgain();
}

void LiveComparison::setTolerance(std::optional<double> tolerance) {
  if (std::exchange(options_.largestRelativeRmse, tolerance) != tolerance) pairAgain();
}

bool LiveComparison::hasPackedWeights() const {
  return !sources_[kA].tensor && std::ranges::any_of(sources_, [&](const Location& source) {
    const Document* document = session_.find(source.document);
    return document && document->checkpoint &&
           std::ranges::any_of(document->checkpoint->tensors, &TensorInfo::isPackedWeight);
  });
}

void LiveComparison::pairAgain() {
  working_.abandon();
  replace({});
  ModelPair models;
  for (const size_t side : {kA, kB}) {
    if (const Document* listing = session_.find(sources_[side].document);
        listing && !listing->modelsOnOffer.empty()) {
      folders_[side] = {listing->chosen.path, {}, listing->modelsOnOffer};
      sources_[side].document = 0;
    }
  }
  for (const size_t side : {kA, kB}) {
    if (sources_[side].document == 0)
      return finish(JobFailure{tr("%1 holds %2 models; choose which to compare")
                                   .arg(side == kA ? "A" : "B")
                                   .arg(folders_[side].documents.size() + folders_[side].unopened.size())});
    const Document* document = session_.find(sources_[side].document);
    if (document && !document->error.isEmpty())
      return finish(JobFailure{QString("%1: %2").arg(side == kA ? "A" : "B", document->error)});
    models[side] = document ? document->model : nullptr;
  }
  if (!models[kA] || !models[kB]) return;
  working_.start(
      [models, a = sources_[kA], b = sources_[kB], options = options_, projector = projector_,
       imatrix = imatrix_](const Work& work) {
        const CompareOptions weighted = withImportance(options, imatrix);
        if (!a.tensor || !b.tensor) return pairModels(models, withProjector(weighted, projector, work), work);
        Comparison lone =
            pairTensors(models, {tensorOf(*models[kA]->unpacked(), a), tensorOf(*models[kB]->unpacked(), b)});
        lone.options.largestRelativeRmse = weighted.largestRelativeRmse;
        lone.options.importance = weighted.importance;
        return lone;
      },
      [this](Comparison comparison) {
        replace(std::move(comparison));
        resume();
      },
      [this](const JobFailure& failure) { finish(failure); });
}

void LiveComparison::replace(Comparison comparison) {
  static int lastRevision = 0;
  emit aboutToPair();
  collecting_.stop();
  inbox_ = std::make_shared<Inbox<MeasuredPair>>();
  comparison_ = std::move(comparison);
  verdict_.reset();
  revision_ = ++lastRevision;
  failure_.reset();
  if (comparison_.models[kA] && !runs()) probe_.reset();
  emit paired();
}

void LiveComparison::resume() {
  if (!comparison_.checkpoints[kA]) return pairAgain();
  failure_.reset();
  collecting_.start();
  working_.start(
      [comparison = std::make_shared<Comparison>(comparison_), inbox = inbox_,
       isOfModels = !sources_[kA].tensor](const Work& work) {
        measurePairs(*comparison, work, [&](size_t id) { inbox->put({id, comparison->pairs[id]}); });
        judgeErrors(*comparison);
        if (isOfModels) relate(*comparison, Coverage::EveryTensor, work.withoutProgress());
        return comparison;
      },
      [this](const std::shared_ptr<Comparison>& related) {
        takeRelation(std::move(*related));
        finish(std::nullopt);
      },
      [this](const JobFailure& failure) { finish(failure); });
  emit measured();
}

void LiveComparison::takeRelation(Comparison related) {
  if (!related.relation) return;
  // The pairs now follow the true layers.
  if (!related.relation->layers.empty()) return replace(std::move(related));
  inbox_->takeAll();
  comparison_ = std::move(related);
}

void LiveComparison::collect() {
  auto arrived = inbox_->takeAll();
  for (auto& [id, pair] : arrived) comparison_.pairs[id] = std::move(pair);
  if (!arrived.empty()) emit measured();
}

void LiveComparison::setProbe(std::shared_ptr<const Probe> probe) {
  // While they are being paired, the models are not known here.
  if (comparison_.models[kA] && !runsIn(probe)) return;
  probe_ = std::move(probe);
  if (verdict_) judge();
  emit probed();
  emit measured();
}

std::optional<LiveComparison::Runs> LiveComparison::runsIn(const std::shared_ptr<const Probe>& probe) const {
  if (!probe || sources_[kA].tensor) return std::nullopt;
  const std::vector<ModelRun>& all = probe->runs;
  const size_t side = comparison_.models[kA] == all.front().model ? kA : kB;
  const auto other =
      std::ranges::find(all.begin() + 1, all.end(), comparison_.models[1 - side], &ModelRun::model);
  if (comparison_.models[side] != all.front().model || other == all.end()) return std::nullopt;
  return Runs{probe, static_cast<size_t>(other - all.begin()), side};
}

void LiveComparison::setJudgedRun(const Runs& runs) {
  if (!std::exchange(options_.judgedRun, outputsOf(runs.copy(), runs.reference()))) pairAgain();
}

void LiveComparison::judge() {
  const std::optional<Runs> both = runs();
  comparison_.outputs = both ? std::optional(outputsOf(both->copy(), both->reference())) : std::nullopt;
  verdict_ = verdictOf(comparison_);
}

void LiveComparison::finish(std::optional<JobFailure> failure) {
  collecting_.stop();
  collect();
  judgeErrors(comparison_);
  if (!failure) judge();
  failure_ = std::move(failure);
  emit measured();
  emit finished();
}

}  // namespace loupe
