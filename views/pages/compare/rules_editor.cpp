#include "views/pages/compare/rules_editor.h"

#include <QAction>
#include <QFileDialog>
#include <QFontDatabase>

#include "model/answers/compare/report/learned_rules.h"
#include "model/answers/compare/report/map_export.h"
#include "model/base/tensor/error.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/families/map_file.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

RulesEditor::RulesEditor(LiveComparison& live, JobQueue& jobs)
    : live_(live), loading_(jobs), learning_(jobs), saving_(jobs) {
  own_->setObjectName("ownRules");
  own_->setPlaceholderText(
      tr(R"(Your rules, one a line, such as:  net\.(\d+)\.fc\.(\w+) -> blk.\1.ffn_up.\2 transpose)"));
  builtIn_->setReadOnly(true);
  transforms_->setChecked(true);
  transforms_->setToolTip(tr("Undo the permutations and offsets of known conversions before comparing"));
  own_->setAccessibleName(tr("Your rules"));
  builtIn_->setAccessibleName(tr("Built-in rules"));
  message_->setObjectName("rulesMessage");
  const QString filter = tr("Map files (*.map);;All files (*)");
  QAction* open = addAction(tr("Load…"), this, [this, filter] {
    load(QFileDialog::getOpenFileName(this, tr("Load Rules"), {}, filter));
  });
  QAction* keep = addAction(tr("Save…"), this, [this, filter] {
    save(QFileDialog::getSaveFileName(this, tr("Save Rules"), "rules.map", filter));
  });

  QAction* learning = addAction(tr("Learn from This Pair"), this, &RulesEditor::learn);
  learning->setToolTip(tr("Write rules for the pairs that were inferred from their values"));
  learning->setEnabled(false);
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished})
    connect(&live, signal, this, [this, learning] { learning->setEnabled(live_.verdict().has_value()); });

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  for (QAction* action : {learning, open, keep}) controls->addWidget(buttonFor(action));
  controls->addWidget(message_, 1);
  controls->addWidget(transforms_);
  QHBoxLayout* editors = addControlRow(column);
  for (QPlainTextEdit* editor : {own_, builtIn_}) {
    editor->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    editor->setLineWrapMode(QPlainTextEdit::NoWrap);
    editor->setTabChangesFocus(true);
    editors->addWidget(editor);
  }

  typing_.setSingleShot(true);
  typing_.setInterval(400);
  connect(own_, &QPlainTextEdit::textChanged, &typing_, qOverload<>(&QTimer::start));
  connect(&typing_, &QTimer::timeout, this, &RulesEditor::apply);
  connect(transforms_, &QCheckBox::toggled, this, &RulesEditor::apply);
  connect(&live, &LiveComparison::paired, this, [this] {
    builtIn_->setPlainText(tr("# Built in, and tried after yours\n") + qt(live_.comparison().builtInRules));
  });
}

void RulesEditor::addRule(const std::string& rule) {
  QTextCursor(own_->document()).insertText(qt(rule) + '\n');
  apply();
}

void RulesEditor::learn() {
  learning_.start(
      [comparison = live_.comparison()](const Work& /*work*/) { return qt(learnedRules(comparison)); },
      [this](const QString& rules) {
        if (rules.isEmpty())
          return message_->setHint(tr("Nothing was inferred, so there is nothing to learn"));
        own_->appendPlainText(rules);
        own_->moveCursor(QTextCursor::Start);
        apply();
        message_->setHint(tr("Check the rules against the converter, then save them"));
      },
      [this](const JobFailure& failure) { showFailure(failure.message); });
}

void RulesEditor::load(const QString& path) {
  if (path.isEmpty()) return;
  loading_.start([path](const Work& /*work*/) { return qt(readMapFile(path.toStdString())); },
                 [this](const QString& text) {
                   // As an edit, so that undo brings back what was there.
                   own_->selectAll();
                   own_->insertPlainText(text);
                   apply();
                 },
                 [this](const JobFailure& failure) { showFailure(failure.message); });
}

void RulesEditor::save(const QString& path) {
  if (path.isEmpty()) return;
  saving_.start(
      [path, text = own_->toPlainText().toStdString()](const Work& /*work*/) {
        saveTypedMap(text, path.toStdString());
        return true;
      },
      [this](bool /*done*/) {
        message_->setHint(tr("Saved. tensorloupe-cli compare --map reads this file"));
      },
      [this](const JobFailure& failure) { showFailure(failure.message); });
}

void RulesEditor::apply() {
  typing_.stop();
  message_->setFacts({});
  try {
    const std::string text = own_->toPlainText().toStdString();
    readMap(text);
    live_.setRules(text, transforms_->isChecked());
  } catch (const Error& error) {
    showFailure(qt(error.what()));
  }
}

void RulesEditor::showFailure(const QString& message) {
  message_->setFacts({{{}, asSentence(message), true}});
}

}  // namespace loupe
