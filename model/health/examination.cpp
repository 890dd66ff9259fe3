#include "model/health/examination.h"

#include "model/health/checks.h"

namespace loupe {

Examination examine(ModelPtr model, const Work& work) {
  Examination examined{std::move(model)};
  examined.model->readSideFiles();
  examined.findings = examined.model->findingsOf(*examined.checkpoint);
  std::ranges::move(examined.hyperparameters.unusableSizes(), std::back_inserter(examined.findings));
  work.throwIfStopped();
  examined.grid = arrangeInLayers(pointersTo(examined.checkpoint->tensors));
  examined.layout = byteLayoutOf(*examined.checkpoint);
  examined.identity = identityOf(examined);
  examined.expectedShapes.resize(examined.checkpoint->tensors.size());

  if (examined.adapter) checkFactors(examined, *examined.adapter);
  // An adapter may leave out any layer, and give each its own rank.
  if (!examined.adapter) {
    checkAgainstFamily(examined, work);
    checkAgainstSiblings(examined);
  }
  checkVocabulary(examined);
  return examined;
}

}  // namespace loupe
