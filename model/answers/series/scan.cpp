#include <algorithm>
#include <unordered_map>

#include "model/answers/series/series.h"
#include "model/answers/series/trainer_log.h"
#include "model/answers/series/trouble.h"
#include "model/meaning/names/running_order.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/open_checkpoint.h"

namespace loupe {
namespace {

/// Each step that is read at once takes memory, and the last of them is read again with the next.
constexpr size_t kStepsAtOnce = 5;
/// Each keeps pages of all those steps mapped. So many already read as fast as most memory delivers.
constexpr int kMostThreads = 16;

bool isUnchanged(const Series::Step& step) {
  return std::ranges::all_of(step.stamps,
                             [](const auto& file) { return FileStamp::of(file.first) == file.second; });
}

/// Trainers delete the files one by one.
bool isDeleted(const Series::Step& step) {
  return std::ranges::any_of(step.stamps, [](const auto& file) { return !FileStamp::of(file.first); });
}

class Scanner {
public:
  Scanner(Series known, const TensorFilter& wants, const Work& work)
      : series_(std::move(known)), wants_(wants), work_(work) {}

  Series scan(std::span<const StepPath> paths) && {
    const std::vector<StepPath> fresh = keepKnown(paths);
    for (Series::Track& track : series_.tensors) tracks_.emplace(track.name, tracks_.size());
    if (!series_.steps.empty() && !fresh.empty() && !series_.steps.back().isGone)
      faultIn([&] {
        group_.push_back({series_.steps.back(), openStep(series_.steps.back().path, work_), true});
      });
    double done = 0;
    for (size_t next = 0; next < fresh.size();) {
      while (next < fresh.size() && group_.size() < kStepsAtOnce) open(fresh[next++]);
      const double share = static_cast<double>(next) / static_cast<double>(fresh.size());
      measureGroup(work_.part(std::exchange(done, share), share));
    }
    putTracksInOrder();
    readLog(series_);
    series_.trouble = firstTroubleIn(series_);
    return std::move(series_);
  }

private:
  struct OpenStep {
    Series::Step step;
    ModelPtr model;
    /// Whether it is in the series already, and is only there for the change after it.
    bool isKnown = false;
  };

  /// One tensor in each step of the group.
  struct Row {
    std::vector<const TensorInfo*> infos;
    std::vector<std::optional<StepValues>> values;
    const TensorInfo* any = nullptr;
  };

  /// Returns the steps that are to be measured.
  std::vector<StepPath> keepKnown(std::span<const StepPath> paths) {
    std::vector<Series::Step>& steps = series_.steps;
    for (Series::Step& step : steps) step.isGone = isDeleted(step);
    const auto isCurrent = [&](const StepPath& path) {
      const auto known = std::ranges::find(steps, path.path, &Series::Step::path);
      return known != steps.end() && (known->isGone || isUnchanged(*known));
    };
    series_.skipped.clear();
    std::vector<StepPath> fresh;
    for (const StepPath& path : paths) {
      const bool isAmidKnown = !steps.empty() && path.number <= steps.back().number;
      if (isCurrent(path) || (isAmidKnown && !opens(path))) continue;
      // The change of every later step has to be measured again.
      std::erase_if(steps, [&](const Series::Step& step) { return step.number >= path.number; });
      fresh.push_back(path);
    }
    for (Series::Track& track : series_.tensors) track.values.resize(steps.size());
    return fresh;
  }

  ModelPtr opens(const StepPath& path) {
    ModelPtr model;
    const std::string error = faultIn([&] { model = openStep(path.path, work_); });
    if (!model) series_.skipped.push_back({path, error});
    return model;
  }

  void open(const StepPath& path) {
    const ModelPtr model = opens(path);
    if (!model) return;
    Series::Step step{path, model->stored()->path};
    faultIn([&] { step.hasOtherModels = findModels(path.path).size() > 1; });
    for (const CheckpointFile& file : model->stored()->files)
      step.stamps.emplace_back(file.path, FileStamp::of(file.path));
    group_.push_back({std::move(step), model});
  }

  std::vector<Row> rowsOfGroup() const {
    std::vector<Row> rows;
    std::unordered_map<std::string_view, size_t> positions;
    for (size_t step = 0; step < group_.size(); ++step) {
      for (const TensorInfo& info : group_[step].model->unpacked()->tensors) {
        if (wants_ && !wants_(info.name)) continue;
        const auto [found, isNew] = positions.try_emplace(info.name, rows.size());
        if (isNew) rows.push_back({std::vector<const TensorInfo*>(group_.size()), {}, &info});
        if (!info.fault) rows[found->second].infos[step] = &info;
      }
    }
    return rows;
  }

  /// Takes together each run of steps in which the tensor has one shape.
  static void measureRow(Row& row, const Work& work) {
    row.values.resize(row.infos.size());
    for (size_t first = 0, end = 1; first < row.infos.size(); first = end++) {
      if (!row.infos[first]) continue;
      while (end < row.infos.size() && row.infos[end] && row.infos[end]->shape == row.infos[first]->shape)
        ++end;
      faultIn([&] {
        std::vector<TensorPtr> tensors;
        for (size_t step = first; step < end; ++step) tensors.push_back(openTensor(*row.infos[step]));
        std::ranges::copy(measureSteps(tensors, work), row.values.begin() + static_cast<ptrdiff_t>(first));
      });
    }
  }

  void measureGroup(const Work& work) {
    if (group_.empty() || group_.back().isKnown) return;
    std::vector<Row> rows = rowsOfGroup();
    std::vector<int64_t> sizes(rows.size());
    std::ranges::transform(rows, sizes.begin(), [](const Row& row) { return row.any->count(); });
    runInBatches(
        sizes, work.withAtMost(kMostThreads),
        [&](size_t row, const Work& part) { measureRow(rows[row], part); }, [](size_t /*row*/) {});
    bool followsSound = true;
    for (size_t step = 0; step < group_.size(); ++step) {
      const bool isSound = wasLeftAlone(group_[step]);
      if (isSound && !group_[step].isKnown) addStep(step, rows, followsSound);
      followsSound = isSound;
    }
    group_.erase(group_.begin(), group_.end() - (followsSound ? 1 : 0));
    if (!group_.empty()) group_.front().isKnown = true;
  }

  bool wasLeftAlone(const OpenStep& open) {
    const std::string fault = faultIn([&] { verifyUnchanged(*open.model->stored()); });
    if (!fault.empty() && !open.isKnown) series_.skipped.push_back({open.step, fault});
    return fault.empty();
  }

  void addStep(size_t step, const std::vector<Row>& rows, bool hasChange) {
    series_.steps.push_back(group_[step].step);
    for (const Row& row : rows) {
      const auto [found, isNew] = tracks_.try_emplace(row.any->name, tracks_.size());
      if (isNew) series_.tensors.push_back({row.any->name, !isInteger(traitsOf(row.any->dtype).kind)});
      auto& values = series_.tensors[found->second].values;
      values.resize(series_.steps.size() - 1);
      auto& added = values.emplace_back(row.values[step]);
      if (added && !hasChange) added->change.reset();
    }
  }

  void putTracksInOrder() {
    std::vector<std::string_view> names(series_.tensors.size());
    std::ranges::transform(series_.tensors, names.begin(),
                           [](const auto& track) { return std::string_view(track.name); });
    std::vector<Series::Track> ordered;
    for (const int position : runningOrderOf(names))
      ordered.emplace_back(std::move(series_.tensors[position])).values.resize(series_.steps.size());
    series_.tensors = std::move(ordered);
  }

  Series series_;
  const TensorFilter& wants_;
  const Work& work_;
  std::vector<OpenStep> group_;
  /// Positions in the series, by name.
  std::unordered_map<std::string, size_t> tracks_;
};

}  // namespace

Series scanSeries(const RunListing& run, Series known, const TensorFilter& wants, const Work& work) {
  known.leftOut = run.leftOut;
  return Scanner(std::move(known), wants, work).scan(run.steps);
}

bool isUpToDate(const Series& series, const RunListing& run, const Work& work) {
  if (run.leftOut != series.leftOut) return false;
  const auto isAsKnown = [](const Series::Step& step) {
    return step.isGone ? isDeleted(step) : isUnchanged(step);
  };
  size_t skipped = 0;
  for (const StepPath& path : run.steps) {
    if (std::ranges::count(series.steps, path.path, &Series::Step::path) > 0) continue;
    if (faultIn([&] { openStep(path.path, work); }).empty()) return false;
    ++skipped;
  }
  return skipped == series.skipped.size() && std::ranges::all_of(series.steps, isAsKnown) &&
         logFileOf(series) == series.logFile;
}

}  // namespace loupe
