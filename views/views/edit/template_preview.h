#pragma once

#include <QComboBox>
#include <QPlainTextEdit>

#include "model/live/session/job_queue.h"
#include "views/parts/prompt/prompt_pane.h"

namespace loupe {

/// What the template in an editor makes of a conversation, as the user types. It marks the line of an error
/// there.
class TemplatePreview : public QWidget {
  Q_OBJECT

public:
  TemplatePreview(JobQueue& jobs, ModelPtr model, QPlainTextEdit& editor);

private:
  void refresh();
  void markLine(std::optional<int> line);

  JobSlot rendering_;
  ModelPtr model_;
  QPlainTextEdit& editor_;
  QComboBox* chat_ = new QComboBox;
  PromptPane* pane_ = new PromptPane;
};

}  // namespace loupe
