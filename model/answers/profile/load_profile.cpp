#include "model/answers/profile/load_profile.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "model/answers/profile/tensor_loader.h"
#include "model/base/io/page_cache.h"
#include "model/base/tensor/error.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "model/reading/formats/open_checkpoint.h"
#include "model/reading/remote/address.h"

namespace loupe {
namespace {

void makeCold(const Checkpoint& checkpoint) {
  for (const CheckpointFile& file : checkpoint.files) {
    const ByteView all = file.source->viewAll();
    all.buffer->release(all.bytes);
    dropFromPageCache(*file.source->openFile());
  }
}

std::optional<double> cachedShareOf(const Checkpoint& checkpoint, std::span<const TensorLoad> loads,
                                    const Work& work) {
  // By file: the length of each range, by its offset.
  std::map<int, std::map<int64_t, int64_t>> ranges;
  for (const TensorLoad& load : loads) {
    for (const TensorInfo* piece : checkpoint.tensor(load.tensor).storedPieces()) {
      if (piece->count() == 0) continue;
      // A deflated tensor's place is not known, so its whole file stands for it.
      int64_t& length = ranges[piece->file][piece->offset.value_or(0)];
      length = std::max(length, piece->offset ? piece->extent() : checkpoint.files[piece->file].bytes);
    }
  }
  double all = 0;
  double cached = 0;
  for (const auto& [file, ofFile] : ranges) {
    std::vector<ByteRange> parts;
    for (const auto& [offset, length] : ofFile) {
      parts.push_back({offset, length});
      all += length;
    }
    const auto bytes = cachedBytesOf(*checkpoint.files[file].source->openFile(), parts, work.stop);
    if (!bytes) return std::nullopt;
    cached += *bytes;
  }
  return all > 0 ? cached / all : 1;
}

/// Tensor ids carry over only if nothing has changed, not even by the arrival of a missing shard.
Checkpoint openAgain(const Checkpoint& first, Io io, const Work& work) {
  verifyUnchanged(first);
  Checkpoint again = openCheckpoint(first.path, {work.stop}, localFiles(io));
  assumeLostTypes(again, first.assumedTypes);
  if (again.tensors.size() != first.tensors.size())
    throw FileChanged("the model's files changed after it was opened");
  return again;
}

/// Views of one storage follow each other, or a deflated one would be inflated for each.
std::vector<TensorLoad*> inLoadingOrder(const Checkpoint& checkpoint, std::vector<TensorLoad>& loads) {
  std::vector<TensorLoad*> queue(loads.size());
  std::iota(queue.begin(), queue.end(), loads.data());
  std::ranges::stable_sort(queue, {}, [&](const TensorLoad* load) {
    const auto sharers = checkpoint.sharersOf(checkpoint.tensor(load->tensor));
    return sharers.empty() ? load->tensor : sharers.front();
  });
  return queue;
}

double millisecondsPerLap() {
  constexpr int kLaps = 32;
  double least = INFINITY;
  // The quickest of several tries is one that nothing interrupted.
  for (int attempt = 0; attempt < 8; ++attempt) {
    Stopwatch clock;
    double total = 0;
    for (int lap = 0; lap < kLaps; ++lap) total += clock.lap();
    least = std::min(least, total / kLaps);
  }
  return least;
}

}  // namespace

LoadProfile profileLoad(const Checkpoint& checkpoint, std::span<const TensorId> tensors,
                        const LoadOptions& options, const Work& work) {
  if (isAddress(checkpoint.path))
    throw Error("only the load of a model on this computer can be timed; download it");
  LoadProfile profile{.options = options, .isOfAPart = tensors.size() < checkpoint.tensors.size()};
  for (const TensorId id : tensors) {
    const TensorInfo& info = checkpoint.tensor(id);
    if (!info.fault) profile.tensors.push_back({.tensor = id, .bytes = info.bytes});
  }
  profile.threads = static_cast<int>(
      std::clamp<int64_t>(std::ssize(profile.tensors), 1, std::min(work.threads, kMostLoadThreads)));
  std::vector<TensorLoader> loaders;
  while (std::ssize(loaders) < profile.threads) loaders.emplace_back(options, work);
  if (options.cold) makeCold(checkpoint);
  profile.cachedShare = cachedShareOf(checkpoint, profile.tensors, work);

  const std::vector<TensorLoad*> queue = inLoadingOrder(checkpoint, profile.tensors);

  const Stopwatch clock;
  const Checkpoint fresh = openAgain(checkpoint, options.io, work);
  std::mutex findingsMutex;
  std::set<TensorId> damaged;
  parallelFor(std::ssize(profile.tensors), {work.stop, profile.threads, work.progress},
              [&](int worker, int64_t item) {
                TensorLoad& load = *queue[item];
                const TensorInfo& info = fresh.tensor(load.tensor);
                load.thread = worker;
                load.startMilliseconds = clock.milliseconds();
                const std::string error = errorIn([&] {
                  for (const TensorInfo* piece : info.storedPieces())
                    load.phases += loaders[worker].load(*piece);
                });
                if (error.empty()) return;
                const std::scoped_lock lock(findingsMutex);
                profile.findings.push_back({codes::kBadData, error, info.name});
                damaged.insert(load.tensor);
              });
  profile.wallMilliseconds = clock.milliseconds();
  verifyUnchanged(checkpoint);

  std::erase_if(profile.tensors, [&](const TensorLoad& load) { return damaged.contains(load.tensor); });
  profile.phases = profile.opening = fresh.openTimes;
  TensorIds loaded;
  for (const TensorLoad& load : profile.tensors) {
    profile.phases += load.phases;
    loaded.push_back(load.tensor);
  }
  profile.bytes = checkpoint.totalsOf(loaded).bytes;
  int64_t laps = std::ssize(profile.tensors);
  for (const TensorLoader& loader : loaders) laps += loader.laps();
  profile.measuringMilliseconds = laps * millisecondsPerLap();
  return profile;
}

}  // namespace loupe
