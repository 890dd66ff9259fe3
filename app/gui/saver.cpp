#include "app/gui/saver.h"

#include <QDir>
#include <QFileInfo>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <algorithm>
#include "app/gui/editor.h"
#include "app/gui/main_window.h"
#include "model/base/io/system.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/reading/remote/address.h"
#include "model/writing/save/in_place.h"
#include "model/writing/save/save.h"
#include "views/views/edit/save_dialog.h"

namespace loupe {
namespace {

/// Beside the original, unless that lies in a store whose folders are not the user's.
QString suggestedCopyOf(const Document& document, bool isPart) {
  static const QRegularExpression kEnding(R"((-\d+-of-\d+)?(\.[a-z]+|\.\w+\.index\.json)?$)",
                                          QRegularExpression::CaseInsensitiveOption);
  static const QRegularExpression kUnsafe(R"([^\w.]+)");
  const Checkpoint& checkpoint = *document.checkpoint;
  const bool needsFolder = !checkpoint.isGguf() && !document.model->sideFiles().empty();
  const QFileInfo file(qt(std::string(withoutQuery(checkpoint.path))));
  QString path = needsFolder ? file.path() : file.dir().filePath(file.fileName().remove(kEnding));
  if (isAddress(checkpoint.path))
    path = QDir::home().filePath(QFileInfo(path).fileName().replace(kUnsafe, "-"));
  else if (!document.storedName.empty())
    path = QDir::home().filePath(qt(document.storedName).replace(kUnsafe, "-"));
  path += isPart ? "-part" : checkpoint.edited ? "-edited" : "-copy";
  if (checkpoint.isGguf()) return path + ".gguf";
  return (needsFolder || checkpoint.files.size() > 1) && !isPart && !checkpoint.pipeline
             ? path
             : path + ".safetensors";
}

}  // namespace

Saver::Saver(MainWindow& window, const Editor& editor) : window_(window), editor_(editor) {
  saveCopy_->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_S);
  saveCopy_->setToolTip(tr("Write the model with its changes under another name"));
  overwrite_->setToolTip(tr("Change these numbers in the file itself, with no copy"));
  openCopy_->setToolTip(tr("Open what was saved"));
  connect(saveCopy_, &QAction::triggered, this, [this] { askForCopy({}); });
  connect(&editor, &Editor::extractionWanted, this, &Saver::askForCopy);
  connect(overwrite_, &QAction::triggered, this, &Saver::askToOverwrite);
  connect(openCopy_, &QAction::triggered, this, [this] {
    if (const auto& copy = editor_.document()->copy) window_.opener().open({{qt(copy->path)}});
  });
}

void Saver::refresh() {
  const Document* document = editor_.document();
  const bool isSaved = document && document->copy && !document->hasUnsavedEdits();
  saveCopy_->setEnabled(document != nullptr);
  overwrite_->setEnabled(document && document->canBeOverwritten);
  openCopy_->setEnabled(isSaved);
}

bool Saver::isWriting() const {
  return std::ranges::any_of(writing_, &JobSlot::isBusy);
}

JobSlot& Saver::newJob() {
  writing_.remove_if(std::not_fn(&JobSlot::isBusy));
  return writing_.emplace_back(window_.session().jobs(), tr("Saving"));
}

void Saver::askForCopy(const Edits& keeping) {
  const Document& document = *editor_.document();
  auto* dialog = new SaveDialog(&window_, window_.session().jobs(), document.edited, keeping,
                                suggestedCopyOf(document, !keeping.empty()));
  connect(dialog, &QDialog::accepted, this, [=, this, id = document.id, chosen = document.chosen] {
    // A cancel may come too late, so it is the worker who says whether the copy is there.
    const auto saved = std::make_shared<std::optional<SavePlan>>();
    const auto finish = [=, this](const JobFailure& failure) {
      if (!*saved && failure.cancelled)
        return window_.showNotice(tr("Saving was cancelled, and nothing was written"));
      if (!*saved) return tell(tr("Nothing Was Saved"), asSentence(failure.message), true);
      const SavePlan& plan = **saved;
      const std::string path = (plan.isFolder ? plan.folder : plan.pathOf(plan.files.back())).string();
      if (keeping.empty()) window_.session().noteCopy(id, {path, chosen});
      window_.showNotice(tr("Saved %1, %2; %3")
                             .arg(qt(printable(path)), qt(humanBytes(plan.bytes())),
                                  plan.options.readsDataBack ? tr("it read back as it should")
                                                             : tr("it was not read back to check it")));
    };
    newJob().start(
        [planner = dialog->planner(), saved](const Work& work) {
          SavePlan plan = planner(work);
          save(plan, work);
          *saved = std::move(plan);
          return JobFailure();
        },
        finish, finish);
  });
  dialog->open();
}

void Saver::askToOverwrite() {
  const Document& document = *editor_.document();
  auto* dialog = new PreviewDialog(&window_, window_.session().jobs(), tr("Overwrite in Place"),
                                   tr("Overwrite the File"));
  dialog->buttons().button(QDialogButtonBox::Cancel)->setDefault(true);
  dialog->preview([edited = document.edited](const Work& /*work*/) {
    const InPlacePlan plan = planInPlace(*edited);
    std::vector lines{
        fmt::format("This changes {} itself, and makes no copy.", printable(plan.path.string())),
        std::string()};
    std::ranges::move(abridged(edited->effects, 1), std::back_inserter(lines));
    lines.insert(lines.end(), {"", "This command would undo it:", shellCommand(plan.undoCommand())});
    return lines;
  });
  connect(dialog, &QDialog::accepted, this, [this, id = document.id, edited = document.edited] {
    const auto undoing = std::make_shared<std::string>();
    const auto finish = [=, this](const JobFailure& failure) {
      if (undoing->empty()) return tell(tr("Nothing Was Overwritten"), asSentence(failure.message), true);
      // Edits that were made while the file was being written are not in it.
      const Document* now = window_.session().find(id);
      if (now && now->waiting.empty() && now->edited == edited)
        window_.session().reload(id);
      else
        window_.session().reloadKeepingEdits(id);
      tell(tr("The File Was Changed"),
           tr("The file has its new values. This command puts the old ones back:\n\n%1").arg(qt(*undoing)),
           false);
    };
    newJob().start(
        [edited, undoing](const Work& /*work*/) {
          const InPlacePlan plan = planInPlace(*edited);
          loupe::overwrite(plan);
          *undoing = shellCommand(plan.undoCommand());
          return JobFailure();
        },
        finish, finish);
  });
  dialog->open();
}

void Saver::tell(const QString& title, const QString& text, bool isFailure) {
  auto* box = new QMessageBox(isFailure ? QMessageBox::Warning : QMessageBox::Information, title, text,
                              QMessageBox::Close, &window_);
  box->setTextFormat(Qt::PlainText);
  box->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace loupe
