#pragma once

#include <QLabel>
#include <QWidget>

#include "model/answers/health/examination.h"
#include "model/live/session/job_queue.h"

namespace loupe {

class Session;

/// What people ask first of a diffusion model or its adapter: why it is taken for what it is, which parts are
/// inside, and what its trainer recorded.
class DiffusionPanel : public QWidget {
  Q_OBJECT

public:
  explicit DiffusionPanel(Session& session);

  /// It hides itself for any other model, and for none.
  void display(std::shared_ptr<const Examination> examined);

signals:
  void extractionWanted(const loupe::Edits& keeping);
  void dropWanted(const loupe::Edits& dropping);
  void documentWanted(int document);

private:
  void follow(const QString& link);
  void showThumbnail();

  Session& session_;
  std::shared_ptr<const Examination> examined_;
  QLabel* facts_;
  QLabel* parts_;
  QLabel* record_;
  QLabel* thumbnail_ = new QLabel;
  JobSlot decoding_;
};

}  // namespace loupe
