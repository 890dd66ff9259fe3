#include "model/session/live_comparison.h"

#include "model/compare/measuring.h"
#include "model/compare/pairing.h"
#include "model/compare/usual_error.h"
#include "model/packing/unpacking.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

std::shared_ptr<const Checkpoint> asStored(const std::shared_ptr<const Checkpoint>& model) {
  if (!model->stored) return model;
  const auto stored = std::make_shared<Checkpoint>(*model->stored);
  notePackedCodes(*stored);
  return stored;
}

int tensorOf(const Checkpoint& checkpoint, const LiveComparison::Source& source) {
  const std::string name = source.tensor.value_or("");
  for (const int number : source.isShadowed ? checkpoint.allWithExtras() : std::vector<int>()) {
    if (checkpoint.isExtra(number) && checkpoint.tensor(number).name == name) return number;
  }
  if (const auto number = source.isShadowed ? std::nullopt : checkpoint.findTensor(name)) return *number;
  throw Error("there is no tensor '{}'", printable(name, 200));
}

}  // namespace

LiveComparison::LiveComparison(Session& session, std::array<Source, 2> sources)
    : session_(session), sources_(std::move(sources)), working_(session.jobs(), tr("Comparing")) {
  collecting_.setInterval(100);
  connect(&collecting_, &QTimer::timeout, this, &LiveComparison::collect);
  connect(&session, &Session::loaded, this, [this](int id) {
    if (std::ranges::count(sources_, id, &Source::document) > 0) pairAgain();
  });
  connect(&session, &Session::superseded, this, [this](int id, int successor) {
    for (Source& source : sources_) {
      if (source.document != id) continue;
      source.document = successor;
      pairAgain();
    }
  });
  pairAgain();
}

void LiveComparison::swapSides() {
  std::swap(sources_[kA], sources_[kB]);
  pairAgain();
}

void LiveComparison::setRules(std::string rules, bool appliesTransforms) {
  options_ = {.appliesTransforms = appliesTransforms, .rules = std::move(rules)};
  pairAgain();
}

void LiveComparison::setRawCodes(bool rawCodes) {
  rawCodes_ = rawCodes;
  pairAgain();
}

bool LiveComparison::hasPackedWeights() const {
  return !sources_[kA].tensor && std::ranges::any_of(sources_, [&](const Source& source) {
    const Document* document = session_.find(source.document);
    return document && document->checkpoint &&
           std::ranges::any_of(document->checkpoint->tensors, &TensorInfo::isPackedWeight);
  });
}

void LiveComparison::pairAgain() {
  working_.abandon();
  replace({});
  CheckpointPair checkpoints;
  for (const size_t side : {kA, kB}) {
    const Document* document = session_.find(sources_[side].document);
    if (document && !document->error.isEmpty())
      return finish(JobFailure{QString("%1: %2").arg(side == kA ? "A" : "B", document->error)});
    checkpoints[side] = document ? document->checkpoint : nullptr;
  }
  if (!checkpoints[kA] || !checkpoints[kB]) return;
  working_.start(
      [checkpoints, a = sources_[kA], b = sources_[kB], options = options_,
       rawCodes = rawCodes_](const Work& work) {
        if (rawCodes)
          return pairCheckpoints({asStored(checkpoints[kA]), asStored(checkpoints[kB])}, options, work);
        if (!a.tensor || !b.tensor) return pairCheckpoints(checkpoints, options, work);
        return pairTensors(checkpoints, {tensorOf(*checkpoints[kA], a), tensorOf(*checkpoints[kB], b)});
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
  revision_ = ++lastRevision;
  failure_.reset();
  emit paired();
}

void LiveComparison::resume() {
  if (!comparison_.checkpoints[kA]) return pairAgain();
  failure_.reset();
  collecting_.start();
  working_.start(
      [comparison = comparison_, inbox = inbox_](const Work& work) {
        measurePairs(comparison, work,
                     [&](size_t number, Pair pair) { inbox->put({number, std::move(pair)}); });
        return true;
      },
      [this](bool /*done*/) { finish(std::nullopt); },
      [this](const JobFailure& failure) { finish(failure); });
  emit measured();
}

void LiveComparison::collect() {
  auto arrived = inbox_->takeAll();
  for (auto& [number, pair] : arrived) comparison_.pairs[number] = std::move(pair);
  if (!arrived.empty()) emit measured();
}

void LiveComparison::finish(std::optional<JobFailure> failure) {
  collecting_.stop();
  collect();
  flagOutliers(comparison_.pairs);
  failure_ = std::move(failure);
  emit measured();
  emit finished();
}

}  // namespace loupe
