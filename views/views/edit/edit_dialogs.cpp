#include "views/views/edit/edit_dialogs.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"

namespace loupe {

EditDialog::EditDialog(QWidget* parent, Session& session, const Document& document, const QString& title)
    : PreviewDialog(parent, session.jobs(), title, tr("Apply")),
      edited_(document.edited),
      folder_(QFileInfo(qt(document.chosen.path)).path()) {
  buttons().button(QDialogButtonBox::Ok)->setToolTip(tr("Nothing is written until you save"));
  connect(this, &QDialog::accepted, &session, [this, &session, id = document.id] {
    session.edit(id, [edits = proposed_](EditHistory& history) { history.add(edits); });
  });
}

void EditDialog::propose(Edits edits) {
  constexpr size_t kMostLinesOfEdit = 500;
  proposed_ = std::move(edits);
  preview([edited = edited_, proposed = proposed_](const Work& work) {
    Edits all = edited->edits;
    all.insert(all.end(), proposed.begin(), proposed.end());
    std::vector<Effect> effects = applyEdits(edited->original, all, work).effects;
    std::erase_if(effects, [&](const Effect& effect) { return effect.edit < edited->edits.size(); });
    return abridged(effects, kMostLinesOfEdit);
  });
}

void askForNames(EditDialog& dialog, const std::string& name, bool isGroup) {
  static const QRegularExpression kSpecial(R"([\\.^$|?*+()\[\]{}])");
  const QString start = qt(name) + (isGroup && !name.empty() && !name.ends_with('.') ? "." : "");
  QString escaped;
  for (const QChar letter : start)
    escaped += kSpecial.match(letter).hasMatch() ? QString('\\') + letter : letter;
  auto* pattern = new QLineEdit(escaped + (isGroup ? "(.*)" : ""));
  auto* target = new QLineEdit(QString(start).replace('\\', "\\\\") + (isGroup ? "\\1" : ""));
  pattern->setObjectName("pattern");
  target->setObjectName("name");
  dialog.addRow(QObject::tr("Names that match"), pattern,
                QObject::tr("A regular expression for the whole name"));
  dialog.addRow(QObject::tr("Become"), target,
                QObject::tr("\\1 is what the first brackets matched, and ${\\1+1} that number plus one"));
  target->setFocus();
  dialog.showHint(
      QObject::tr("Change either line to see the new names. \\1 stands for what the first brackets match."));
  for (const QLineEdit* line : {pattern, target})
    QObject::connect(line, &QLineEdit::textChanged, &dialog, [=, &dialog] {
      dialog.propose({{Edit::Kind::Rename, (pattern->text() + '=' + target->text()).toStdString()}});
    });
}

void askWhichOf(EditDialog& dialog, const Edits& edits) {
  constexpr size_t kMostChoices = 8;
  dialog.propose(edits);
  if (edits.size() < 2 || edits.size() > kMostChoices || edits.front().kind == Edit::Kind::Rename) return;
  for (const Edit& edit : edits) {
    const std::string subject = printable(edit.value.substr(0, edit.value.find('=')), 80);
    auto* box =
        new QCheckBox(withoutMnemonic(qt(edit.kind == Edit::Kind::TokenType ? "The type of token " + subject
                                         : edit.kind == Edit::Kind::TokenizerFrom ? "The whole tokenizer"
                                                                                  : subject)));
    box->setChecked(true);
    dialog.addRow({}, box, QObject::tr("Whether to make this change"));
    QObject::connect(box, &QCheckBox::toggled, &dialog, [edits, &dialog] {
      Edits chosen;
      for (size_t i = 0; const QCheckBox* each : dialog.findChildren<QCheckBox*>())
        if (const Edit& its = edits[i++]; each->isChecked()) chosen.push_back(its);
      if (chosen.empty()) return dialog.showHint(QObject::tr("Nothing is chosen."));
      dialog.propose(chosen);
    });
  }
}

void askForCast(EditDialog& dialog) {
  auto* dtype = new QComboBox;
  dtype->addItems({"BF16", "F16", "F32"});
  auto* unpacks = new QCheckBox(QObject::tr("Unpack quantised weights, and cast those too"));
  dialog.addRow(QObject::tr("Store floats as"), dtype,
                QObject::tr("Values round to the nearest, and in a tie to the even"));
  dialog.addRow({}, unpacks, QObject::tr("Otherwise they and their scales stay as they are"));
  const auto propose = [=, &dialog] {
    Edits edits(unpacks->isChecked() ? 1 : 0, {Edit::Kind::Unpack});
    edits.push_back({Edit::Kind::Cast, dtype->currentText().toStdString()});
    dialog.propose(edits);
  };
  QObject::connect(dtype, &QComboBox::currentIndexChanged, &dialog, propose);
  QObject::connect(unpacks, &QCheckBox::toggled, &dialog, propose);
  propose();
}

}  // namespace loupe
