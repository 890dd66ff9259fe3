#include "model/live/session/load.h"

#include <algorithm>

#include "model/answers/series/steps.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/remote/repositories.h"
#include "model/writing/save/in_place.h"

namespace loupe {
namespace {

/// A finished run has its final model at the top of its folder, beside the steps.
std::vector<std::string> modelsBesideSteps(const std::string& run, const std::vector<StepPath>& steps) {
  std::vector<std::string> models;
  faultIn([&] { models = findModels(run); });
  std::erase_if(models, [&](const std::string& model) {
    return Path(model).parent() != run || std::ranges::count(steps, model, &StepPath::path) > 0;
  });
  // Any more are further files of the steps.
  if (models.size() >= steps.size()) models.clear();
  return models;
}

}  // namespace

Load loadFromFiles(const Choices& choices, bool mayBeRun, const Work& work) {
  const std::string path = withTagResolved(choices.path);
  const Repository& repository = repositoryOf(path);
  if (mayBeRun && !repository.isRemote()) {
    const std::vector<StepPath> steps = listRun(path, StepNames::Worded).steps;
    if (steps.size() > 1) return {.models = modelsBesideSteps(path, steps), .isRun = true};
  }

  const std::vector<std::string> models = findModels(path, repository);
  Load load;
  if (models.size() == 1) {
    load = loadEdited(openAsChosen(models.front(), choices, work), choices, work);
    load.storedName = repository.isRemote() && repository.isFolder(path) ? path : storedNameOf(path);
  } else if (repository.isRemote()) {
    for (const std::string& model : models)
      load.modelsOnOffer.push_back({model.substr(path.size() + 1), model, bytesOfModel(model, repository)});
    load.outline = std::make_shared<Outline>();
  } else {
    load.models = models;
  }
  load.isFolder = repository.isFolder(path);
  return load;
}

ModelPtr openAsChosen(const std::string& model, const Choices& choices, const Work& work) {
  return withLostTypesAs(openModel(model, work), choices.lostTypes);
}

Load loadEdited(ModelPtr original, const Choices& choices, const Work& work) {
  const auto edited =
      std::make_shared<const EditedModel>(applyEdits(std::move(original), choices.history.edits(), work));
  Load load{.edited = edited, .checkpoint = edited->model->unpacked()};
  for (const TensorInfo& tensor : edited->original->stored()->tensors)
    if (tensor.lostTypeBytes > 0) load.lostTypeSizes.insert(tensor.lostTypeBytes);
  // Read here, since the tree will ask for it on the UI thread, which must not touch files.
  edited->model->diffusion();
  load.outline = std::make_shared<Outline>(edited->model);
  load.canBeOverwritten = load.checkpoint->edited && errorIn([&] { planInPlace(*edited); }).empty();
  return load;
}

}  // namespace loupe
