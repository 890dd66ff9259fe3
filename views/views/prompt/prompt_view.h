#pragma once

#include <QComboBox>
#include <QHBoxLayout>
#include <QPushButton>

#include "model/live/session/job_queue.h"
#include "model/meaning/tokenizer/chat_settings.h"
#include "views/parts/pages/view.h"
#include "views/parts/prompt/prompt_pane.h"
#include "views/views/prompt/chat_editor.h"

namespace loupe {

struct Examination;

/// A text or a conversation that the user edits, over what one model or each of two is given for it.
class PromptView : public QWidget {
  Q_OBJECT

public:
  /// `sides` has the name of each model's pane, which is empty for a lone one.
  PromptView(JobQueue& jobs, const QStringList& sides);

  /// One for each side. With none it rests, and lets go of them.
  void setModels(std::vector<ModelPtr> models);
  void setInput(const PromptInput& input);
  /// Throws an Error if the conversation is no valid JSON.
  PromptInput input() const;
  /// Between relatives, other tokens are no fault.
  void setExpectsDifferences(bool expects);
  void addControl(QWidget* control) { controls_->addWidget(control); }

signals:
  void tokenActivated(size_t side, loupe::TokenId id);
  /// The key of the first model's template that is in use, or nothing if none is.
  void templateChanged(const std::optional<std::string>& key);

private:
  void offerTemplates(const NamedTemplates& templates);
  void followChoice();
  void refresh();
  void present(std::vector<ShownPrompt> prompts);
  bool isChat() const { return choice_->currentIndex() > 0; }

  JobSlot listing_;
  JobSlot rendering_;
  std::vector<ModelPtr> models_;
  NamedTemplates templates_;
  /// Until then, the input follows whether the model has a template.
  bool hasChosen_ = false;
  bool expectsDifferences_ = false;
  /// An example as it was given, until the user edits it. The editor would turn its "\r" into a line break.
  std::optional<std::string> givenText_;
  QHBoxLayout* controls_;
  QComboBox* choice_ = new QComboBox;
  QComboBox* templateName_ = new QComboBox;
  QCheckBox* asJson_ = new QCheckBox(tr("JSON"));
  QCheckBox* asText_ = new QCheckBox(tr("Show as text"));
  QPlainTextEdit* text_ = new QPlainTextEdit;
  ChatEditor* chat_ = new ChatEditor;
  QStackedWidget* editors_ = new QStackedWidget;
  std::vector<PromptPane*> panes_;
  TextLine* outcome_ = new TextLine;
  TextLine* detail_ = new TextLine;
};

/// The Prompt tab of one model.
class ModelPromptView : public FileView {
  Q_OBJECT

public:
  explicit ModelPromptView(JobQueue& jobs);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void suspend() override;

private:
  PromptView* view_;
  std::shared_ptr<const Examination> examined_;
  std::optional<std::string> templateKey_;
};

}  // namespace loupe
