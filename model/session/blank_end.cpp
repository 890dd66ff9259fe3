#include "model/session/blank_end.h"

#include <algorithm>

#include "model/health/codes.h"
#include "model/session/live_health.h"

namespace loupe {

QString remarkOnBlankEnd(const LiveHealth& health) {
  const bool endsInZeros = std::ranges::any_of(health.findings(), [&](const Finding& finding) {
    const auto number = finding.code == codes::kAllZero ? health.tensorOf(finding) : std::nullopt;
    if (!number) return false;
    const TensorInfo& tensor = health.checkpoint()->tensor(*number);
    const CheckpointFile& file = health.checkpoint()->files[tensor.file];
    return tensor.offset && file.bytes - *tensor.offset - tensor.bytes < std::max<int64_t>(file.alignment, 1);
  });
  return endsInZeros ? LiveHealth::tr("The file ends in zeros, as an unfinished download does.") : QString();
}

}  // namespace loupe
