#include "model/live/session/live_series.h"

namespace loupe {

LiveSeries::LiveSeries(JobQueue& jobs, std::string folder)
    : folder_(std::move(folder)), looking_(jobs), scanning_(jobs, tr("Scanning the run")) {
  constexpr int kPollMilliseconds = 2000;
  connect(&polling_, &QTimer::timeout, this, &LiveSeries::lookForNews);
  polling_.start(kPollMilliseconds);
  scan();
}

void LiveSeries::scan() {
  looking_.abandon();
  scanning_.start(
      [folder = folder_, known = series_](const Work& work) {
        return std::make_shared<const Series>(
            scanSeries(listRun(folder, StepNames::Worded), known ? *known : Series(), {}, work));
      },
      [this](std::shared_ptr<const Series> series) {
        series_ = std::move(series);
        failure_.reset();
        emit changed();
      },
      [this](const JobFailure& failure) {
        failure_ = failure;
        emit changed();
      });
}

void LiveSeries::lookForNews() {
  if (!series_ || failure_ || looking_.isBusy() || scanning_.isBusy()) return;
  looking_.start(
      [folder = folder_, series = series_](const Work& work) {
        return isUpToDate(*series, listRun(folder, StepNames::Worded), work);
      },
      [this](bool isCurrent) {
        if (!isCurrent) scan();
      });
}

}  // namespace loupe
