#include <QComboBox>
#include <QCompleter>
#include <QFileDialog>
#include <QFontDatabase>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <algorithm>
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/live/session/session.h"
#include "model/writing/edit/gguf_facts.h"
#include "model/writing/edit/key_values.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"
#include "views/parts/widgets/search_table.h"
#include "views/views/edit/edit_dialogs.h"
#include "views/views/edit/template_preview.h"

namespace loupe {
namespace {

/// An editor tells of each value that the user gives it, as text.
using OnText = std::function<void(const std::string&)>;
using ShowValue = std::function<void(const MetadataValue&)>;

/// `choices` are shown names, with the texts that they stand for.
ShowValue addChoice(EditDialog& dialog, const std::vector<std::pair<QString, std::string>>& choices,
                    const OnText& onText) {
  auto* box = new QComboBox;
  box->setObjectName("value");
  for (const auto& [name, text] : choices) box->addItem(name, qt(text));
  dialog.addRow(QObject::tr("Value"), box, QObject::tr("The new value"));
  QObject::connect(box, &QComboBox::currentIndexChanged, &dialog,
                   [=] { onText(box->currentData().toString().toStdString()); });
  return [box](const MetadataValue& value) { box->setCurrentIndex(box->findData(qt(editableText(value)))); };
}

ShowValue addLine(EditDialog& dialog, const OnText& onText) {
  auto* line = new QLineEdit;
  line->setObjectName("value");
  line->setMaxLength(INT_MAX);
  dialog.addRow(QObject::tr("Value"), line, QObject::tr("The new value"));
  QObject::connect(line, &QLineEdit::textChanged, &dialog, [=] { onText(line->text().toStdString()); });
  return [line](const MetadataValue& value) {
    line->setText(qt(editableText(value)));
    line->selectAll();
  };
}

/// Makes what stands beside a text's editor.
using MakePreview = std::function<QWidget*(QPlainTextEdit& editor)>;

ShowValue addTextPane(EditDialog& dialog, const OnText& onText, const OnText& onFile,
                      const MakePreview& makePreview = {}) {
  auto* pane = new QPlainTextEdit;
  pane->setObjectName("value");
  pane->setAccessibleName(QObject::tr("Value"));
  pane->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  pane->setTabChangesFocus(true);
  if (makePreview) {
    dialog.addMainControl(new Divider(pane, makePreview(*pane), Qt::Horizontal, 0.5, "edit/templateShare"));
    dialog.resize(dialog.parentWidget()->window()->size() * 0.85);
  } else {
    dialog.addMainControl(pane);
  }
  pane->setFocus();
  QObject::connect(pane, &QPlainTextEdit::textChanged, &dialog,
                   [=] { onText(exactTextOf(*pane->document())); });
  QPushButton* choose = dialog.buttons().addButton(QObject::tr("From a File…"), QDialogButtonBox::ResetRole);
  choose->setToolTip(QObject::tr("Take the text of a file, such as chat_template.jinja"));
  QObject::connect(choose, &QPushButton::clicked, &dialog, [=, &dialog] {
    auto* files = new QFileDialog(&dialog, QObject::tr("Take the Text of a File"), dialog.folder());
    files->setAttribute(Qt::WA_DeleteOnClose);
    files->setFileMode(QFileDialog::ExistingFile);
    QObject::connect(files, &QFileDialog::fileSelected, &dialog, [=](const QString& path) {
      pane->clear();
      pane->setPlaceholderText(QObject::tr("The text of %1").arg(path));
      onFile(path.toStdString());
    });
    files->open();
  });
  return [pane](const MetadataValue& value) { pane->setPlainText(qt(editableText(value))); };
}

ShowValue addTokenList(EditDialog& dialog, JobQueue& jobs, const std::shared_ptr<const Tokenizer>& tokenizer,
                       const OnText& onText) {
  auto* table = new SearchTable(jobs, QObject::tr("Tokens"),
                                {QObject::tr("Id"), QObject::tr("Token"), QObject::tr("Type")},
                                QObject::tr("Search the tokens, or type an id"));
  const auto cellAt = [=](int id, int column) {
    const Token token = tokenizer->at(id);
    return TableModel::Cell{
        std::array{QString::number(id), withBlanksVisible(token.text), qt(nameOf(token.type))}[column],
        {},
        token.isSpecial() ? roles::Emphasis::Strong : roles::Emphasis::Normal};
  };
  table->setItems(
      {tokenizer->size, "token", cellAt, [=](int id) { return std::vector{tokenizer->at(id).text}; }});
  dialog.addMainControl(table);

  QObject::connect(table, &SearchTable::currentItemChanged, &dialog, [=] {
    if (const auto id = table->currentItem()) onText(std::to_string(*id));
  });
  QObject::connect(table, &SearchTable::itemActivated, &dialog, &QDialog::accept);
  return [=](const MetadataValue& value) {
    if (const int64_t id = wholeNumber(value).value_or(-1); id >= 0 && id < tokenizer->size)
      table->goTo(static_cast<int>(id));
    table->findChild<QLineEdit*>()->setFocus();
  };
}

/// `value` is the key's, or for an array an item's.
ShowValue addEditor(EditDialog& dialog, JobQueue& jobs, const Document& document, const std::string& key,
                    const MetadataValue& value, const OnText& onText, const OnText& onFile) {
  if (std::holds_alternative<bool>(value))
    return addChoice(dialog, {{"true", "true"}, {"false", "false"}}, onText);
  if (std::holds_alternative<std::string>(value) && holdsChatTemplate(key))
    return addTextPane(dialog, onText, onFile, [&](QPlainTextEdit& editor) {
      return new TemplatePreview(jobs, document.model, editor);
    });
  if (std::holds_alternative<std::string>(value)) return addTextPane(dialog, onText, onFile);
  std::vector<std::pair<QString, std::string>> choices;
  for (int number = 0; const std::string_view name : enumerationOf(key)) {
    if (!name.empty()) choices.emplace_back(qt(name), std::to_string(number));
    ++number;
  }
  if (wholeNumber(value) && !choices.empty() && document.checkpoint->isGguf())
    return addChoice(dialog, choices, onText);
  if (const auto& examined = document.health->examination();
      wholeNumber(value) && namesAToken(key) && examined)
    if (const auto& tokenizer = examined->tokenizer)
      return addTokenList(dialog, jobs, {examined, &*tokenizer}, onText);
  return addLine(dialog, onText);
}

}  // namespace

void askForValue(EditDialog& dialog, JobQueue& jobs, const Document& document, const std::string& key,
                 int item) {
  const auto& keys = document.model->keys();
  const auto entry = std::ranges::find(keys, key, &MetadataEntry::key);
  if (entry == keys.end()) return dialog.showHint(QObject::tr("There is no such key."));
  auto* name = new QLabel(qt(fmt::format("{}  ({})", printable(key, 200), printable(entry->type, 40))));
  name->setTextFormat(Qt::PlainText);
  dialog.addRow(QObject::tr("Key"), name, {});

  const auto* items = std::get_if<MetadataArrayPtr>(&entry->value);
  const MetadataArrayPtr array =
      items && document.checkpoint->isGguf() && (*items)->size() > 0 ? *items : nullptr;
  auto* index = new QSpinBox(&dialog);
  index->setVisible(array != nullptr);
  if (array) {
    index->setRange(0, static_cast<int>(array->size()) - 1);
    index->setValue(item);
    dialog.addRow(QObject::tr("Item"), index, QObject::tr("Its position in the array, from 0"));
  }
  const auto target = [=] { return array ? fmt::format("{}[{}]", key, index->value()) : key; };
  const auto stored = [=, whole = entry->value] { return array ? array->at(index->value()) : whole; };
  const auto hint = [=, &dialog, checkpoint = document.checkpoint] {
    dialog.showHint(QObject::tr("It is now %1").arg(qt(explainedText(*checkpoint, key, stored(), 200))));
  };
  const ShowValue show = addEditor(
      dialog, jobs, document, key, stored(),
      [=, &dialog](const std::string& text) {
        if (text == editableText(stored())) return hint();
        dialog.propose({Edit::set(target(), text)});
      },
      [=, &dialog](const std::string& path) {
        dialog.propose({{Edit::Kind::SetFile, target() + '=' + path}});
      });
  const auto reset = [=] {
    show(stored());
    hint();
  };
  QObject::connect(index, &QSpinBox::valueChanged, &dialog, reset);
  if (auto* control = dialog.findChild<QWidget*>("value")) control->setFocus();
  reset();
}

void askForNewKey(EditDialog& dialog, const Document& document) {
  const bool isGguf = document.checkpoint->isGguf();
  auto* key = new QLineEdit;
  key->setObjectName("key");
  key->setPlaceholderText(isGguf ? "tokenizer.chat_template" : "config.json: rope_theta");
  QStringList usual{kTemplateFile, "config.json: ", "generation_config.json: ", "tokenizer_config.json: "};
  if (isGguf) usual.clear();
  for (const std::string& name :
       isGguf ? absentStandardKeys(*document.checkpoint) : std::vector<std::string>())
    usual << qt(printable(name));
  key->setCompleter(new QCompleter(usual, key));
  key->completer()->setFilterMode(Qt::MatchContains);
  dialog.addRow(QObject::tr("Key"), key, QObject::tr("Type a part of its name to see the standard keys"));
  auto* type = new QComboBox(&dialog);
  type->addItem(QObject::tr("that of the standard key"), QString());
  for (const std::string& name : settableTypes()) type->addItem(qt(name), qt(':' + name));
  type->setVisible(isGguf);
  if (isGguf)
    dialog.addRow(QObject::tr("Type"), type,
                  QObject::tr("llama.cpp demands the exact type of each key that it reads"));

  const auto given = std::make_shared<Edit>();
  const auto propose = [=, &dialog] {
    if (key->text().isEmpty())
      return dialog.showHint(QObject::tr("Give the key a name, and its value in the pane."));
    dialog.propose(
        {{given->kind, (key->text() + type->currentData().toString()).toStdString() + '=' + given->value}});
  };
  const auto take = [=](Edit::Kind kind) {
    return [=](const std::string& value) {
      *given = {kind, value};
      propose();
    };
  };
  addTextPane(dialog, take(Edit::Kind::Set), take(Edit::Kind::SetFile));
  QObject::connect(key, &QLineEdit::textChanged, &dialog, propose);
  QObject::connect(type, &QComboBox::currentIndexChanged, &dialog, propose);
  key->setFocus();
  propose();
}

}  // namespace loupe
