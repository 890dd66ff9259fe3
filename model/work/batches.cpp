#include "model/work/batches.h"

#include <algorithm>
#include <vector>

namespace loupe {
namespace {

constexpr int64_t kLargeItemValues = 1 << 23;
constexpr size_t kBatchItems = 64;

/// One large item, or a run of small ones.
size_t batchLength(std::span<const int64_t> waiting) {
  const auto candidates = waiting.first(std::min(waiting.size(), kBatchItems));
  const auto large = std::ranges::find_if(candidates, [](int64_t size) { return size >= kLargeItemValues; });
  return std::max<size_t>(large - candidates.begin(), 1);
}

}  // namespace

void runInBatches(std::span<const int64_t> sizes, const Work& work,
                  const std::function<void(size_t, const Work&)>& compute,
                  const std::function<void(size_t)>& deliver) {
  std::vector<double> before{0};
  for (const int64_t size : sizes) before.push_back(before.back() + size + 1);
  for (size_t done = 0; done < sizes.size();) {
    const size_t end = done + batchLength(sizes.subspan(done));
    const Work batch = work.part(before[done] / before.back(), before[end] / before.back());
    const Work each = end - done == 1 ? batch : Work{work.stop, 1};
    parallelFor(end - done, batch, [&](int /*worker*/, int64_t item) { compute(done + item, each); });
    for (; done < end; ++done) deliver(done);
  }
}

}  // namespace loupe
