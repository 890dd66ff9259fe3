#include "app/gui/editor.h"

#include <QFileDialog>
#include <algorithm>
#include "app/gui/main_window.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/pages/explore/explore_page.h"
#include "views/views/edit/edit_dialogs.h"
#include "views/views/tree/navigator.h"

namespace loupe {
namespace {

/// A packed weight stands for its parts, and a LoRA's update for nothing.
std::vector<std::string> storedNamesOf(const Checkpoint& checkpoint, const TensorIds& tensors) {
  std::vector<std::string> names;
  for (const TensorId id : tensors) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (tensor.isPackedWeight())
      for (const TensorId part : tensor.recipe->parts) names.push_back(checkpoint.tensor(part).name);
    else if (!checkpoint.isExtra(id) || tensor.owner)
      names.push_back(tensor.name);
  }
  return names;
}

std::vector<std::string> globsFor(const Document& document, const Location& location) {
  const Outline::Node* node = location.tensor || location.group ? document.outline->find(location) : nullptr;
  if (!node) return {};
  std::vector<std::string> names = storedNamesOf(
      *document.checkpoint, location.group ? Outline::tensorsShownBelow(*node) : TensorIds{node->tensor});
  if (location.group) {
    // One glob will do unless the filter hides some of the group.
    const std::string prefix = *location.group + (location.group->ends_with('.') ? "" : ".");
    const auto isBelow = [&](const std::string& name) { return name.starts_with(prefix); };
    if (!names.empty() && std::ranges::all_of(names, isBelow) &&
        std::ranges::count_if(document.model->stored()->tensors, isBelow, &TensorInfo::name) ==
            std::ssize(names))
      return {globFor(prefix) + '*'};
  }
  std::ranges::transform(names, names.begin(), globFor);
  return names;
}

}  // namespace

Editor::Editor(MainWindow& window) : window_(window) {
  const auto step = [this](void (EditHistory::*move)()) {
    window_.session().edit(document()->id, std::mem_fn(move));
  };
  undo_ = add(tr("&Undo"), tr("Take back the last change"), [step] { step(&EditHistory::undo); });
  redo_ = add(tr("&Redo"), tr("Make that change again"), [step] { step(&EditHistory::redo); });
  editValue_ =
      add(tr("&Edit Value…"), tr("Change the selected key"), [this] { editKey({.key = selected().key}); });
  rename_ = add(tr("Re&name Tensors…"), tr("Rename by a pattern"), [this] {
    askForNames(openDialog(*document(), tr("Rename Tensors")),
                selected().tensor.value_or(selected().group.value_or("")), !selected().tensor);
  });
  replace_ = add(tr("Re&place Values…"), tr("Take the values of a NumPy file"), [this] {
    chooseFile(tr("Replace Values"), tr("NumPy arrays (*.npy)"),
               [name = selected().tensor.value_or("")](const std::string& path) {
                 return Edit{Edit::Kind::Replace, name + '=' + path};
               });
  });
  extract_ = add(tr("E&xtract…"), tr("Save just the selected tensors"), [this] {
    if (const Edits keeping = editsOfSelectedTensors(Edit::Kind::Keep); !keeping.empty())
      emit extractionWanted(keeping);
  });
  remove_ = add(tr("&Delete"), tr("Leave the selected keys or tensors out of a copy"),
                [this] { removeSelected(); });
  addKey_ = add(tr("&Add a Key…"), tr("Add a key to the metadata or the settings"), [this] { editKey({}); });
  takeTokenizer_ =
      add(tr("Take the &Tokenizer from a GGUF…"),
          tr("Take the tokenizer and the chat template of a sound GGUF"), [this] {
            chooseFile(tr("Take the Tokenizer"), tr("GGUF files (*.gguf)"),
                       [](const std::string& path) { return Edit{Edit::Kind::TokenizerFrom, path}; });
          });
  cast_ = add(tr("Cast &Floats…"), tr("Store the floating-point tensors in another dtype"),
              [this] { askForCast(openDialog(*document(), tr("Cast Floats"))); });

  undo_->setShortcut(Qt::CTRL | Qt::Key_Z);
  redo_->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
  remove_->setShortcut(Qt::Key_Delete);
  // No row is both a key and a tensor, so these two are never enabled together.
  for (QAction* action : {editValue_, rename_}) action->setShortcut(Qt::Key_F2);
  for (QAction* action : {rename_, remove_}) action->setShortcutContext(Qt::WidgetShortcut);
  window_.addActions({undo_, redo_, editValue_});
  window_.workspace().files().list().addActions(selectionActions());
}

QAction* Editor::add(const QString& text, const QString& toolTip, const std::function<void()>& run) {
  auto* action = new QAction(text, &window_);
  action->setToolTip(toolTip);
  connect(action, &QAction::triggered, this, run);
  return action;
}

const Document* Editor::document() const {
  const Document* found = nullptr;
  for (const int id :
       window_.showsWorkspace() ? window_.workspace().page().documents() : std::vector<int>()) {
    const Document* each = window_.session().find(id);
    if (each && each->edited && (!found || found->chosen.history.isEmpty() || each->hasUnsavedEdits()))
      found = each;
  }
  return found;
}

const Location& Editor::selected() const {
  return window_.workspace().files().navigator().location();
}

void Editor::refresh() {
  const Document* edited = document();
  const bool showsTree = edited != nullptr && window_.workspace().currentDocument() == edited;
  const Location location = showsTree ? selected() : Location();
  undo_->setEnabled(edited && edited->chosen.history.steps() > 0);
  redo_->setEnabled(edited && edited->chosen.history.canRedo());
  editValue_->setEnabled(location.key.has_value());
  rename_->setEnabled(showsTree && !location.key && location.section != Location::Section::Metadata);
  replace_->setEnabled(location.tensor.has_value());
  extract_->setEnabled(location.tensor ||
                       (location.group && location.section != Location::Section::Metadata));
  remove_->setEnabled(location.key || extract_->isEnabled());
  // As with the flags, keys are deleted and tensors are dropped.
  remove_->setText(extract_->isEnabled() ? tr("&Drop") : tr("&Delete"));
  addKey_->setEnabled(showsTree);
  takeTokenizer_->setEnabled(showsTree && edited->checkpoint->isGguf());
  cast_->setEnabled(showsTree);
}

EditDialog& Editor::openDialog(const Document& document, const QString& title) {
  auto* dialog = new EditDialog(&window_, window_.session(), document, title);
  // It opens once it has been given its controls.
  QMetaObject::invokeMethod(dialog, &QDialog::open, Qt::QueuedConnection);
  return *dialog;
}

void Editor::editKey(const Location& location) {
  const Document* edited = document();
  if (!edited) return;
  if (!location.key) return askForNewKey(openDialog(*edited, tr("Add a Key")), *edited);
  askForValue(openDialog(*edited, tr("Edit Value")), window_.session().jobs(), *edited, *location.key,
              parseNumber<int>(location.index.value_or("")).value_or(0));
}

void Editor::offerFix(int document, const Edits& fix) {
  if (const Document* edited = window_.session().find(document); edited && edited->edited)
    askWhichOf(openDialog(*edited, tr("Change %1").arg(qt(window_.session().titleOf(*edited)))), fix);
}

void Editor::chooseFile(const QString& title, const QString& filter,
                        const std::function<Edit(const std::string&)>& editFor) {
  auto* files = new QFileDialog(&window_, title, QFileInfo(qt(document()->chosen.path)).path(),
                                filter + tr(";;All files (*)"));
  files->setAttribute(Qt::WA_DeleteOnClose);
  files->setFileMode(QFileDialog::ExistingFile);
  connect(files, &QFileDialog::fileSelected, this, [=, this, id = document()->id](const QString& path) {
    if (const Document* edited = window_.session().find(id); edited && edited->edited)
      openDialog(*edited, title).propose({editFor(path.toStdString())});
  });
  files->open();
}

Edits Editor::editsOfSelectedTensors(Edit::Kind kind) const {
  std::set<std::string> globs;
  for (const Location& location : window_.workspace().files().navigator().selectedLocations())
    for (std::string& glob :
         location.document == document()->id ? globsFor(*document(), location) : std::vector<std::string>())
      globs.insert(std::move(glob));
  Edits edits;
  // A tensor may be selected along with its group, which sorts before it.
  for (std::string group; const std::string& glob : globs) {
    if (!group.empty() && glob.starts_with(group)) continue;
    if (glob.ends_with(".*")) group = glob.substr(0, glob.size() - 1);
    edits.push_back({kind, glob});
  }
  return edits;
}

void Editor::removeSelected() {
  Edits edits = editsOfSelectedTensors(Edit::Kind::Drop);
  for (const Location& location : window_.workspace().files().navigator().selectedLocations())
    if (location.key && location.document == document()->id)
      edits.push_back({Edit::Kind::Delete, globFor(*location.key)});
  if (edits.empty()) return window_.showFailure(tr("Nothing that is selected is stored in the file"));
  window_.session().edit(document()->id, [edits](EditHistory& history) { history.add(edits); });
}

}  // namespace loupe
