#pragma once

#include "model/base/tensor/edit.h"
#include "views/views/edit/preview_dialog.h"

namespace loupe {

class Session;
struct Document;
struct EditedModel;

/// Shows what some edits would do to a document, and adds them to it as one step when it is accepted.
class EditDialog : public PreviewDialog {
  Q_OBJECT

public:
  EditDialog(QWidget* parent, Session& session, const Document& document, const QString& title);

  void propose(Edits edits);
  /// That of the document's file.
  const QString& folder() const { return folder_; }

private:
  std::shared_ptr<const EditedModel> edited_;
  QString folder_;
  Edits proposed_;
};

/// Each gives a dialog its controls.

/// An editor that fits the key's type. Of an array, it starts at the item.
void askForValue(EditDialog& dialog, JobQueue& jobs, const Document& document, const std::string& key,
                 int item);
void askForNewKey(EditDialog& dialog, const Document& document);
/// Starts from one tensor's name, or from the part that a group's share.
void askForNames(EditDialog& dialog, const std::string& name, bool isGroup);
void askForCast(EditDialog& dialog);
/// Of a few changes to keys, the user may leave some out.
void askWhichOf(EditDialog& dialog, const Edits& edits);

}  // namespace loupe
