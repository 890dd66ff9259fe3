#include "app/gui/opener.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>
#include <QInputDialog>
#include <QUrl>

#include "app/gui/compare_dialog.h"
#include "app/gui/dropped.h"
#include "app/gui/preferences.h"
#include "app/gui/request.h"
#include "app/gui/workspace.h"
#include "model/base/tensor/error.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_lineup.h"
#include "model/reading/remote/address.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/run/run_page.h"
#include "views/parts/pages/work_page.h"

namespace loupe {
namespace {

QString checkpointFilter() {
  return Opener::tr(
      "Checkpoints (*.gguf *.safetensors *.sft *.pt *.pth *.ckpt *.bin *.index.json model_index.json *.npy "
      "*.npz *.onnx *.distcp);;All files (*)");
}

/// People leave out the start of a URL, and name a repository as transformers does.
QString addressFrom(const QString& typed) {
  const QString address = qt(withSchemeOfHub(typed.toStdString()));
  return address.contains("://") ? address : "hf://" + address;
}

}  // namespace

Opener::Opener(Session& session, Preferences& preferences, Workspace& workspace)
    : session_(session), preferences_(preferences), workspace_(workspace) {
  waiting_.setInterval(5);
  connect(&waiting_, &QTimer::timeout, this, &Opener::goOnceReady);
  connect(&session, &Session::loaded, this, [this](int id) {
    if (session_.find(id)->error.isEmpty()) noteAsRecent(id);
  });
  connect(&workspace, &Workspace::locationWanted, this, &Opener::waitToGoTo);
  connect(&session, &Session::split, this, &Opener::noteSplit);
  connect(&session, &Session::superseded, this,
          [this](int id, int successor) { std::ranges::replace(candidates_, id, successor); });
  for (const auto signal : {&Session::loaded, &Session::closed})
    connect(&session, signal, this, &Opener::considerLineup, Qt::QueuedConnection);
  connect(&session, &Session::runFound, this, [this](int id) {
    noteAsRecent(id);
    workspace_.showRun(session_.find(id)->chosen.path);
  });
  // A folder of several models gives way to them. So does a shard to its set, which is noted once already.
  connect(&session, &Session::superseded, this, [this](int id) {
    if (session_.find(id)->isFolder) noteAsRecent(id);
  });
}

void Opener::open(const Request& request) {
  std::vector<int> ids;
  for (const DType type : request.lostTypes) session_.readLostTypeAs(type);
  try {
    for (const QString& path : request.paths) {
      const QString file = samples_.fileOf(path);
      const int id = ids.emplace_back(session_.open(pathOf(file), !request.compares));
      if (!samples_.holds(file)) asked_.insert(id);
      if (session_.find(id)->checkpoint) noteAsRecent(id);
    }
  } catch (const Error& error) {
    return emit failed(qt(error.what()));
  }
  if (!ids.empty()) {
    workspace_.showDocument(ids.front());
    const Location& location = request.location;
    isLineupAskedFor_ = request.compares && ids.size() > 2;
    isMixAskedFor_ = location.findsMix;
    const bool isPlainOpening = !request.compares && ids.size() == 1 && location == Location();
    candidates_ = isLineupAskedFor_ || isPlainOpening ? ids : std::vector<int>();
    considerLineup();
    if (request.compares && ids.size() == 2)
      workspace_
          .compare({{{ids.front(), location.against ? location.tensor : std::nullopt},
                     {ids.back(), location.against}}})
          .setSides(location);
    emit opened();
  }
  waitToGoTo(request.location);
}

void Opener::waitToGoTo(const Location& location) {
  wanted_ = location;
  if (wanted_ == Location()) return waiting_.stop();
  waiting_.start();
}

void Opener::noteSplit(int folder, const std::vector<int>& documents) {
  const auto place = std::ranges::find(candidates_, folder);
  if (place != candidates_.end())
    candidates_.insert(candidates_.erase(place), documents.begin(), documents.end());
}

void Opener::considerLineup() {
  std::vector<int> documents;
  for (const int id : candidates_) {
    const Document* document = session_.find(id);
    if (document && document->isOpening()) return;
    if (document && std::ranges::count(documents, id) == 0) documents.push_back(id);
  }
  candidates_.clear();
  if (isMixAskedFor_ && documents.size() < 3) {
    isMixAskedFor_ = false;
    return emit failed(tr("to explain a model as a mix, it takes that model and at least two others"));
  }
  if (std::exchange(isMixAskedFor_, false)) return workspace_.findMix(documents);
  if (isLineupAskedFor_) return workspace_.lineUp(documents);
  if (const std::vector<int> copies = copiesAmong(session_, documents); !copies.empty())
    workspace_.lineUp(copies);
}

void Opener::openSteps(const std::vector<std::string>& paths, const Location& location) {
  Request request{.compares = paths.size() == 2, .location = location};
  for (const std::string& path : paths) request.paths << pathArgument(path);
  open(request);
}

void Opener::goOnceReady() {
  if (!candidates_.empty()) return;
  if (!workspace_.page().isReady() && !session_.jobs().isIdle()) return;
  waiting_.stop();
  try {
    workspace_.page().goTo(wanted_);
  } catch (const Error& error) {
    emit failed(qt(error.what()));
  }
}

void Opener::noteAsRecent(int document) {
  if (asked_.erase(document) > 0) preferences_.addRecent(pathArgument(session_.find(document)->chosen.path));
}

std::optional<Request> Opener::currentRequest() const {
  const std::optional<Location> location = workspace_.page().location();
  if (!location) return std::nullopt;
  Request request{.location = *location};
  if (const auto* run = qobject_cast<RunPage*>(&workspace_.page()))
    request.paths << samples_.pathOf(pathArgument(run->folder()));
  std::set<DType> lostTypes;
  for (const int id : workspace_.page().documents()) {
    const Document& document = *session_.find(id);
    request.paths << samples_.pathOf(pathArgument(document.chosen.path));
    for (const int size : document.lostTypeSizes) lostTypes.insert(document.chosen.lostTypes[size - 1]);
  }
  request.lostTypes.assign(lostTypes.begin(), lostTypes.end());
  request.compares = request.paths.size() >= 2;
  return request;
}

QString Opener::startFolder() const {
  QStringList paths = preferences_.recentPaths();
  paths.removeIf([](const QString& path) { return isAddress(path.toStdString()); });
  return QFileInfo(QUrl::fromUserInput(paths.value(0)).toLocalFile()).path();
}

void Opener::chooseFiles() {
  open({QFileDialog::getOpenFileNames(&workspace_, tr("Open Checkpoints"), startFolder(),
                                      checkpointFilter())});
}

void Opener::chooseFolder() {
  const QString folder =
      QFileDialog::getExistingDirectory(&workspace_, tr("Open a Folder of Checkpoints"), startFolder());
  if (!folder.isEmpty()) open({{folder}});
}

void Opener::askForAddress() {
  auto* dialog = new QInputDialog(workspace_.window());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(tr("Open an Address"));
  dialog->setLabelText(tr("A repository such as openai-community/gpt2, a page of the Hub, or the URL of a "
                          "file.\nOnly what you look at is fetched."));
  dialog->setOkButtonText(tr("Open"));
  connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& typed) {
    if (const QString text = typed.trimmed(); !text.isEmpty()) open({{addressFrom(text)}});
  });
  dialog->open();
}

void Opener::openPasted() {
  const QMimeData* data = QGuiApplication::clipboard()->mimeData();
  const QStringList locations = data ? locationsIn(*data) : QStringList();
  if (locations.isEmpty()) return emit failed(tr("the clipboard holds no file and no address"));
  open({locations});
}

void Opener::chooseTwoToCompare() {
  askWhatToCompare({});
}

void Opener::chooseOneToCompareWith(int document) {
  const Document* first = session_.find(document);
  askWhatToCompare(first ? samples_.pathOf(pathArgument(first->chosen.path)) : QString());
}

void Opener::askWhatToCompare(const QString& first) {
  auto* dialog = new CompareDialog(workspace_.window(), first, startFolder(), checkpointFilter());
  connect(dialog, &CompareDialog::chosen, this,
          [this](const QString& a, const QString& b) { open({{a, b}, true}); });
  dialog->open();
}

}  // namespace loupe
