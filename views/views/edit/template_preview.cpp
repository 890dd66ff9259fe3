#include "views/views/edit/template_preview.h"

#include <QTextBlock>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

TemplatePreview::TemplatePreview(JobQueue& jobs, ModelPtr model, QPlainTextEdit& editor)
    : rendering_(jobs), model_(std::move(model)), editor_(editor) {
  for (const ReadyChat& each : readyChats()) chat_->addItem(qt(each.title));
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("Preview with"), chat_, tr("The conversation to render"));
  controls->addStretch();
  column->addWidget(pane_, 1);
  connect(chat_, &QComboBox::currentIndexChanged, this, &TemplatePreview::refresh);
  connect(&editor, &QPlainTextEdit::textChanged, this, &TemplatePreview::refresh);
}

void TemplatePreview::refresh() {
  const PromptInput input{.chat = readyChats()[chat_->currentIndex()].chat,
                          .chatTemplate = exactTextOf(*editor_.document())};
  rendering_.start(
      [model = model_, input](const Work& work) { return showPrompts({model}, input, work).front(); },
      [this](ShownPrompt shown) {
        const auto& error = shown.prompt.templateError;
        markLine(error ? std::optional(error->line) : std::nullopt);
        pane_->display(std::move(shown));
      },
      [this](const JobFailure& failure) {
        pane_->showMessage({tr("There is no preview"), asSentence(failure.message)});
      });
}

void TemplatePreview::markLine(std::optional<int> line) {
  if (!line) return editor_.setExtraSelections({});
  QTextEdit::ExtraSelection mark{QTextCursor(editor_.document()->findBlockByNumber(*line - 1))};
  mark.cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
  mark.format.setBackground(
      theme::blend(palette().base().color(), theme::severityColour(Severity::Error, palette()), 0.2));
  editor_.setExtraSelections({mark});
}

}  // namespace loupe
