#pragma once

#include <QMenuBar>

#include "model/live/session/job_queue.h"

namespace loupe {

class MainWindow;

/// The window's commands, each enabled when it can act.
class MenuBar : public QMenuBar {
  Q_OBJECT

public:
  explicit MenuBar(MainWindow& window);

  QAction* scanAction() const { return scan_; }
  /// Call it when the page, the selection or a file's health has changed.
  void refresh();
  /// What can be done with a widget of the window.
  void showContextMenu(QWidget& widget, QPoint globalPosition);

private:
  void addFileMenu();
  void addEditMenu();
  void addViewMenu();
  void addGoMenu();
  void addCompareMenu();
  void addHelpMenu();
  void nameRecentModels(QMenu& menu);
  void fillRecentMenu(QMenu& menu);

  MainWindow& window_;
  /// What Hugging Face or Ollama calls the recent paths. Finding out reads files.
  QMap<QString, std::string> storedNames_;
  JobSlot naming_;
  JobSlot clearing_;
  QAction* scan_ = nullptr;
  QAction* copyCommand_ = nullptr;
  QMenu* go_ = nullptr;
  /// They need an open file.
  QList<QAction*> pageActions_;
  /// Those of the page in front.
  QList<QAction*> historyActions_;
};

}  // namespace loupe
