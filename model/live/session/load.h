#pragma once

#include "model/live/session/choices.h"
#include "model/live/session/outline.h"
#include "model/reading/formats/model_stores.h"
#include "model/writing/edit/edited_model.h"

/// Makes a document's contents from the user's choices. It runs on a worker.
namespace loupe {

struct Load {
  /// The models in a folder on this machine, if it has several or is a run.
  std::vector<std::string> models;
  bool isFolder = false;
  std::shared_ptr<const EditedModel> edited;
  CheckpointPtr checkpoint;
  std::shared_ptr<Outline> outline;
  std::string storedName;
  bool canBeOverwritten = false;
  bool isRun = false;
  std::set<int> lostTypeSizes;
  std::vector<StoredModel> modelsOnOffer;
};

/// Opens whatever lies at the chosen path, which may also be a run or several models.
Load loadFromFiles(const Choices& choices, bool mayBeRun, const Work& work);

/// One model, before any edit.
ModelPtr openAsChosen(const std::string& model, const Choices& choices, const Work& work);
Load loadEdited(ModelPtr original, const Choices& choices, const Work& work);

}  // namespace loupe
