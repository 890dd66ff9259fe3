#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/meaning/open/model.h"

namespace loupe {

/// Where a trainer saved one step of a run.
struct StepPath {
  std::string path;
  int64_t number = 0;
};

/// `Worded` takes only such names as "checkpoint-500" and "epoch=2-step=500.ckpt"; `Numbered` also
/// "model_5.pt".
enum class StepNames : uint8_t { Worded, Numbered };

/// An entry of a run's folder that is no step.
struct LeftOut {
  enum class Cause : uint8_t { SameNumber, OtherNaming, TrainerState, Temporary, NoStep };

  std::string path;
  Cause cause = Cause::NoStep;

  /// Whether it is named as a checkpoint is, so that trouble may hide in it.
  bool mayBeCheckpoint() const { return cause == Cause::SameNumber || cause == Cause::OtherNaming; }
  /// "another step has the same number"
  std::string_view reason() const;
  bool operator==(const LeftOut&) const = default;
};

/// Each entry of a run's folder is in one of the two.
struct RunListing {
  /// In order.
  std::vector<StepPath> steps;
  std::vector<LeftOut> leftOut;
};

/// It is empty if the folder has no steps.
RunListing listRun(const std::string& folder, StepNames names);

/// In the order of the numbers in their names if each has its own. Otherwise as given, and numbered from 0.
std::vector<StepPath> stepsAt(std::span<const std::string> paths);

/// The message of what went wrong, or nothing. In a run, a file may also change or vanish at any time.
std::string faultIn(const std::function<void()>& read);

/// Of several models in a step's folder, the first. Throws an Error if it is damaged or still being written.
ModelPtr openStep(const std::string& path, const Work& work);

}  // namespace loupe
