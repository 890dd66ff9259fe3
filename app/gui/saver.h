#pragma once

#include <QAction>
#include <QObject>
#include <list>
#include "model/base/tensor/edit.h"
#include "model/live/session/job_queue.h"

namespace loupe {

class Editor;
class MainWindow;

/// The commands that write an edited model: to a copy, or over its own file.
class Saver : public QObject {
  Q_OBJECT

public:
  Saver(MainWindow& window, const Editor& editor);

  /// Call it after the editor's.
  void refresh();
  bool isWriting() const;

  QAction* saveCopy() const { return saveCopy_; }
  QAction* overwrite() const { return overwrite_; }
  QAction* openCopy() const { return openCopy_; }

private:
  /// `keeping` is empty for a copy of the whole model.
  void askForCopy(const Edits& keeping);
  void askToOverwrite();
  JobSlot& newJob();
  void tell(const QString& title, const QString& text, bool isFailure);

  MainWindow& window_;
  const Editor& editor_;
  QAction* saveCopy_ = new QAction(tr("Save a Cop&y…"), this);
  QAction* overwrite_ = new QAction(tr("Overwrite in &Place…"), this);
  QAction* openCopy_ = new QAction(tr("Open the Copy"), this);
  std::list<JobSlot> writing_;
};

}  // namespace loupe
