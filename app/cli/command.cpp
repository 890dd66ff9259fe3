#include "app/cli/command.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "model/base/text/text.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "model/reading/remote/settings.h"
#include "model/reading/remote/transfer.h"

namespace loupe::cli {

namespace {

void refuseDownload(DownloadContext::Need need) {
  throw NetworkFailure(fmt::format("this needs to download {}{}; give --download to allow that",
                                   need.isKnown ? "" : "more than ", humanBytes(need.bytes)));
}

}  // namespace

Invocation::Invocation(const Arguments& arguments, const Console& console)
    : arguments_(arguments),
      console_(console),
      downloads_(
          {},
          [allows = arguments.has("download")](DownloadContext::Need need) {
            if (!allows) refuseDownload(need);
          },
          [this](const DownloadContext::Wait& wait) { showWait(wait); }),
      fetchedBefore_(loupe::bytesFetched()) {
  work_.threads = arguments.count("threads", 256).value_or(availableCores());
  if (const auto names = arguments.text("read-as")) lostTypes_ = parseLostTypes(*names);
  if (console.showsProgress) work_.progress = [this](double share) { showProgress(share); };
}

int64_t Invocation::bytesFetched() const {
  return loupe::bytesFetched() - fetchedBefore_;
}

std::ostream& Invocation::out() {
  eraseProgress();
  return console_.out;
}

ModelPtr Invocation::open(const std::string& path) {
  subject_ = path;
  ModelPtr model = withLostTypesAs(openModel(path, work_), lostTypes_);
  // Not every command prints the notes, and this one bears on all that it says.
  for (const Finding& finding : model->stored()->findings)
    if (finding.code == codes::kServerFailed) err() << "Note: " << finding.message << '\n';
  return model;
}

bool Invocation::matches(const std::string& name) const {
  const auto glob = arguments_.text("match");
  return !glob || matchesGlob(*glob, name);
}

void Invocation::refuseEmptyMatch() const {
  if (const auto glob = arguments_.text("match"))
    throw Error("no tensor's whole name matches '{}'; 'info' lists the names", printable(*glob));
}

TensorIds Invocation::matchingTensors(const Checkpoint& checkpoint) const {
  TensorIds ids = checkpoint.allWithUpdates();
  keepMatching(ids, [&](TensorId id) { return matches(checkpoint.tensor(id).name); });
  return ids;
}

void Invocation::showProgress(double share) {
  const std::scoped_lock lock(progressMutex_);
  if (sinceProgress_.milliseconds() < 200) return;
  sinceProgress_.lap();
  progressShown_ = true;
  console_.err << "\rworking " << static_cast<int>(100 * share) << "% " << std::flush;
}

void Invocation::showWait(const DownloadContext::Wait& wait) {
  const std::scoped_lock lock(progressMutex_);
  const bool wasWaiting = std::exchange(isWaiting_, wait.secondsLeft > 0);
  if (console_.showsProgress) {
    eraseProgress();
    progressShown_ = isWaiting_;
    if (isWaiting_) console_.err << wait.text() << std::flush;
  } else if (!wasWaiting && wait.secondsLeft == wait.seconds) {
    // A script's log gets one line, so that minutes of silence do not look like a hang.
    console_.err << wait.text() << '\n' << std::flush;
  }
}

void Invocation::eraseProgress() {
  if (std::exchange(progressShown_, false)) console_.err << "\r\x1B[K" << std::flush;
}

const TensorInfo& findTensor(const Model& model, const Checkpoint& checkpoint, const std::string& name) {
  if (const auto id = checkpoint.findTensor(name)) return checkpoint.tensor(*id);
  const auto similar = std::ranges::find_if(checkpoint.tensors, [&](const TensorInfo& tensor) {
    return lowerCase(tensor.name).find(lowerCase(name)) != std::string::npos;
  });
  const std::string advice =
      model.unpacked()->findTensor(name)    ? "it is computed from others, so add --unpack"
      : similar == checkpoint.tensors.end() ? "'info' lists the names"
                                            : fmt::format("did you mean '{}'?", printable(similar->name));
  throw Error("there is no tensor '{}'; {}", printable(name), advice);
}

}  // namespace loupe::cli
