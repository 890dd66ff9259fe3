#pragma once

#include <QAction>
#include <QObject>
#include "model/base/tensor/edit.h"
#include "model/live/session/location.h"

namespace loupe {

class EditDialog;
class MainWindow;
struct Document;

/// The commands that change a model in the window. None writes anything.
class Editor : public QObject {
  Q_OBJECT

public:
  explicit Editor(MainWindow& window);

  /// The one that the commands act on: of a comparison's two, that which has been edited. Null if there is
  /// none.
  const Document* document() const;
  /// Call it when the page, the selection or a document has changed.
  void refresh();
  /// As a FileView asks for it.
  void editKey(const Location& location);
  void offerFix(int document, const Edits& fix);

  QAction* undo() const { return undo_; }
  QAction* redo() const { return redo_; }
  /// Those that act on what is selected in the tree, and those that act on the whole model.
  QList<QAction*> selectionActions() const { return {editValue_, rename_, replace_, extract_, remove_}; }
  QList<QAction*> modelActions() const { return {addKey_, takeTokenizer_, cast_}; }

signals:
  void extractionWanted(const loupe::Edits& keeping);

private:
  QAction* add(const QString& text, const QString& toolTip, const std::function<void()>& run);
  EditDialog& openDialog(const Document& document, const QString& title);
  void chooseFile(const QString& title, const QString& filter,
                  const std::function<Edit(const std::string&)>& editFor);
  const Location& selected() const;
  /// One for each glob that the selected tensors need.
  Edits editsOfSelectedTensors(Edit::Kind kind) const;
  void removeSelected();

  MainWindow& window_;
  QAction* undo_;
  QAction* redo_;
  QAction* editValue_;
  QAction* rename_;
  QAction* replace_;
  QAction* extract_;
  QAction* remove_;
  QAction* addKey_;
  QAction* takeTokenizer_;
  QAction* cast_;
};

}  // namespace loupe
