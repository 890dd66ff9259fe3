#pragma once

#include <QMainWindow>
#include <memory>

#include "model/session/session.h"
#include "views/common/view_name.h"

class QStackedWidget;
class QTemporaryDir;

namespace loupe {

class DetailPane;
class Navigator;
class StatusBar;
class Workspace;

class MainWindow : public QMainWindow {
  Q_OBJECT

public:
  MainWindow();
  ~MainWindow() override;

  Session& session() { return session_; }
  /// Selects the first of them.
  void openPaths(const QStringList& paths);
  void openSample();
  void comparePaths(const QString& a, const QString& b);
  /// Selects a tensor of the open files and shows a view. A view that needs a tensor gets the first, if none
  /// is named. Throws an Error if there is no such tensor.
  void goTo(const std::optional<std::string>& tensor, std::optional<View> view);
  void showNotice(const QString& text);
  /// Handles events until no job is left, so that every view has its final picture, or until the window is
  /// closed.
  void waitUntilSettled();

protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

private:
  void addFileMenu();
  void addViewMenu();
  void addCompareMenu();
  void addHelpMenu();
  void compareSelected();
  void reloadCurrent();
  void closeCurrent();
  void chooseFiles();
  void chooseFolder();
  QString currentFolder() const;
  LiveHealth* currentHealth() const;
  void showFindings();
  void followPlace();
  void followHealth();

  Session session_;
  std::unique_ptr<QTemporaryDir> sampleFolder_;
  Navigator* navigator_;
  DetailPane* detail_;
  QAction* scan_;
  StatusBar* status_;
  QStackedWidget* pages_;
  Workspace* workspace_ = nullptr;
  QList<QAction*> documentActions_;
};

}  // namespace loupe
