#include "views/views/prompt/chat_editor.h"

#include <QAbstractTextDocumentLayout>
#include <QComboBox>
#include <QFontDatabase>
#include <QPushButton>
#include <QTextEdit>
#include <QToolButton>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {
namespace {

/// A QTextEdit would ask for room for several lines, whatever its height is fixed at.
class ContentBox final : public QTextEdit {
public:
  QSize minimumSizeHint() const override { return {0, minimumHeight()}; }
};

/// It is as tall as its text.
QTextEdit* makeContentBox(const QString& text) {
  auto* box = new ContentBox;
  box->setObjectName("content");
  box->setAcceptRichText(false);
  box->setTabChangesFocus(true);
  box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  box->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  const auto fit = [box](const QSizeF& size) {
    box->setFixedHeight(std::max(qRound(size.height()), box->fontMetrics().height() + 8) +
                        2 * box->frameWidth());
  };
  QObject::connect(box->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, box,
                   fit);
  box->setPlainText(text);
  fit({});
  return box;
}

/// What a message has that its row cannot show.
QStringList furtherFieldsOf(const JsonTree& message) {
  QStringList keys;
  for (const JsonTree& field : message.items)
    if (field.key != "role" && (field.key != "content" || !field.items.empty()))
      keys << qt(printable(field.key, 40));
  return keys;
}

}  // namespace

ChatEditor::ChatEditor() : rows_(new QVBoxLayout) {
  auto* sheet = new QWidget;
  auto* column = new QVBoxLayout(sheet);
  column->setContentsMargins(theme::kMargin, 4, theme::kMargin, 4);
  rows_->setSpacing(4);
  column->addLayout(rows_);
  auto* add = new QPushButton(tr("Add a Message"));
  add->setToolTip(tr("Add the next turn of the conversation"));
  asksForAnswer_->setToolTip(
      tr("Sets add_generation_prompt, as a program does when it wants the model to answer"));
  auto* last = new QHBoxLayout;
  last->addWidget(add);
  last->addWidget(asksForAnswer_, 1);
  column->addLayout(last);
  column->addStretch(1);
  addWidget(scrolled(sheet, tr("Messages")));

  source_->setObjectName("json");
  source_->setAccessibleName(tr("The conversation as JSON"));
  source_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  source_->setTabChangesFocus(true);
  addWidget(source_);

  connect(add, &QPushButton::clicked, this, &ChatEditor::addMessage);
  connect(asksForAnswer_, &QCheckBox::clicked, this, [this](bool asks) {
    json_ = Chat(json_).with("add_generation_prompt", asks).json();
    emit edited();
  });
  connect(source_, &QPlainTextEdit::textChanged, this, &ChatEditor::takeJson);
}

void ChatEditor::setChat(const Chat& chat) {
  json_ = chat.json();
  setShowsJson(currentWidget() == source_);
}

Chat ChatEditor::chat() const {
  return currentWidget() == source_ ? Chat::parse(exactTextOf(*source_->document()), "the conversation")
                                    : Chat(json_);
}

void ChatEditor::setShowsJson(bool showsJson) {
  if (showsJson) {
    const QSignalBlocker blocker(source_);
    source_->setPlainText(qt(Chat(json_).text()));
  } else {
    fillRows();
  }
  setCurrentIndex(showsJson ? 1 : 0);
}

void ChatEditor::takeJson() {
  try {
    json_ = chat().json();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever asks for the chat shows the error
  }
  emit edited();
}

std::vector<JsonTree>& ChatEditor::messages() {
  const auto found = std::ranges::find(json_.items.rbegin(), json_.items.rend(), "messages", &JsonTree::key);
  expect(found != json_.items.rend(), "a conversation with messages");
  return found->items;
}

void ChatEditor::fillRows() {
  constexpr size_t kMostRows = 200;
  while (const std::unique_ptr<QLayoutItem> item{rows_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  for (size_t message = 0; message < std::min(messages().size(), kMostRows); ++message)
    rows_->addWidget(makeRow(message));
  asksForAnswer_->setChecked(statedFlag(json_["add_generation_prompt"].value) == true);
}

QWidget* ChatEditor::makeRow(size_t message) {
  const JsonTree& stated = messages()[message];
  auto* row = new QWidget;
  auto* line = new QHBoxLayout(row);
  line->setContentsMargins({});

  auto* role = new QComboBox;
  role->addItems({"system", "user", "assistant", "tool"});
  const QString ownRole = qt(printable(stated["role"].text(), 30));
  if (role->findText(ownRole) < 0) role->addItem(ownRole);
  role->setCurrentText(ownRole);
  explain(role, tr("Role"), tr("Who says it"));
  line->addWidget(role, 0, Qt::AlignTop);
  connect(role, &QComboBox::textActivated, this,
          [=, this](const QString& text) { setField(message, "role", text); });

  if (stated["content"].items.empty()) {
    QTextEdit* content = makeContentBox(qt(stated["content"].text()));
    content->setAccessibleName(tr("Message"));
    line->addWidget(content, 3, Qt::AlignTop);
    connect(content, &QTextEdit::textChanged, this,
            [=, this] { setField(message, "content", qt(exactTextOf(*content->document()))); });
  }
  if (const QStringList keys = furtherFieldsOf(stated); !keys.isEmpty()) {
    auto* further = new TextLine;
    further->setHint(tr("%1: see the JSON").arg(keys.join(", ")));
    line->addWidget(further, 1);
  }
  auto* remove = new QToolButton;
  remove->setText("×");
  remove->setAutoRaise(true);
  remove->setEnabled(messages().size() > 1);
  explain(remove, tr("Remove"), tr("Remove this message"));
  line->addWidget(remove, 0, Qt::AlignTop);
  connect(remove, &QToolButton::clicked, this, [=, this] { removeMessage(message); });
  return row;
}

void ChatEditor::setField(size_t message, const std::string& key, const QString& text) {
  std::vector<JsonTree>& fields = messages()[message].items;
  if (std::ranges::count(fields, key, &JsonTree::key) == 0) fields.emplace_back().key = key;
  for (JsonTree& field : fields)
    if (field.key == key) field.value = text.toStdString();
  emit edited();
}

void ChatEditor::addMessage() {
  const std::string role = messages().back()["role"].text() == "user" ? "assistant" : "user";
  messages().push_back(
      {.kind = JsonTree::Kind::Object,
       .items = {{.key = "role", .value = role}, {.key = "content", .value = std::string()}}});
  fillRows();
  if (auto* content = rows_->itemAt(rows_->count() - 1)->widget()->findChild<QTextEdit*>())
    content->setFocus();
  emit edited();
}

void ChatEditor::removeMessage(size_t message) {
  messages().erase(messages().begin() + static_cast<int64_t>(message));
  fillRows();
  emit edited();
}

}  // namespace loupe
