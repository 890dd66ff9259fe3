#include "model/live/session/session.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/io/file_system.h"
#include "model/base/io/system.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/session/live_health.h"
#include "model/live/session/load.h"
#include "model/live/session/result_cache.h"
#include "model/reading/formats/pipeline.h"
#include "model/reading/remote/address.h"
#include "model/reading/remote/repositories.h"

namespace loupe {
namespace {

constexpr int64_t kCacheBytes = 192 << 20;
constexpr int kChangeCheckMilliseconds = 1000;

std::string tidyLocation(const std::string& path) {
  if (isAddress(path)) return path;
  const Path absolute = absolutePath(path);
  // Dropping ".." by its text would name the wrong folder where the one before it is a link.
  const Path tidy = absolute.hasPart("..") ? absolute : absolute.tidied();
  return (tidy.hasFilename() ? tidy : tidy.parent()).string();
}

std::string identityOf(const Checkpoint& checkpoint) {
  if (checkpoint.pipeline) return pathOfVariant(checkpoint, checkpoint.pipeline->variant);
  return checkpoint.isFolderOfTensors ? checkpoint.path : checkpoint.files.front().path;
}

/// Whether every model's folder has a file of this name.
bool isCommonName(const std::string& name) {
  static const re2::RE2 kName(
      R"((|pytorch_|adapter_|diffusion_pytorch_)model(-\d+-of-\d+)?\..*|consolidated\..*|.*\.metadata|model_index\..*)");
  return re2::RE2::FullMatch(name, kName);
}

}  // namespace

bool Document::hasUnsavedEdits() const {
  Choices latest = chosen;
  for (const Change& change : waiting) change.make(latest);
  if (copy && copy->chosen.giveSameModelAs(latest)) return false;
  const Edits edits = latest.history.edits();
  // An edit may change nothing, but that is known only once it has been made.
  return edits == chosen.history.edits() ? checkpoint && checkpoint->edited : !edits.empty();
}

Session::Session() : cache_(std::make_shared<ResultCache>(kCacheBytes)) {
  connect(&changeTimer_, &QTimer::timeout, this, [this] {
    if (!changeCheck_.isBusy()) lookForChanges();
  });
  changeTimer_.start(kChangeCheckMilliseconds);
}

Session::~Session() = default;

int Session::open(const std::string& path, bool findsRuns) {
  const std::string absolute = tidyLocation(path);
  const auto pathOf = [](const auto& document) { return document->chosen.path; };
  if (const auto same = std::ranges::find(documents_, absolute, pathOf); same != documents_.end()) {
    reloadIfChanged((*same)->id);
    return (*same)->id;
  }
  const int id = ++lastNumber_;
  documents_.push_back(
      std::make_unique<Document>(Document{.id = id,
                                          .chosen = {.path = absolute, .lostTypes = lostTypes_},
                                          .mayBeRun = findsRuns,
                                          .loading = std::make_unique<JobSlot>(jobs_, tr("Opening"))}));
  reload(id);
  emit opened(id);
  return id;
}

void Session::readLostTypeAs(DType type) {
  const auto size = static_cast<int>(traitsOf(type).blockBytes);
  lostTypes_[size - 1] = type;
  const auto choose = [=](Choices& choices) { choices.lostTypes[size - 1] = type; };
  for (const auto& document : documents_) {
    const bool mayBeAffected = document->lostTypeSizes.contains(size) || document->isOpening();
    if (!mayBeAffected) {
      choose(document->chosen);
    } else if (!document->model) {
      choose(document->chosen);
      reload(document->id);
    } else if (document->chosen.lostTypes[size - 1] != type || !document->waiting.empty()) {
      change(document->id, {.make = choose, .readsFilesAgain = true});
    }
  }
}

Document* Session::findToChange(int id) {
  const auto found = std::ranges::find(documents_, id, &Document::id);
  return found == documents_.end() ? nullptr : found->get();
}

void Session::reload(int id) {
  if (!find(id)) return;
  Document& document = *findToChange(id);
  if (document.revision != 0) forgetAddress(document.chosen.path);
  for (const Document::Change& change : std::exchange(document.waiting, {})) change.make(document.chosen);
  document.chosen.history = {};
  document.copy.reset();
  document.loading->start([choices = document.chosen, mayBeRun = document.mayBeRun](
                              const Work& work) { return loadFromFiles(choices, mayBeRun, work); },
                          [this, &document, id, waited = Stopwatch()](Load load) {
                            finishLoad(document, std::move(load));
                            if (!find(id)) return;
                            document.openingMilliseconds = waited.milliseconds();
                            emit timed();
                            makeNextChange(document);
                          },
                          [this, &document](const JobFailure& failure) {
                            document.error =
                                failure.cancelled ? tr("opening was cancelled") : failure.message;
                            finishLoad(document, {.outline = std::make_shared<Outline>()});
                            makeNextChange(document);
                          });
}

void Session::reloadKeepingEdits(int id) {
  if (const Document* document = find(id)) forgetAddress(document->chosen.path);
  change(id, {.make = [](Choices& /*choices*/) {}, .readsFilesAgain = true});
}

void Session::edit(int id, const std::function<void(EditHistory&)>& change) {
  this->change(id, {.make = [change](Choices& choices) { change(choices.history); }});
}

void Session::change(int id, Document::Change change) {
  Document* document = findToChange(id);
  if (!document) return;
  document->waiting.push_back(std::move(change));
  makeNextChange(*document);
}

void Session::makeNextChange(Document& document) {
  if (document.waiting.empty() || document.isOpening()) return;
  if (!document.edited) {
    document.waiting.clear();
    return emit editRefused(tr("the change was not made, since the model is not open"));
  }
  Choices choices = document.chosen;
  document.waiting.front().make(choices);
  document.loading->start(
      [choices, original = document.edited->original,
       readsFilesAgain = document.waiting.front().readsFilesAgain](const Work& work) {
        return loadEdited(readsFilesAgain ? openAsChosen(original->stored()->path, choices, work) : original,
                          choices, work);
      },
      [this, &document, choices](Load load) {
        // What a scan found must not seem mended just because it is forgotten.
        const bool scansAgain = document.health->hasStatistics() || document.health->isScanning();
        document.chosen = choices;
        document.waiting.pop_front();
        load.isFolder = document.isFolder;
        load.storedName = document.storedName;
        finishLoad(document, std::move(load));
        if (LiveHealth* health = document.health.get(); scansAgain)
          connect(health, &LiveHealth::examined, health, &LiveHealth::scan);
        makeNextChange(document);
      },
      [this, &document](const JobFailure& failure) {
        document.waiting.pop_front();
        emit editRefused(failure.message);
        makeNextChange(document);
      });
}

void Session::noteCopy(int id, Document::Copy copy) {
  Document* document = findToChange(id);
  if (!document) return;
  document->copy = std::move(copy);
  emit copyNoted();
}

void Session::reloadIfChanged(int id) {
  const Document& document = *find(id);
  if (document.hasUnsavedEdits()) return;
  if (!document.error.isEmpty() || !document.staleness.isEmpty()) return reload(id);
  reopened_.insert(id);
  lookForChanges();
}

void Session::finishLoad(Document& document, Load load) {
  if (load.isRun) {
    for (const std::string& model : load.models) open(model);
    emit runFound(document.id);
    return close(document.id);
  }
  document.isFolder = load.isFolder;
  document.mayBeRun = false;
  std::optional<int> successor;
  if (load.models.size() > 1) {
    std::vector<int> ids(load.models.size());
    std::ranges::transform(load.models, ids.begin(),
                           [this](const std::string& model) { return open(model); });
    emit split(document.id, ids);
    successor = ids.front();
  }
  for (const auto& other : documents_) {
    // The shards of one set, dropped together, all name the same model.
    const bool comparable = load.checkpoint && !document.edited && other.get() != &document &&
                            other->checkpoint && other->staleness.isEmpty();
    if (comparable && identityOf(*other->checkpoint) == identityOf(*load.checkpoint)) successor = other->id;
  }
  if (successor) {
    if (load.edited) reloadIfChanged(*successor);
    emit superseded(document.id, *successor);
    return close(document.id);
  }
  document.modelsOnOffer = std::move(load.modelsOnOffer);
  if (load.checkpoint || !document.modelsOnOffer.empty()) {
    document.error.clear();
    document.storedName = std::move(load.storedName);
  }
  document.staleness.clear();
  document.revision = ++lastNumber_;
  hasDropped_ |= std::exchange(document.model, load.edited ? load.edited->model : nullptr) != nullptr;
  document.edited = std::move(load.edited);
  document.canBeOverwritten = load.canBeOverwritten;
  document.lostTypeSizes = std::move(load.lostTypeSizes);
  document.checkpoint = std::move(load.checkpoint);
  document.outline = std::move(load.outline);
  startChecking(document);
  emit loaded(document.id);
}

void Session::startChecking(Document& document) {
  if (document.health) {
    document.chosen.base = document.health->basePath();
    document.chosen.merged = document.health->updates().mergedPath();
  }
  document.health = document.model ? std::make_shared<LiveHealth>(jobs_, document.model) : nullptr;
  LiveHealth* health = document.health.get();
  if (!health) return;
  health->fitTo(document.chosen.base);
  health->updates().checkMergeIn(document.chosen.merged);
  connect(health, &LiveHealth::changed, this, [this, health, id = document.id, outline = document.outline] {
    outline->setHealth(health->tensors(), health->takeChangedTensors());
    emit healthChanged(id);
  });
  connect(health, &LiveHealth::scanEnded, this, [this, id = document.id] { emit scanEnded(id); });
}

void Session::close(int id) {
  if (const Document* document = find(id)) forgetAddress(document->chosen.path);
  hasDropped_ = true;
  if (std::erase_if(documents_, [&](const auto& document) { return document->id == id; }) > 0)
    emit closed(id);
}

const Document* Session::find(int id) const {
  const auto found = std::ranges::find(documents_, id, &Document::id);
  return found == documents_.end() ? nullptr : found->get();
}

std::string Session::titleOf(const Document& document) const {
  if (!document.storedName.empty() &&
      std::ranges::count(documents_, document.storedName, &Document::storedName) == 1)
    return printable(document.storedName);
  const std::string path(withoutQuery(document.chosen.path));
  size_t slash = path.rfind('/');
  if (slash != std::string::npos && slash > 0 && isCommonName(path.substr(slash + 1)))
    slash = path.rfind('/', slash - 1);
  const auto endsAlike = [&](const auto& other) {
    return withoutQuery(other->chosen.path) != path &&
           withoutQuery(other->chosen.path).ends_with(path.substr(slash));
  };
  while (slash != std::string::npos && slash > 0 && std::ranges::any_of(documents_, endsAlike))
    slash = path.rfind('/', slash - 1);
  std::string title = path.substr(slash + 1);
  static const re2::RE2 kPipelineIndexName(R"(/model_index\.json(#\w+)?$)");
  re2::RE2::Replace(&title, kPipelineIndexName, R"(\1)");
  // One shard opens them all.
  static const re2::RE2 kShardNumber(R"(-\d+(-of-\d+\.\w+)$)");
  if (document.checkpoint && document.checkpoint->files.size() > 1)
    re2::RE2::Replace(&title, kShardNumber, R"(-*\1)");
  return printable(title);
}

std::vector<Path> Session::openFiles() const {
  std::vector<Path> paths;
  for (const auto& document : documents_)
    if (document->model) std::ranges::move(document->model->filesOfWeights(), std::back_inserter(paths));
  return paths;
}

bool Session::isReady() const {
  return reopened_.empty() && std::ranges::all_of(documents_, [](const auto& document) {
           const LiveHealth* health = document->health.get();
           return !document->isOpening() &&
                  (!health || health->examination() || !health->examinationError().isEmpty());
         });
}

namespace {

/// A model whose files a document depends on.
struct Watched {
  int revision;
  ModelPtr model;
  /// Starts the message that is shown if those files change.
  std::string_view role;
};

std::vector<Watched> modelsToWatch(const std::vector<std::unique_ptr<Document>>& documents) {
  std::vector<Watched> watched;
  for (const auto& document : documents) {
    if (!document->model || !document->staleness.isEmpty()) continue;
    watched.push_back({document->revision, document->model});
    if (const auto& fit = document->health->fit())
      watched.push_back({document->revision, fit->base, "in the base, "});
    if (const ModelPtr& merged = document->health->updates().mergedModel())
      watched.push_back({document->revision, merged, "in the merged model, "});
  }
  // A server is asked only for what the user looks at.
  std::erase_if(watched, [](const Watched& each) { return each.model->repository().isRemote(); });
  return watched;
}

}  // namespace

void Session::lookForChanges() {
  const std::vector<Watched> watched = modelsToWatch(documents_);
  if (watched.empty() && reopened_.empty() && !hasDropped_) return;
  using Changes = std::map<int, std::string>;
  changeCheck_.start(
      [watched, hasDropped = std::exchange(hasDropped_, false)](const Work& /*work*/) {
        if (hasDropped) giveBackFreeMemory();
        Changes changes;
        for (const auto& [revision, model, role] : watched) {
          try {
            model->verifyUnchanged();
          } catch (const FileChanged& change) {
            changes.emplace(revision, std::string(role) + change.cause);
          }
        }
        return changes;
      },
      [this](const Changes& changes) {
        const std::set<int> reopened = std::exchange(reopened_, {});
        for (const auto& document : documents_) {
          if (!changes.contains(document->revision)) continue;
          document->staleness = QString::fromStdString(changes.at(document->revision));
          emit becameStale(document->id);
          // An edit may have been made while the files were being looked at.
          if (reopened.contains(document->id) && !document->hasUnsavedEdits()) reload(document->id);
        }
      });
}

}  // namespace loupe
