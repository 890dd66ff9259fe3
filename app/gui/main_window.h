#pragma once

#include <QMainWindow>
#include <QStackedWidget>

#include "app/gui/editor.h"
#include "app/gui/exporter.h"
#include "app/gui/opener.h"
#include "app/gui/preferences.h"
#include "app/gui/saver.h"
#include "app/gui/workspace.h"
#include "model/live/session/session.h"

namespace loupe {

class ChangesBar;
class LostTypeBar;
class MenuBar;
class Setting;
class StartPage;
class StatusBar;

/// Holds the window's parts together, and shows the start page or the workspace.
class MainWindow : public QMainWindow {
  Q_OBJECT

public:
  explicit MainWindow(Preferences::Use use = Preferences::Use::Full);
  ~MainWindow() override;

  Session& session() { return session_; }
  Preferences& preferences() { return preferences_; }
  Workspace& workspace() const { return *workspace_; }
  Opener& opener() { return opener_; }
  Exporter& exporter() { return exporter_; }
  const Editor& editor() const { return editor_; }
  const Saver& saver() const { return saver_; }

  bool showsWorkspace() const;
  /// Null unless one open file is on display.
  const LiveHealth* currentHealth() const;
  /// The remembered size stays as it was.
  void resizeForNow(QSize size);
  void showStartPage();
  void focusFilter();
  void showNotice(const QString& text);
  void showFailure(const QString& cause);
  /// Handles events until no job is left, so that every view has its final picture, or until the window is
  /// closed.
  void waitUntilSettled();

protected:
  bool event(QEvent* event) override;
  bool focusNextPrevChild(bool forwards) override;
  bool eventFilter(QObject* watched, QEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void closeEvent(QCloseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

private:
  void showWorkspace();
  void refresh();

  Session session_;
  Preferences preferences_;
  Workspace* workspace_;
  Opener opener_;
  Exporter exporter_;
  Editor editor_{*this};
  Saver saver_{*this, editor_};
  LostTypeBar* lostTypes_ = nullptr;
  ChangesBar* changes_ = nullptr;
  StartPage* start_;
  QStackedWidget* pages_ = new QStackedWidget;
  MenuBar* menus_ = nullptr;
  StatusBar* status_ = nullptr;
  Setting* geometry_ = nullptr;
};

}  // namespace loupe
