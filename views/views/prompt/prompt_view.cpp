#include "views/views/prompt/prompt_view.h"

#include <QFontDatabase>
#include <utility>

#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

constexpr const char* kFirstText = "In 2026, a tokenizer cut this sentence into tokens. Type another!";

QList<TextLine::Fact> outcomeOf(const std::vector<ShownPrompt>& pair, bool expectsDifferences) {
  if (!pair[0].hasIds() || !pair[1].hasIds()) return {};
  if (const auto& position = pair[0].difference) {
    const QString where = qt(groupDigits(*position));
    const bool isOfText = pair[0].prompt.text != pair[1].prompt.text;
    return {{{},
             (isOfText ? QObject::tr("The texts differ, and so do the tokens, from position %1")
                       : QObject::tr("The same text gets other ids, from position %1"))
                 .arg(where),
             !expectsDifferences}};
  }
  return {{{}, QObject::tr("Both get the same ids")}};
}

}  // namespace

PromptView::PromptView(JobQueue& jobs, const QStringList& sides) : listing_(jobs), rendering_(jobs) {
  choice_->setObjectName("input");
  choice_->addItem(tr("Plain text"));
  for (const ReadyChat& each : readyChats()) choice_->addItem(qt(each.title));
  templateName_->setObjectName("templateName");
  templateName_->hide();
  explain(templateName_, tr("Template"), tr("The model has several templates"));
  asJson_->setToolTip(tr("Edit the whole conversation, with its tools and the template's other variables"));
  asText_->setToolTip(tr("Show the prompt as it was rendered, and not cut into tokens"));
  text_->setObjectName("text");
  text_->setAccessibleName(tr("Text to tokenise"));
  text_->setFrameShape(QFrame::NoFrame);
  text_->document()->setDocumentMargin(theme::kMargin);
  text_->setTabChangesFocus(true);
  text_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  QTextOption showingBlanks = text_->document()->defaultTextOption();
  showingBlanks.setFlags(QTextOption::ShowTabsAndSpaces);
  text_->document()->setDefaultTextOption(showingBlanks);
  text_->setPlainText(kFirstText);
  editors_->addWidget(text_);
  editors_->addWidget(chat_);
  outcome_->setObjectName("outcome");
  detail_->setObjectName("token");

  auto* results = new QWidget;
  auto* row = new QHBoxLayout(results);
  row->setContentsMargins({});
  row->setSpacing(theme::kSpacing);
  for (const QString& side : sides) {
    PromptPane* pane = panes_.emplace_back(new PromptPane(side));
    row->addWidget(pane, 1);
    connect(pane, &PromptPane::described, detail_, &TextLine::setFacts);
    connect(pane, &PromptPane::tokenActivated, this,
            [this, number = panes_.size() - 1](TokenId id) { emit tokenActivated(number, id); });
    connect(asText_, &QCheckBox::toggled, pane, &PromptPane::setShowsText);
  }
  offerPicture(this, tr("Prompt"), {{results}});

  QVBoxLayout* column = flushColumn(this);
  controls_ = addControlRow(column);
  addCaptioned(controls_, tr("Give it"), choice_, tr("A text of your own, or a conversation to start from"));
  controls_->addWidget(templateName_);
  controls_->addWidget(asJson_);
  controls_->addWidget(outcome_, 1);
  column->addWidget(new Divider(editors_, results, Qt::Vertical, 0.28, "prompt/inputShare"), 1);
  QHBoxLayout* last = addControlRow(column);
  last->addWidget(detail_, 1);
  last->addWidget(asText_);

  connect(choice_, &QComboBox::activated, this, [this] {
    hasChosen_ = true;
    followChoice();
  });
  connect(templateName_, &QComboBox::activated, this, &PromptView::refresh);
  connect(asJson_, &QCheckBox::toggled, this, [this](bool showsJson) {
    chat_->setShowsJson(showsJson);
    refresh();
  });
  const auto followEdit = [this] {
    hasChosen_ = true;
    refresh();
  };
  connect(text_, &QPlainTextEdit::textChanged, this, [this] { givenText_.reset(); });
  connect(text_, &QPlainTextEdit::textChanged, this, followEdit);
  connect(chat_, &ChatEditor::edited, this, followEdit);
  chat_->setChat(readyChats().front().chat);
  followChoice();
}

void PromptView::setModels(std::vector<ModelPtr> models) {
  models_ = std::move(models);
  listing_.abandon();
  rendering_.abandon();
  // What is on display is of other models.
  for (PromptPane* pane : panes_) pane->showMessage({});
  outcome_->setFacts({});
  if (models_.empty()) return;
  listing_.start(
      [models = models_](const Work& /*work*/) {
        NamedTemplates all;
        for (const ModelPtr& model : models)
          all.merge(namedTemplatesOf(*model->stored(), model->sideFiles()));
        return all;
      },
      [this](const NamedTemplates& templates) { offerTemplates(templates); });
}

void PromptView::offerTemplates(const NamedTemplates& templates) {
  templates_ = templates;
  const QVariant chosen = templateName_->currentData();
  templateName_->clear();
  templateName_->addItem(tr("The template that fits"), QString());
  for (const auto& [name, each] : templates) templateName_->addItem(qt(printable(name, 50)), qt(name));
  templateName_->setCurrentIndex(std::max(templateName_->findData(chosen), 0));
  if (hasChosen_) return refresh();
  choice_->setCurrentIndex(templates.empty() ? 0 : 1);
  followChoice();
}

void PromptView::setExpectsDifferences(bool expects) {
  if (std::exchange(expectsDifferences_, expects) != expects && !models_.empty()) refresh();
}

void PromptView::setInput(const PromptInput& input) {
  hasChosen_ = true;
  const auto isIt = [&](const ReadyChat& each) {
    return input.chat && each.chat.json().key == input.chat->json().key;
  };
  const auto ready = std::ranges::find_if(readyChats(), isIt);
  choice_->setCurrentIndex(ready == readyChats().end() ? 0
                                                       : 1 + static_cast<int>(ready - readyChats().begin()));
  if (templateName_->findData(qt(input.templateName)) < 0)
    templateName_->addItem(qt(input.templateName), qt(input.templateName));
  templateName_->setCurrentIndex(templateName_->findData(qt(input.templateName)));
  if (input.chat) {
    chat_->setChat(*input.chat);
  } else {
    text_->setPlainText(qt(input.text));
    givenText_ = input.text;
  }
  refresh();
}

void PromptView::followChoice() {
  if (isChat()) chat_->setChat(readyChats()[choice_->currentIndex() - 1].chat);
  refresh();
}

PromptInput PromptView::input() const {
  if (!isChat()) return {givenText_.value_or(exactTextOf(*text_->document()))};
  return {.chat = chat_->chat(), .templateName = templateName_->currentData().toString().toStdString()};
}

void PromptView::refresh() {
  editors_->setCurrentIndex(isChat() ? 1 : 0);
  asJson_->setVisible(isChat());
  templateName_->setVisible(isChat() && templates_.size() > 1);
  if (models_.empty()) return;
  const auto showInEach = [this](const StatePane::Message& message) {
    outcome_->setFacts({});
    for (PromptPane* pane : panes_) pane->showMessage(message);
  };
  try {
    const PromptInput given = input();
    const auto used = given.chat ? templates_.find(templateNameFor(given, templates_)) : templates_.end();
    emit templateChanged(used == templates_.end() ? std::nullopt : std::optional(used->second.key()));
    rendering_.start([models = models_, given](const Work& work) { return showPrompts(models, given, work); },
                     [this](std::vector<ShownPrompt> prompts) { present(std::move(prompts)); },
                     [=](const JobFailure& failure) {
                       showInEach({tr("There is no prompt"), asSentence(failure.message)});
                     });
  } catch (const Error& error) {
    rendering_.abandon();
    showInEach({tr("That is no conversation yet"), asSentence(qt(error.what()))});
  }
}

void PromptView::present(std::vector<ShownPrompt> prompts) {
  if (prompts.size() == 2) outcome_->setFacts(outcomeOf(prompts, expectsDifferences_));
  detail_->setHint(tr("␣ is a space. Enter or a double-click shows a token's row of the embedding"));
  for (size_t side = 0; side < panes_.size(); ++side) panes_[side]->display(std::move(prompts[side]));
}

ModelPromptView::ModelPromptView(JobQueue& jobs) : view_(new PromptView(jobs, {QString()})) {
  flushColumn(this)->addWidget(view_);
  auto* edit = new QPushButton(tr("Edit Template…"));
  edit->setToolTip(tr("Change the chat template, and see the prompt as you type"));
  view_->addControl(edit);
  edit->hide();
  connect(edit, &QPushButton::clicked, this, [this] { emit editWanted({.key = templateKey_}); });
  connect(view_, &PromptView::templateChanged, this, [this, edit](const std::optional<std::string>& key) {
    templateKey_ = key;
    edit->setVisible(key.has_value());
  });
  connect(view_, &PromptView::tokenActivated, this, [this](size_t /*side*/, TokenId id) {
    if (const auto row = examined_ ? rowOfToken(*examined_, id) : std::nullopt) emit locationWanted(*row);
  });
}

void ModelPromptView::display(LiveHealth& health, const TensorIds& /*tensors*/) {
  examined_ = health.examination();
  view_->setModels({health.model()});
}

void ModelPromptView::suspend() {
  examined_.reset();
  view_->setModels({});
}

}  // namespace loupe
