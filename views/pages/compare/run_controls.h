#pragma once

#include <QComboBox>
#include <QToolButton>

#include "model/answers/probe/probe.h"
#include "model/live/session/job_queue.h"
#include "views/parts/widgets/state_pane.h"

namespace loupe {

/// Chooses a text, and has models run on it when the user asks.
class RunControls : public QWidget {
  Q_OBJECT

public:
  struct Sources {
    /// The reference first. Empty while they are not all open.
    std::function<std::vector<ModelPtr>()> models;
    /// It may be null.
    std::function<PromptInput()> promptTab;
  };

  RunControls(JobQueue& jobs, const QString& buttonText, Sources sources);

  void run();
  bool isRunning() const { return running_.isBusy(); }
  /// Why the last request has given nothing, with what can be done about that.
  const std::optional<StatePane::Message>& obstacle() const { return obstacle_; }

signals:
  void stateChanged();
  void ran(const std::shared_ptr<const loupe::Probe>& probe);

protected:
  void showEvent(QShowEvent* event) override;

private:
  void followChoice();
  void offerEngines();
  /// Throws an Error if the Prompt tab has no valid input.
  ProbeRequest request() const;
  void setObstacle(std::optional<StatePane::Message> obstacle);

  JobSlot running_;
  Sources sources_;
  QComboBox* text_ = new QComboBox;
  QComboBox* engine_ = new QComboBox;
  QToolButton* run_;
  std::optional<std::string> file_;
  std::optional<StatePane::Message> obstacle_;
};

}  // namespace loupe
