#include "model/live/session/live_health.h"

#include <algorithm>

#include "model/answers/health/codes.h"
#include "model/base/text/text.h"

namespace loupe {

struct LiveHealth::Examined {
  std::shared_ptr<const Examination> examination;
  std::unordered_map<std::string_view, TensorId> tensorsByName;
};

LiveHealth::LiveHealth(JobQueue& jobs, const ModelPtr& model)
    : model_(model),
      checkpoint_(model->unpacked()),
      tensors_(std::make_shared<PerTensor<TensorHealth>>(checkpoint_->tensors.size())),
      findings_(checkpoint_->findings),
      scannable_(std::ranges::count(checkpoint_->tensors, nullptr, &TensorInfo::fault)),
      examining_(jobs),
      scanning_(jobs, tr("Scanning all values")),
      weighing_(jobs),
      verifying_(jobs, tr("Verifying the files")),
      fitting_(jobs, tr("Opening the base")),
      updates_(jobs) {
  // Results are taken in small bites, so that no key waits for them, but shown seldom, since painting is
  // slow.
  collecting_.setInterval(15);
  connect(&collecting_, &QTimer::timeout, this, &LiveHealth::collect);
  announcing_.setInterval(100);
  connect(&announcing_, &QTimer::timeout, this, &LiveHealth::announce);
  for (const auto signal : {&LiveHealth::findingsChanged, &LiveHealth::examined, &LiveHealth::scanEnded})
    connect(this, signal, this, &LiveHealth::changed);

  examining_.start(
      [model, checkpoint = checkpoint_](const Work& work) {
        Examined result{std::make_shared<const Examination>(examine(model, work))};
        for (const TensorId id : checkpoint->allTensors())
          result.tensorsByName.try_emplace(checkpoint->tensor(id).name, id);
        for (const TensorInfo& part : checkpoint->extras)
          if (part.owner) result.tensorsByName.try_emplace(part.name, *part.owner);
        return result;
      },
      [this](Examined result) {
        examination_ = std::move(result.examination);
        tensorsByName_ = std::move(result.tensorsByName);
        updates_.setSubject(examination_, fit_);
        gatherFindings();
        emit examined();
        if (!basePath_.empty()) fitTo(basePath_);
      },
      [this](const JobFailure& failure) {
        examinationError_ = failure.message;
        emit examined();
      });
}

std::optional<TensorId> LiveHealth::tensorOf(const Finding& finding) const {
  if (finding.tensorId) return finding.tensorId;
  const auto found = finding.tensor ? tensorsByName_.find(*finding.tensor) : tensorsByName_.end();
  return found == tensorsByName_.end() ? std::nullopt : std::optional(found->second);
}

void LiveHealth::scan() {
  if (!canScan()) return;
  TensorIds waiting = checkpoint_->allTensors();
  std::erase_if(waiting, [&](TensorId id) { return (*tensors_)[id].isScanned; });
  scanFailure_.reset();
  collecting_.start();
  announcing_.start();
  scanning_.start(
      [examination = examination_, waiting, inbox = inbox_](const Work& work) {
        checkValues(*examination, waiting, work,
                    [&](CheckedTensor tensor) { inbox->put(std::move(tensor)); });
        return true;
      },
      [this](bool /*done*/) { endScan(std::nullopt); },
      [this](const JobFailure& failure) { endScan(failure); });
  emit changed();
}

void LiveHealth::collect() {
  for (CheckedTensor& tensor : inbox_->takeAll()) {
    TensorHealth& health = (*tensors_)[tensor.id];
    changedTensors_.push_back(tensor.id);
    health.isScanned = true;
    health.statistics = std::move(tensor.statistics);
    std::ranges::move(tensor.findings, std::back_inserter(unannounced_));
    ++scanned_;
  }
}

void LiveHealth::announce() {
  if (!unannounced_.empty()) return addValueFindings(std::exchange(unannounced_, {}));
  emit changed();
}

void LiveHealth::addValueFindings(std::vector<Finding> found) {
  valueFindings_ += found.size();
  std::ranges::move(found, std::back_inserter(findings_));
  takeNoteOf(std::span(findings_).last(found.size()));
}

void LiveHealth::endScan(std::optional<JobFailure> failure) {
  collecting_.stop();
  announcing_.stop();
  scanFailure_ = std::move(failure);
  collect();
  if (scanned_ == scannable_) weighTensors();
  announce();
  if (!isScanning()) emit scanEnded();
}

void LiveHealth::weighTensors() {
  weighing_.start(
      // Every tensor has been scanned, so the UI thread writes no more statistics.
      [examination = examination_, tensors = tensors()](const Work& /*work*/) {
        return checkAcrossTensors(*examination, [&](TensorId id) {
          const std::optional<Statistics>& statistics = (*tensors)[id].statistics;
          return statistics ? &*statistics : nullptr;
        });
      },
      [this](std::vector<Finding> found) {
        addValueFindings(std::move(found));
        emit scanEnded();
      },
      [this](const JobFailure& failure) {
        scanFailure_ = failure;
        emit scanEnded();
      });
}

QString LiveHealth::scanText() const {
  const int64_t all = std::ssize(checkpoint_->tensors);
  const QString count =
      QString::fromStdString(fmt::format("{} of {}", groupDigits(scanned_), plural(all, "tensor")));
  if (isScanning()) return tr("Scanning: %1 so far").arg(count);
  if (scanFailure_ && !scanFailure_->cancelled)
    return tr("The scan stopped after %1: %2").arg(count, scanFailure_->message);
  const std::vector<CheckpointFile>& files = checkpoint_->files;
  const std::string covered = files.size() == 1 ? printable(Path(files.front().path).filename().string(), 60)
                                                : "its " + plural(std::ssize(files), "file");
  if (scanned_ == all) return tr("Every value of %1 has been read").arg(QString::fromStdString(covered));
  if (scanned_ == scannable_) return tr("%1 scanned; the others cannot be decoded").arg(count);
  return scanFailure_ ? tr("The scan was cancelled after %1").arg(count)
                      : tr("From the headers and shapes; the values have not been read");
}

QString LiveHealth::blankEndText() const {
  const bool endsInZeros = std::ranges::any_of(findings_, [&](const Finding& finding) {
    const auto id = finding.code == codes::kAllZero ? tensorOf(finding) : std::nullopt;
    if (!id) return false;
    const TensorInfo& tensor = checkpoint_->tensor(*id);
    const CheckpointFile& file = checkpoint_->files[tensor.file];
    return tensor.offset && file.bytes - *tensor.offset - tensor.bytes < std::max<int64_t>(file.alignment, 1);
  });
  return endsInZeros ? tr("The file ends in zeros, as an unfinished download does.") : QString();
}

void LiveHealth::verify() {
  if (!examination_ || isVerifying()) return;
  verifyFailure_.reset();
  verifying_.start(
      [model = model_](const Work& work) { return verifyChecksums(*model, Hashing::EveryFile, work); },
      [this](Verification verification) {
        verification_ = std::move(verification);
        gatherFindings();
      },
      [this](const JobFailure& failure) {
        verifyFailure_ = failure;
        emit changed();
      });
  emit changed();
}

QString LiveHealth::verificationText() const {
  if (isVerifying()) return tr("Verifying the files…");
  if (verifyFailure_ && !verifyFailure_->cancelled)
    return tr("Verifying stopped: %1").arg(verifyFailure_->message);
  return verification_ ? QString::fromStdString(verification_->text()) : tr("No checksum has been verified");
}

void LiveHealth::fitTo(const std::string& basePath) {
  basePath_ = basePath;
  if (!examination_) return;
  setFit(std::nullopt, {});
  fitting_.start([examination = examination_, path = basePath_](
                     const Work& work) { return fitToBase(*examination, openModel(path, work), work); },
                 [this](AdapterFit fit) { setFit(std::move(fit), {}); },
                 [this](const JobFailure& failure) {
                   setFit(std::nullopt, failure.cancelled ? tr("opening was cancelled") : failure.message);
                 });
}

void LiveHealth::setFit(std::optional<AdapterFit> fit, const QString& error) {
  fit_ = std::move(fit);
  fitError_ = error;
  updates_.setSubject(examination_, fit_);

  gatherFindings();
}

void LiveHealth::gatherFindings() {
  findings_.erase(findings_.begin(), findings_.end() - valueFindings_);
  if (verification_)
    findings_.insert(findings_.begin(), verification_->findings.begin(), verification_->findings.end());
  if (fit_) findings_.insert(findings_.begin(), fit_->findings.begin(), fit_->findings.end());
  findings_.insert(findings_.begin(), examination_->findings.begin(), examination_->findings.end());
  for (const TensorId id : checkpoint_->allTensors())
    if (std::exchange((*tensors_)[id].severity, std::nullopt)) changedTensors_.push_back(id);
  counts_ = SeverityCounts();
  takeNoteOf(findings_);
}

void LiveHealth::takeNoteOf(std::span<const Finding> added) {
  counts_.add(added);
  for (const Finding& finding : added) {
    const auto id = tensorOf(finding);
    if (!id || finding.code.severity == Severity::Note) continue;
    std::optional<Severity>& severity = (*tensors_)[*id].severity;
    severity = worseOf(severity, finding.code.severity);
    changedTensors_.push_back(*id);
  }
  emit findingsChanged();
}

}  // namespace loupe
