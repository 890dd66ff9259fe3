#include "app/gui/main_window.h"

#include <QDropEvent>
#include <QEventLoop>
#include <QMessageBox>
#include <QScreen>
#include <QWindow>

#include "app/gui/download_bar.h"
#include "app/gui/dropped.h"
#include "app/gui/lost_type_bar.h"
#include "app/gui/menu_bar.h"
#include "app/gui/start_page.h"
#include "app/gui/status_bar.h"
#include "model/live/items/qt_text.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/explore/explore_page.h"
#include "views/pages/file/diffusion_panel.h"
#include "views/pages/lineup/lineup_page.h"
#include "views/pages/mix/mix_page.h"
#include "views/pages/run/run_page.h"
#include "views/parts/pages/history.h"
#include "views/parts/widgets/focus_order.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/views/edit/changes_bar.h"
#include "views/views/edit/preview_dialog.h"
#include "views/views/edit/unsaved_edits.h"
#include "views/views/tree/navigator.h"

namespace loupe {

MainWindow::MainWindow(Preferences::Use use)
    : preferences_(use),
      workspace_(new Workspace(session_)),
      opener_(session_, preferences_, *workspace_),
      exporter_(session_, preferences_, *this),
      start_(new StartPage(session_.jobs(), preferences_, opener_)) {
  setWindowIcon(QIcon(":/icons/tensorloupe.png"));
  setAcceptDrops(true);
  resize(QSize(1520, 920).boundedTo(screen()->availableSize() * 0.95));
  pages_->addWidget(start_);
  pages_->addWidget(workspace_);
  changes_ = new ChangesBar(
      {editor_.undo(), editor_.redo(), saver_.overwrite(), saver_.openCopy(), saver_.saveCopy()},
      {saver_.overwrite(), saver_.openCopy()});
  setCentralWidget(new QWidget);
  QVBoxLayout* column = flushColumn(centralWidget());
  column->addWidget(pages_, 1);
  column->addWidget(lostTypes_ = new LostTypeBar(session_));
  column->addWidget(changes_);
  column->addWidget(new DownloadBar(session_.jobs()));
  setMenuBar(menus_ = new MenuBar(*this));
  setStatusBar(status_ = new StatusBar(session_.jobs(), menus_->scanAction()));
  geometry_ = new Setting(this, "window/geometry", [this](const QVariant& value) {
    restoreGeometry(QByteArray::fromBase64(value.toByteArray()));
  });
  preferences_.keep(*this);

  connect(&opener_, &Opener::opened, this, &MainWindow::showWorkspace);
  connect(&session_.jobs(), &JobQueue::failed, this, &MainWindow::showFailure);
  connect(&opener_, &Opener::failed, this, &MainWindow::showFailure);
  connect(&exporter_, &Exporter::ended, this, &MainWindow::showNotice);
  connect(start_, &StartPage::returnWanted, this, &MainWindow::showWorkspace);
  connect(status_, &StatusBar::findingsWanted, this,
          [this] { workspace_->files().goTo({.view = View::Findings}); });
  connect(&session_, &Session::healthChanged, this, &MainWindow::refresh);
  connect(&session_, &Session::loaded, this, &MainWindow::refresh);
  connect(&session_, &Session::timed, this, &MainWindow::refresh);
  connect(&session_, &Session::copyNoted, this, &MainWindow::refresh);
  connect(&session_, &Session::editRefused, this, &MainWindow::showFailure);
  connect(&session_, &Session::editRefused, this, &MainWindow::refresh);
  connect(&workspace_->files(), &WorkPage::editWanted, &editor_, &Editor::editKey);
  connect(&workspace_->files(), &WorkPage::fixWanted, &editor_, &Editor::offerFix);
  connect(workspace_->findChild<DiffusionPanel*>(), &DiffusionPanel::extractionWanted, &editor_,
          &Editor::extractionWanted);
  connect(workspace_, &Workspace::emptied, this, &MainWindow::showStartPage);
  connect(&workspace_->files().navigator(), &Navigator::locationChanged, this, &MainWindow::refresh);
  connect(workspace_, &Workspace::currentChanged, this, &MainWindow::refresh);
  connect(workspace_, &Workspace::comparisonAdded, this, [this](ComparePage* page) {
    preferences_.keep(*page);
    connect(page, &ComparePage::exportWanted, &exporter_, &Exporter::start);
    connect(page, &WorkPage::fixWanted, &editor_, &Editor::offerFix);
    connect(&page->live(), &LiveComparison::paired, this, &MainWindow::refresh);
  });
  connect(workspace_, &Workspace::lineupAdded, this, [this](LineupPage* page) { preferences_.keep(*page); });
  connect(workspace_, &Workspace::mixAdded, this, [this](MixPage* page) { preferences_.keep(*page); });
  connect(workspace_, &Workspace::runAdded, this, [this](RunPage* page) {
    preferences_.keep(*page);
    connect(page, &RunPage::openingWanted, &opener_, &Opener::openSteps);
  });
  refresh();
}

MainWindow::~MainWindow() {
  // They use the session, which as a member would otherwise go first.
  workspace_->disconnect(this);
  delete std::exchange(menus_, nullptr);
  qDeleteAll(findChildren<PreviewDialog*>());
  delete status_;
  delete centralWidget();
}

bool MainWindow::showsWorkspace() const {
  return pages_->currentWidget() == workspace_;
}

const LiveHealth* MainWindow::currentHealth() const {
  const Document* document = showsWorkspace() ? workspace_->currentDocument() : nullptr;
  return document ? document->health.get() : nullptr;
}

void MainWindow::resizeForNow(QSize size) {
  geometry_->disconnect();
  setWindowState(Qt::WindowNoState);
  resize(size);
}

void MainWindow::showStartPage() {
  pages_->setCurrentWidget(start_);
  start_->refresh(!workspace_->isEmpty());
  start_->setFocus();
  refresh();
}

void MainWindow::showWorkspace() {
  pages_->setCurrentWidget(workspace_);
  workspace_->page().list().setFocus();
  refresh();
}

void MainWindow::focusFilter() {
  if (showsWorkspace()) return workspace_->page().focusFilter();
  start_->focusFilter();
}

void MainWindow::showNotice(const QString& text) {
  status_->showNotice(text, false);
}

void MainWindow::showFailure(const QString& cause) {
  status_->showNotice(asSentence(cause), true);
}

void MainWindow::refresh() {
  menus_->refresh();
  editor_.refresh();
  saver_.refresh();
  const Document* edited = editor_.document();
  changes_->display(edited, edited ? qt(session_.titleOf(*edited)) : QString());
  lostTypes_->display(showsWorkspace() ? workspace_->page().documents() : std::vector<int>());
  status_->setVisible(showsWorkspace() || exporter_.isWriting() || saver_.isWriting());
  status_->showDocument(showsWorkspace() ? workspace_->currentDocument() : nullptr);
  const QStringList topics = showsWorkspace() ? topicsAround(workspace_->page()) : QStringList();
  // Qt takes "[*]" in a title for a placeholder, unless it is doubled.
  setWindowTitle((topics + QStringList{"Tensorloupe"}).join(" – ").replace("[*]", "[*][*]"));
}

void MainWindow::waitUntilSettled() {
  QEventLoop loop;
  QTimer poll;
  // Layouts and repaints can start jobs too, so the queue has to be found idle twice running.
  int idlePolls = 0;
  connect(&session_.jobs(), &JobQueue::activityChanged, &loop, [&] { idlePolls = 0; });
  connect(&poll, &QTimer::timeout, &loop, [&] {
    if (!isVisible() || (session_.jobs().isIdle() && !opener_.isWaiting() && ++idlePolls >= 2)) loop.quit();
  });
  poll.start(10);
  loop.exec();
}

bool MainWindow::event(QEvent* event) {
  const QEvent::Type type = event->type();
  const bool isHandled = QMainWindow::event(event);
  // The window that closes last has the last word.
  constexpr std::array kPlacings{QEvent::Move, QEvent::Resize, QEvent::WindowStateChange, QEvent::Close};
  if (std::ranges::count(kPlacings, type) > 0 && isVisible())
    emit geometry_->changed(QString::fromLatin1(saveGeometry().toBase64()));
  if (type == QEvent::PaletteChange && geometry_)
    QMetaObject::invokeMethod(this, &MainWindow::refresh, Qt::QueuedConnection);
  return isHandled;
}

bool MainWindow::focusNextPrevChild(bool forwards) {
  const QList<QWidget*> order = focusOrderIn(*centralWidget()) + focusOrderIn(*status_);
  if (order.isEmpty()) return false;
  const qsizetype current = order.indexOf(focusWidget());
  const qsizetype next = current < 0 ? 0 : (current + (forwards ? 1 : order.size() - 1)) % order.size();
  order[next]->setFocus(forwards ? Qt::TabFocusReason : Qt::BacktabFocusReason);
  setAttribute(Qt::WA_KeyboardFocusChange);
  return true;
}

void MainWindow::showEvent(QShowEvent* event) {
  // It sees each click before the widget under the pointer can take it.
  windowHandle()->installEventFilter(this);
  if (!event->spontaneous() && !showsWorkspace()) showStartPage();
}

bool MainWindow::eventFilter(QObject* /*watched*/, QEvent* event) {
  const auto* click = event->type() == QEvent::MouseButtonPress ? dynamic_cast<QMouseEvent*>(event) : nullptr;
  if (!click || !showsWorkspace() ||
      (click->button() != Qt::BackButton && click->button() != Qt::ForwardButton))
    return false;
  const History& history = workspace_->page().history();
  (click->button() == Qt::BackButton ? history.back() : history.forward())->trigger();
  return true;
}

void MainWindow::closeEvent(QCloseEvent* event) {
  std::vector<int> documents;
  for (const auto& document : session_.documents()) documents.push_back(document->id);
  const bool isWriting = exporter_.isWriting() || saver_.isWriting();
  event->setAccepted(
      (!isWriting ||
       QMessageBox::question(this, tr("A File Is Being Written"),
                             tr("A file is still being written. Quit without it?"),
                             QMessageBox::Yes | QMessageBox::No, QMessageBox::No) == QMessageBox::Yes) &&
      mayDropEdits(this, session_, documents));
}

void MainWindow::contextMenuEvent(QContextMenuEvent* event) {
  QWidget* widget = event->reason() == QContextMenuEvent::Keyboard ? focusWidget() : childAt(event->pos());
  if (pages_->isAncestorOf(widget)) menus_->showContextMenu(*widget, event->globalPos());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (locationsIn(*event->mimeData()).isEmpty()) return;
  // Never a move, after which the source would delete the file.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  opener_.open({locationsIn(*event->mimeData())});
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

}  // namespace loupe
