#include "model/answers/profile/explanation.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// The disk is so much slower than the cache that missing more than this shows in the time.
constexpr double kMostlyCached = 0.995;

/// Only all is 100%, and only nothing is 0%.
std::string percentText(double share) {
  if (share > 0 && share < 0.005) return "under 1%";
  if (share >= 0.995 && share < 1) return "over 99%";
  return fmt::format("{}%", std::lround(100 * std::min(share, 1.0)));
}

double loadingMilliseconds(const LoadProfile& profile) {
  return profile.wallMilliseconds - profile.opening.total();
}

/// The opening of a whole file would swamp the load of a part.
double judgedMilliseconds(const LoadProfile& profile) {
  return profile.isOfAPart ? loadingMilliseconds(profile) : profile.wallMilliseconds;
}

bool cacheIsAsAsked(const LoadProfile& profile) {
  if (!profile.cachedShare || profile.bytes == 0) return true;
  return (profile.options.cold ? 1 - *profile.cachedShare : *profile.cachedShare) >= kMostlyCached;
}

Phase longestOf(const PhaseTimes& times) {
  return std::ranges::max(kPhases, {}, [&](const PhaseInfo& info) { return times[info.phase]; }).phase;
}

/// Whether the tensors that `matches` account for most of a phase.
bool dominate(const LoadProfile& profile, Phase phase, const auto& matches) {
  double time = 0;
  for (const TensorLoad& load : profile.tensors) time += matches(load) ? load.phases[phase] : 0;
  return time > profile.phases[phase] / 2;
}

std::string readingText(const Checkpoint& checkpoint, const LoadProfile& profile) {
  const auto isExpanded = [&](const TensorLoad& load) {
    return !checkpoint.tensor(load.tensor).storedPieces().front()->offset;
  };
  if (dominate(profile, Phase::Read, isExpanded)) return "expanding tensors that are compressed or encoded";
  if (!profile.cachedShare) return "reading from the disk or the page cache";
  if (profile.cachedShare < kMostlyCached) return "reading from the disk";
  return profile.options.io == Io::Mapped ? "mapping cached pages" : "copying from the page cache";
}

std::string activityText(Phase phase, const Checkpoint& checkpoint, const LoadProfile& profile) {
  if (phase == Phase::Read) return readingText(checkpoint, profile);
  for (const DTypeLoad& type :
       phase == Phase::Convert ? loadsByDType(checkpoint, profile) : std::vector<DTypeLoad>()) {
    if (type.phases[phase] > 0.9 * profile.phases[phase])
      return fmt::format("decoding {} to floats", traitsOf(type.dtype).name);
  }
  return std::string(kPhases[static_cast<size_t>(phase)].meaning);
}

}  // namespace

std::vector<DTypeLoad> loadsByDType(const Checkpoint& checkpoint, const LoadProfile& profile) {
  std::vector<DTypeLoad> types;
  for (const TensorLoad& load : profile.tensors) {
    const TensorInfo& info = checkpoint.tensor(load.tensor);
    const auto known = std::ranges::find(types, info.dtype, &DTypeLoad::dtype);
    DTypeLoad& type = known == types.end() ? types.emplace_back(DTypeLoad{info.dtype}) : *known;
    ++type.tensors;
    type.bytes += load.bytes;
    type.values += info.count();
    type.phases += load.phases;
  }
  std::ranges::sort(types, std::greater(), [](const DTypeLoad& type) { return type.phases.total(); });
  return types;
}

std::vector<TensorLoad> slowestTensors(const LoadProfile& profile, size_t most) {
  std::vector<TensorLoad> slowest(std::min(most, profile.tensors.size()));
  const auto timeOf = [](const TensorLoad& load) { return load.phases.total(); };
  std::ranges::partial_sort_copy(profile.tensors, slowest, std::greater(), timeOf, timeOf);
  return slowest;
}

PhaseTimes wallPhases(const LoadProfile& profile) {
  PhaseTimes times = profile.opening;
  const double work = profile.phases.total() - profile.opening.total();
  const double loading = loadingMilliseconds(profile);
  for (const PhaseInfo& info : kTensorPhases)
    times[info.phase] = profile.phases[info.phase] * (work > loading ? loading / work : 1);
  return times;
}

std::string settingsText(const LoadProfile& profile) {
  const LoadOptions& options = profile.options;
  const std::string asked = options.cold ? "cold" : "warm";
  const std::string cache =
      cacheIsAsAsked(profile) ? asked : percentText(profile.cachedShare.value_or(0)) + " cached";
  return joined({options.io == Io::Mapped ? "mmap" : "read", cache, plural(profile.threads, "thread"),
                 options.convert ? "to floats" : "as stored"},
                ", ");
}

std::string summaryText(const LoadProfile& profile) {
  const double time = judgedMilliseconds(profile);
  const std::string throughput = humanThroughput(profile.bytes, time);
  return fmt::format(
      "Loaded {} in {}{}{}{}.", humanBytes(profile.bytes), humanMilliseconds(time),
      throughput.empty() ? "" : ", ", throughput,
      profile.isOfAPart ? ", after opening for " + humanMilliseconds(profile.opening.total()) : "");
}

std::string cacheText(const LoadProfile& profile) {
  if (!profile.cachedShare)
    return "How much was in the page cache is not known: only Linux tells, and only the files' owner.";
  const std::string cached =
      fmt::format("At the start, {} was in the page cache", percentText(*profile.cachedShare));
  if (cacheIsAsAsked(profile)) return cached + ".";
  return cached + (profile.options.cold ? ", so this load was not cold: the system keeps pages that are "
                                          "mapped, newly written or on no disk."
                                        : ", so this load was not wholly warm.");
}

std::string bottleneckText(const Checkpoint& checkpoint, const LoadProfile& profile) {
  if (profile.tensors.empty()) return "No tensor was loaded.";
  PhaseTimes times = wallPhases(profile);
  for (const PhaseInfo& info : kPhases)
    times[info.phase] -= profile.isOfAPart ? profile.opening[info.phase] : 0;
  const Phase longest = longestOf(times);
  const double time = judgedMilliseconds(profile);
  const double unexplained = time - times.total();
  const std::string activity = unexplained > times[longest]
                                   ? fmt::format("outside the phases, in {}",
                                                 profile.findings.empty() ? "starting and ending threads"
                                                                          : "tensors that could not be read")
                                   : activityText(longest, checkpoint, profile);
  const std::string cause = fmt::format("The bottleneck is {}, with {} of the elapsed time", activity,
                                        percentText(std::max(times[longest], unexplained) / time));

  const TensorLoad slowest = slowestTensors(profile, 1).front();
  const double loading = loadingMilliseconds(profile);
  const double busyShare = (profile.phases.total() - profile.opening.total()) / loading / profile.threads;
  const bool holdsUpTheRest = profile.threads > 1 && busyShare < 0.75 && slowest.phases.total() > time / 2;
  if (!holdsUpTheRest) return cause + ".";
  return fmt::format("{}; more threads would not help, since {} alone takes {}.", cause,
                     printable(checkpoint.tensor(slowest.tensor).name, 200),
                     humanMilliseconds(slowest.phases.total()));
}

}  // namespace loupe
