#include "app/gui/main_window.h"

#include <QDir>
#include <QDropEvent>
#include <QEventLoop>
#include <QFileDialog>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QTemporaryDir>

#include "app/gui/help.h"
#include "app/gui/start_page.h"
#include "app/gui/status_bar.h"
#include "app/gui/workspace.h"
#include "model/items/qt_text.h"
#include "model/session/live_health.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "views/compare/compare_page.h"
#include "views/detail/detail_pane.h"
#include "views/tree/navigator.h"

namespace loupe {
namespace {

QStringList localPaths(const QMimeData& dragged) {
  QStringList paths;
  for (const QUrl& url : dragged.urls()) {
    if (url.isLocalFile()) paths << url.toLocalFile();
  }
  return paths;
}

std::optional<Place> findTensor(const Session& session, const std::optional<std::string>& name) {
  for (const auto& document : session.documents()) {
    const Checkpoint* checkpoint = document->checkpoint.get();
    if (!checkpoint || checkpoint->tensors.empty()) continue;
    if (const auto number = name ? checkpoint->findTensor(*name) : 0) {
      return Place{document->id, Outline::Kind::Tensor, *number, checkpoint->tensor(*number).name};
    }
  }
  return std::nullopt;
}

}  // namespace

MainWindow::MainWindow()
    : navigator_(new Navigator(session_)),
      detail_(new DetailPane(session_)),
      scan_(new QAction(tr("&Scan All Values"), this)),
      status_(new StatusBar(session_.jobs(), scan_)),
      pages_(new QStackedWidget) {
  setWindowIcon(QIcon(":/icons/tensorloupe.png"));
  setAcceptDrops(true);
  resize(QSize(1520, 920).boundedTo(screen()->availableSize() * 0.95));

  auto* start = new StartPage;
  auto* splitter = new QSplitter;
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(navigator_);
  splitter->addWidget(detail_);
  splitter->setSizes({4800, 5200});
  pages_->addWidget(start);
  workspace_ = new Workspace(session_, splitter);
  pages_->addWidget(workspace_);
  setCentralWidget(pages_);
  setStatusBar(status_);
  addFileMenu();
  addViewMenu();
  addCompareMenu();
  addHelpMenu();

  connect(start, &StartPage::filesWanted, this, &MainWindow::chooseFiles);
  connect(start, &StartPage::folderWanted, this, &MainWindow::chooseFolder);
  connect(start, &StartPage::sampleWanted, this, &MainWindow::openSample);
  connect(navigator_, &Navigator::placeChanged, this, &MainWindow::followPlace);
  connect(detail_, &DetailPane::placeWanted, navigator_, &Navigator::select);
  connect(status_, &StatusBar::findingsWanted, this, &MainWindow::showFindings);
  connect(&session_, &Session::healthChanged, this, &MainWindow::followHealth);
  connect(workspace_, &Workspace::currentChanged, this, &MainWindow::followHealth);
  followPlace();
}

MainWindow::~MainWindow() {
  // They use the session, which as a member would otherwise go first.
  workspace_->disconnect(this);
  delete status_;
  delete pages_;
}

void MainWindow::addFileMenu() {
  QMenu* menu = menuBar()->addMenu(tr("&File"));
  menu->addAction(tr("&Open…"), QKeySequence::Open, this, &MainWindow::chooseFiles);
  menu->addAction(tr("Open &Folder…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, this, &MainWindow::chooseFolder);
  menu->addAction(tr("Open the &Sample"), this, &MainWindow::openSample);
  menu->addSeparator();
  documentActions_ << menu->addAction(tr("&Reload"), Qt::Key_F5, this, &MainWindow::reloadCurrent);
  documentActions_ << menu->addAction(tr("&Close"), Qt::CTRL | Qt::Key_W, this, &MainWindow::closeCurrent);
  navigator_->addTreeActions(documentActions_);
  menu->addSeparator();
  menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

void MainWindow::addViewMenu() {
  QMenu* menu = menuBar()->addMenu(tr("&View"));
  menu->addAction(tr("&Filter"), QKeySequence::Find, this, [this] {
    workspace_->comparison() ? workspace_->comparison()->focusFilter() : navigator_->focusFilter();
  });
  menu->addAction(navigator_->flatAction());
  menu->addSeparator();
  for (int tab = 0;
       const QString& title : {tr("Slice or Overview"), tr("Histogram or Findings"), tr("Values or Metadata"),
                               tr("Shapes"), tr("Timing"), tr("Tokenizer"), tr("Adapter")}) {
    menu->addAction(title, QKeySequence(QString("Ctrl+%1").arg(tab + 1)), this, [this, tab] {
      if (workspace_->comparison()) return workspace_->comparison()->showTab(tab);
      detail_->showTab(tab);
      navigator_->focusTree();
    });
    ++tab;
  }
  menu->addSeparator();
  menu->addAction(tr("&Cancel Running Work"), Qt::CTRL | Qt::Key_Period, &session_.jobs(),
                  &JobQueue::cancelAll);
  documentActions_ << menu->actions();
  scan_->setShortcut(Qt::CTRL | Qt::Key_R);
  menu->insertAction(menu->actions().back(), scan_);
  connect(scan_, &QAction::triggered, this, [this] {
    currentHealth()->scan();
    showFindings();
  });
}

void MainWindow::addCompareMenu() {
  QMenu* menu = menuBar()->addMenu(tr("&Compare"));
  QAction* selected =
      menu->addAction(tr("Compare &Selected"), Qt::CTRL | Qt::Key_D, this, &MainWindow::compareSelected);
  documentActions_ << selected;
  navigator_->addTreeActions({selected});
  menu->addAction(tr("Compare Two &Files…"), this, [this] {
    const QString a = QFileDialog::getOpenFileName(this, tr("Choose A, the Original"), currentFolder());
    const QString b =
        a.isEmpty() ? a : QFileDialog::getOpenFileName(this, tr("Choose B"), QFileInfo(a).path());
    if (!b.isEmpty()) comparePaths(a, b);
  });
}

void MainWindow::compareSelected() {
  std::vector<Place> places = navigator_->selectedPlaces();
  const auto& documents = session_.documents();
  if (places.size() < 2 && documents.size() == 2) places = {{documents[kA]->id}, {documents[kB]->id}};
  if (places.size() != 2) return showNotice(tr("Select two files, or two tensors, with Ctrl and a click"));
  const bool tensors = std::ranges::count(places, Outline::Kind::Tensor, &Place::kind) == 2;
  const auto sourceOf = [&](const Place& place) {
    if (!tensors) return LiveComparison::Source{place.document};
    return LiveComparison::Source{place.document, place.name,
                                  session_.find(place.document)->checkpoint->isExtra(place.item)};
  };
  workspace_->compare({sourceOf(places[kA]), sourceOf(places[kB])});
}

void MainWindow::comparePaths(const QString& a, const QString& b) {
  openPaths({a, b});
  // Opening a path again gives the same document.
  const auto sourceOf = [&](const QString& path) {
    return LiveComparison::Source{session_.open(QFile::encodeName(path).toStdString())};
  };
  workspace_->compare({sourceOf(a), sourceOf(b)});
}

void MainWindow::reloadCurrent() {
  if (!workspace_->comparison()) return session_.reload(navigator_->place().document);
  for (const auto& source : workspace_->comparison()->live().sources()) session_.reload(source.document);
}

void MainWindow::closeCurrent() {
  workspace_->comparison() ? workspace_->closeComparison(workspace_->currentIndex())
                           : session_.close(navigator_->place().document);
}

void MainWindow::addHelpMenu() {
  QMenu* menu = menuBar()->addMenu(tr("&Help"));
  menu->addAction(tr("&Keys"), this, [this] { showKeys(this); })
      ->setShortcuts({Qt::Key_Question, Qt::Key_F1});
  menu->addAction(tr("&About Tensorloupe"), this, [this] { showAbout(this); });
}

QString MainWindow::currentFolder() const {
  const Document* document = session_.find(navigator_->place().document);
  return document ? QFileInfo(qt(document->path)).path() : QString();
}

void MainWindow::chooseFiles() {
  openPaths(QFileDialog::getOpenFileNames(
      this, tr("Open Checkpoints"), currentFolder(),
      tr("Checkpoints (*.gguf *.safetensors *.sft *.pt *.pth *.ckpt *.bin *.index.json);;All files (*)")));
}

void MainWindow::chooseFolder() {
  const QString folder =
      QFileDialog::getExistingDirectory(this, tr("Open a Folder of Checkpoints"), currentFolder());
  if (!folder.isEmpty()) openPaths({folder});
}

void MainWindow::openPaths(const QStringList& paths) {
  std::vector<int> ids;
  for (const QString& path : paths) ids.push_back(session_.open(QFile::encodeName(path).toStdString()));
  if (ids.empty()) return;
  workspace_->setCurrentIndex(0);
  navigator_->select({ids.front()});
  navigator_->focusTree();
}

/// The sample goes to disk, so that it is mapped, watched and timed like any other file.
void MainWindow::openSample() {
  if (!sampleFolder_)
    sampleFolder_ = std::make_unique<QTemporaryDir>(QDir::temp().filePath("tensorloupe-sample"));
  if (!sampleFolder_->isValid())
    return showNotice(tr("The sample cannot be unpacked: %1").arg(sampleFolder_->errorString()));
  QStringList paths;
  for (const QFileInfo& resource : QDir(":/sample").entryInfoList()) {
    paths << sampleFolder_->filePath(resource.fileName());
    QFile::copy(resource.filePath(), paths.back());
  }
  openPaths(paths);
}

void MainWindow::goTo(const std::optional<std::string>& tensor, std::optional<View> view) {
  if (workspace_->comparison()) return workspace_->comparison()->goTo(tensor, view);
  if (view) detail_->showView(*view);
  if (tensor || (view && *view < View::Timing)) {
    const auto place = findTensor(session_, tensor);
    if (!place)
      throw Error(tensor ? concat("there is no tensor '", printable(*tensor), "' in the open files")
                         : "no open file has a tensor");
    navigator_->select(*place);
  }
  if (view > View::Shapes) navigator_->select({navigator_->place().document});
}

void MainWindow::showNotice(const QString& text) {
  status_->showMessage(text, 10'000);
}

void MainWindow::waitUntilSettled() {
  QEventLoop loop;
  QTimer poll;
  // Layouts and repaints can start jobs too, so the queue has to be found idle twice running.
  int idlePolls = 0;
  connect(&session_.jobs(), &JobQueue::activityChanged, &loop, [&] { idlePolls = 0; });
  connect(&poll, &QTimer::timeout, &loop, [&] {
    if (!isVisible() || (session_.jobs().isIdle() && ++idlePolls >= 2)) loop.quit();
  });
  poll.start(10);
  loop.exec();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (localPaths(*event->mimeData()).isEmpty()) return;
  // Never a move, after which the source would delete the file.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  openPaths(localPaths(*event->mimeData()));
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

LiveHealth* MainWindow::currentHealth() const {
  const Document* document = session_.find(navigator_->place().document);
  return document ? document->health.get() : nullptr;
}

void MainWindow::showFindings() {
  workspace_->setCurrentIndex(0);
  goTo(std::nullopt, View::Findings);
}

void MainWindow::followHealth() {
  // Under a comparison, one file's findings would pass for those of both.
  const LiveHealth* health = workspace_->comparison() ? nullptr : currentHealth();
  scan_->setEnabled(health != nullptr && health->canScan());
  status_->showHealth(health);
}

void MainWindow::followPlace() {
  const Document* document = session_.find(navigator_->place().document);
  pages_->setCurrentIndex(document ? 1 : 0);
  for (QAction* action : documentActions_) action->setEnabled(document != nullptr);
  // Qt takes "[*]" in a title for a placeholder, unless it is doubled.
  setWindowTitle(document ? qt(session_.titleOf(*document)).replace("[*]", "[*][*]") + " – Tensorloupe"
                          : "Tensorloupe");
  followHealth();
  detail_->display(navigator_->place());
}

}  // namespace loupe
