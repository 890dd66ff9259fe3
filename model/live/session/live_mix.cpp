#include "model/live/session/live_mix.h"

#include <algorithm>

namespace loupe {

LiveMix::LiveMix(Session& session, std::vector<int> documents)
    : session_(session), documents_(std::move(documents)), fitting_(session.jobs(), tr("Fitting a mix")) {
  connect(&session, &Session::loaded, this, [this](int id) {
    if (std::ranges::count(documents_, id) > 0) fitAgain();
  });
  fitAgain();
}

void LiveMix::setTarget(int document) {
  const auto target = std::ranges::find(documents_, document);
  if (target == documents_.begin() || target == documents_.end()) return;
  std::rotate(documents_.begin(), target, target + 1);
  fitAgain();
}

void LiveMix::fitAgain() {
  fitting_.abandon();
  finish(nullptr, std::nullopt);
  std::vector<ModelPtr> models;
  for (const int id : documents_) {
    const Document* document = session_.find(id);
    if (document && !document->error.isEmpty()) return finish(nullptr, JobFailure{document->error});
    if (!document || !document->model) return;
    models.push_back(document->model);
  }
  fitting_.start(
      [models](const Work& work) {
        return std::make_shared<const Mix>(findMix(models.front(), std::span(models).subspan(1), work));
      },
      [this](std::shared_ptr<const Mix> mix) { finish(std::move(mix), std::nullopt); },
      [this](const JobFailure& failure) { finish(nullptr, failure); });
}

void LiveMix::finish(std::shared_ptr<const Mix> mix, std::optional<JobFailure> failure) {
  mix_ = std::move(mix);
  failure_ = std::move(failure);
  emit changed();
}

}  // namespace loupe
