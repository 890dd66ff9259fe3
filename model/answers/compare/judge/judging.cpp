#include "model/answers/compare/judge/judging.h"

#include "model/answers/compare/judge/divergence.h"
#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/measure/measuring.h"

namespace loupe {

void judgeErrors(Comparison& comparison) {
  if (comparison.isOfDumps) return traceDivergence(comparison);
  flagOutliers(comparison.pairs);
}

void measureAndJudge(Comparison& comparison, const Work& work) {
  measurePairs(comparison, work, [](size_t /*number*/) {});
  judgeErrors(comparison);
}

}  // namespace loupe
