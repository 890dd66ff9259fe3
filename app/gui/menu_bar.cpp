#include "app/gui/menu_bar.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QClipboard>
#include <QProcess>
#include <ranges>

#include "app/gui/colours.h"
#include "app/gui/help.h"
#include "app/gui/main_window.h"
#include "app/gui/offer_menus.h"
#include "app/gui/request.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/reading/formats/model_stores.h"
#include "model/reading/remote/range_cache.h"
#include "views/pages/explore/explore_page.h"
#include "views/parts/export/offers.h"
#include "views/parts/pages/history.h"
#include "views/parts/pages/work_page.h"
#include "views/parts/widgets/focus_order.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/tree/navigator.h"

namespace loupe {

MenuBar::MenuBar(MainWindow& window)
    : QMenuBar(&window),
      window_(window),
      naming_(window.session().jobs()),
      clearing_(window.session().jobs()) {
  addFileMenu();
  addEditMenu();
  addViewMenu();
  addGoMenu();
  addCompareMenu();
  addHelpMenu();
}

void MenuBar::addFileMenu() {
  Opener* opener = &window_.opener();
  Workspace* workspace = &window_.workspace();
  QMenu* menu = addMenu(tr("&File"));
  menu->addAction(tr("&Open Files…"), QKeySequence::Open, opener, &Opener::chooseFiles);
  menu->addAction(tr("Open &Folder…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, opener, &Opener::chooseFolder);
  menu->addAction(tr("Open from &Hugging Face or a URL…"), Qt::CTRL | Qt::Key_U, opener,
                  &Opener::askForAddress);
  menu->addAction(tr("Open from the Clip&board"), QKeySequence::Paste, opener, &Opener::openPasted);
  QMenu* recent = menu->addMenu(tr("Open Rece&nt"));
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    window_.preferences().refresh();
    nameRecentModels(*recent);
  });
  connect(
      &window_.preferences(), &Preferences::recentChanged, this,
      [this, recent] {
        if (recent->isVisible()) nameRecentModels(*recent);
      },
      Qt::QueuedConnection);
  menu->addAction(tr("Open the &Sample Llama"), this, [opener] { opener->open({Samples::paths()}); });
  menu->addAction(tr("S&tart Page"), Qt::CTRL | Qt::Key_T, &window_, &MainWindow::showStartPage);
  menu->addAction(tr("New &Window"), QKeySequence::New, this,
                  [] { QProcess::startDetached(QCoreApplication::applicationFilePath(), {"--new-window"}); });
  menu->addSeparator();
  menu->addActions({window_.saver().saveCopy(), window_.saver().overwrite()});
  auto* exports = new QMenu(this);
  connect(exports, &QMenu::aboutToShow, this, [this, exports, workspace] {
    exports->clear();
    addExports(*exports, exportsWithin(workspace->page()), window_.exporter());
    if (exports->isEmpty()) exports->addAction(tr("Nothing here can be exported"))->setEnabled(false);
  });
  pageActions_ << menu->addMenu(exports);
  pageActions_.back()->setText(tr("&Export\tCtrl+S"));
  pageActions_ << window_.addAction(tr("Export"), QKeySequence::Save, this, [this, exports] {
    exports->popup(mapToGlobal(rect().bottomLeft()));
    exports->setActiveAction(exports->actions().constFirst());
  });
  menu->addSeparator();
  const QList fileActions{
      menu->addAction(tr("&Reload"), Qt::Key_F5, workspace, &Workspace::reloadCurrent),
      menu->addAction(tr("&Close"), Qt::CTRL | Qt::Key_W, workspace, &Workspace::closeCurrent)};
  pageActions_ << fileActions;
  workspace->files().list().addActions(fileActions);
  menu->addSeparator();
  menu->addAction(tr("C&lear the Download Cache"), this, [this] {
    clearing_.start(
        [](const Work& /*work*/) { return trimRangeCache(0); },
        [this](int64_t freed) {
          window_.showNotice(tr("Deleted %1 of downloaded parts of models").arg(qt(humanBytes(freed))));
        });
  });
  menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, &window_, &QWidget::close);
}

void MenuBar::nameRecentModels(QMenu& menu) {
  fillRecentMenu(menu);
  naming_.start(
      [paths = window_.preferences().recentPaths()](const Work& /*work*/) {
        QMap<QString, std::string> names;
        for (const QString& path : paths) names[path] = storedNameOf(pathOf(path));
        return names;
      },
      [this, &menu](const QMap<QString, std::string>& names) {
        if (std::exchange(storedNames_, names) != names && menu.isVisible()) fillRecentMenu(menu);
      });
}

void MenuBar::fillRecentMenu(QMenu& menu) {
  menu.clear();
  const QStringList paths = window_.preferences().recentPaths();
  for (const QString& path : paths) {
    const std::string name = storedNames_.value(path);
    const QString title = qt(printable(name.empty() ? path.toStdString() : name));
    menu.addAction(withoutMnemonic(fontMetrics().elidedText(title, Qt::ElideMiddle,
                                                            80 * fontMetrics().averageCharWidth())),
                   this, [this, path] { window_.opener().open({{path}}); });
  }
  menu.addSeparator();
  menu.addAction(tr("&Clear the List"), &window_.preferences(), &Preferences::clearRecent)
      ->setEnabled(!paths.isEmpty());
}

void MenuBar::addEditMenu() {
  copyCommand_ = window_.addAction(
      tr("Copy Command to Reopen This &View"), Qt::CTRL | Qt::SHIFT | Qt::Key_C, this, [this] {
        const auto request = window_.opener().currentRequest();
        if (!request)
          return window_.showFailure(tr("No command can reopen this view, because the packed codes have the "
                                        "same name as their weight"));
        QGuiApplication::clipboard()->setText(request->command());
        window_.showNotice(tr("Copied: %1").arg(request->command()));
      });
  pageActions_ << copyCommand_;
  QMenu* menu = addMenu(tr("&Edit"));
  menu->addAction(copyCommand_);
  connect(menu, &QMenu::aboutToShow, this, [this, menu] {
    menu->clear();
    const Editor& editor = window_.editor();
    for (const QList<QAction*>& group :
         {{editor.undo(), editor.redo()}, editor.selectionActions(), editor.modelActions()}) {
      menu->addActions(group);
      menu->addSeparator();
    }
    if (window_.showsWorkspace()) addCopies(*menu, window_.workspace().page().list());
    menu->addSeparator();
    menu->addAction(copyCommand_);
  });
}

void MenuBar::addViewMenu() {
  constexpr int kMostTabs = 9;
  Workspace* workspace = &window_.workspace();
  QMenu* menu = addMenu(tr("&View"));
  QList<QAction*> tabs;
  for (int tab = 0; tab < kMostTabs; ++tab) {
    tabs << menu->addAction({}, QKeySequence(QString("Ctrl+%1").arg(tab + 1)), this,
                            [workspace, tab] { workspace->page().showTab(tab); });
  }
  pageActions_ << tabs;
  // A hidden action's key does nothing, so they are hidden only while the menu is open.
  connect(menu, &QMenu::aboutToShow, this, [this, tabs, workspace] {
    const QStringList titles = window_.showsWorkspace() ? workspace->page().tabTitles() : QStringList();
    for (int tab = 0; tab < kMostTabs; ++tab) {
      tabs[tab]->setText(titles.value(tab));
      tabs[tab]->setVisible(!titles.value(tab).isEmpty());
    }
  });
  connect(
      menu, &QMenu::aboutToHide, this,
      [tabs] {
        for (QAction* action : tabs) action->setVisible(true);
      },
      Qt::QueuedConnection);
  menu->addSeparator();
  scan_ = menu->addAction(tr("&Scan All Values"), Qt::CTRL | Qt::Key_R, this, [workspace] {
    workspace->currentDocument()->health->scan();
    workspace->files().goTo({.view = View::Findings});
  });
  pageActions_ << menu->addAction(tr("&Cancel Running Work"), Qt::CTRL | Qt::Key_Period,
                                  &window_.session().jobs(), &JobQueue::cancelAll);
  menu->addSeparator();
  menu->addAction(workspace->files().navigator().flatAction());
  pageActions_ << menu->addAction(tr("&Enlarge the Focused Pane"), Qt::CTRL | Qt::Key_BracketRight, this,
                                  [this] { Divider::growPaneOf(window_.focusWidget(), 1); });
  pageActions_ << menu->addAction(tr("Shrin&k the Focused Pane"), Qt::CTRL | Qt::Key_BracketLeft, this,
                                  [this] { Divider::growPaneOf(window_.focusWidget(), -1); });
  menu->addMenu(new ColoursMenu(this));
  menu->addAction(tr("F&ull Screen"), Qt::Key_F11, this,
                  [this] { window_.setWindowState(window_.windowState() ^ Qt::WindowFullScreen); });
}

void MenuBar::addGoMenu() {
  go_ = addMenu(tr("&Go"));
  go_->addSeparator();
  go_->addAction(tr("&Filter the Tree"), QKeySequence::Find, &window_, &MainWindow::focusFilter);
  pageActions_ << go_->addAction(tr("Switch Between the &Tree and the View"), Qt::Key_F6, this,
                                 [this] { window_.workspace().page().switchFocus(); });
  // Qt knows only the Menu key, which many keyboards lack.
  go_->addAction(tr("Show the &Context Menu"), Qt::SHIFT | Qt::Key_F10, this, [this] {
    if (QWidget* focused = window_.focusWidget())
      showContextMenu(*focused, focused->mapToGlobal(shownPartOf(*focused).center()));
  });
}

void MenuBar::addCompareMenu() {
  QMenu* menu = addMenu(tr("&Compare"));
  const auto addForSelection = [&](const QString& title, const QKeySequence& key, void (Workspace::*act)()) {
    QAction* action = menu->addAction(title, key, this, [this, act] {
      try {
        (window_.workspace().*act)();
      } catch (const Error& error) {
        window_.showFailure(qt(error.what()));
      }
    });
    window_.workspace().files().list().addAction(action);
    pageActions_ << action;
    return action;
  };
  QAction* selected =
      addForSelection(tr("Compare &Selected"), Qt::CTRL | Qt::Key_D, &Workspace::compareSelected);
  addForSelection(tr("Explain as a &Mix of Other Models"), {}, &Workspace::findMixOfSelected);
  menu->addAction(tr("Compare &Two Models…"), &window_.opener(), &Opener::chooseTwoToCompare);

  Navigator* navigator = &window_.workspace().files().navigator();
  auto* button = new QAction(tr("Compare…"), this);
  button->setToolTip(tr("Compare the selected files or tensors, or this model with one that you choose"));
  connect(button, &QAction::triggered, this, [this, navigator, selected] {
    if (navigator->selectedLocations().size() > 1 || window_.session().documents().size() == 2)
      return selected->trigger();
    window_.opener().chooseOneToCompareWith(navigator->location().document);
  });
  navigator->addButtonFor(button);
}

void MenuBar::addHelpMenu() {
  QMenu* menu = addMenu(tr("&Help"));
  menu->addAction(tr("&Keyboard Shortcuts"), this, [this] { showKeys(&window_); })
      ->setShortcuts({Qt::Key_F1, Qt::Key_Question});
  menu->addAction(tr("&About Tensorloupe"), this, [this] { showAbout(&window_); });
}

void MenuBar::refresh() {
  for (QAction* action : std::as_const(pageActions_)) action->setEnabled(window_.showsWorkspace());
  const LiveHealth* health = window_.currentHealth();
  scan_->setEnabled(health != nullptr && health->canScan());

  const History& history = window_.workspace().page().history();
  const QList wanted =
      window_.showsWorkspace() ? QList{history.back(), history.forward()} : QList<QAction*>();
  if (wanted == historyActions_) return;
  for (QAction* action : std::exchange(historyActions_, wanted)) go_->removeAction(action);
  go_->insertActions(go_->actions().constFirst(), wanted);
}

void MenuBar::showContextMenu(QWidget& widget, QPoint globalPosition) {
  auto* menu = new QMenu(&window_);
  menu->setObjectName("contextMenu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const QWidget* list = qobject_cast<QAbstractItemView*>(&widget);
  if (!list) list = qobject_cast<QAbstractItemView*>(widget.parentWidget());
  const QList<QAction*> own = list ? list->actions() : QList<QAction*>();
  const auto copies = [](const QAction* action) { return action->property(kCopiesProperty).toBool(); };

  for (QAction* action : own | std::views::filter(copies)) menu->addAction(action);
  addCopies(*menu, widget);
  if (window_.showsWorkspace()) menu->addAction(copyCommand_);
  menu->addSeparator();
  // What is selected in the list is on display beside it.
  const WorkPage& page = window_.workspace().page();
  addExports(*menu, list == &page.list() ? exportsWithin(page) : exportsAround(widget), window_.exporter());
  menu->addSeparator();
  for (QAction* action : own)
    if (!copies(action) && action->isEnabled()) menu->addAction(action);
  if (menu->isEmpty()) return menu->deleteLater();
  menu->popup(globalPosition);
}

}  // namespace loupe
