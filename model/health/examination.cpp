#include "model/health/examination.h"

#include "model/health/checks.h"

namespace loupe {

Examination examine(std::shared_ptr<const Checkpoint> checkpoint, const Work& work) {
  Examination model{.checkpoint = std::move(checkpoint)};
  model.findings = model.checkpoint->findings;
  const SideFiles files(*model.checkpoint, model.findings);
  model.hyperparameters = {*model.checkpoint, files.settings("config.json")};
  model.tokenizer = readTokenizer(*model.checkpoint, files);
  model.adapter = readAdapter(*model.checkpoint, files);
  work.throwIfStopped();
  model.grid = arrangeInLayers(pointersTo(model.checkpoint->tensors));
  model.layout = byteLayoutOf(*model.checkpoint);
  model.identity = identityOf(model);
  model.expectedShapes.resize(model.checkpoint->tensors.size());

  if (model.adapter) checkFactors(model, *model.adapter);
  // An adapter may leave out any layer, and give each its own rank.
  if (!model.adapter) {
    checkAgainstFamily(model, work);
    checkAgainstSiblings(model);
  }
  checkVocabulary(model);
  return model;
}

}  // namespace loupe
