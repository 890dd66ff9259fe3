#pragma once

#include <functional>

#include "model/answers/series/step_sums.h"
#include "model/answers/series/steps.h"

namespace loupe {

using StampedFile = std::pair<std::string, std::optional<FileStamp>>;

/// Each tensor of a training run at each step. It keeps no file open, so that a trainer can delete one.
struct Series {
  struct Step : StepPath {
    /// What opens the model within `path`.
    std::string model;
    /// Whether `path` holds further models, which are not read.
    bool hasOtherModels = false;
    /// Of its files, when they were read.
    std::vector<StampedFile> stamps;
    /// Whether the trainer has deleted it since.
    bool isGone = false;
  };

  struct Track {
    std::string name;
    /// Whether it holds floats.
    bool isReal = true;
    /// For each step. Nothing where the tensor is absent or cannot be read.
    std::vector<std::optional<StepValues>> values;
  };

  struct Skipped : StepPath {
    std::string reason;
  };

  struct Logged {
    int64_t step = 0;
    double value = 0;
  };

  /// From trainer_state.json. Each is in the order of its steps.
  struct Log {
    std::vector<Logged> loss;
    std::vector<Logged> learningRate;
    std::vector<Logged> gradientNorm;
  };

  /// `step` and `tensor` are positions in `steps` and `tensors`.
  struct Trouble {
    enum class Kind : uint8_t { Nan, Infinity, BlowUp, Collapse, Spike, Runaway, Upheaval };

    Kind kind = Kind::Nan;
    int step = 0;
    int tensor = 0;
    /// It follows the tensor's name: "has 12 NaNs".
    std::string what;
    /// How many further tensors are in trouble at that step.
    int64_t others = 0;
  };

  std::vector<Step> steps;
  /// In the order in which they run.
  std::vector<Track> tensors;
  std::vector<Skipped> skipped;
  /// The entries of the run's folder that were not taken for steps, grouped by their cause.
  std::vector<LeftOut> leftOut;
  Log log;
  /// The trainer_state.json that it comes from, as it was then.
  StampedFile logFile;
  /// Why trainer_state.json cannot be read, if it cannot.
  std::string logFault;
  std::optional<Trouble> trouble;

  /// "Trouble at step 600: ...", or that there is none.
  std::string headline() const;
  /// What the headline leaves out: steps and tensors that were not measured.
  std::vector<std::string> remarks() const;
};

/// Says by its name whether a tensor is to be measured.
using TensorFilter = std::function<bool(const std::string&)>;

/// Measures the steps that `known` lacks, or whose files have changed, and keeps the rest of it.
Series scanSeries(const RunListing& run, Series known, const TensorFilter& wants, const Work& work);

/// Whether `scanSeries` would find nothing new. It reads headers at most.
bool isUpToDate(const Series& series, const RunListing& run, const Work& work);

}  // namespace loupe
