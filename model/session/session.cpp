#include "model/session/session.h"

#include <re2/re2.h>
#include <algorithm>
#include <filesystem>

#include "model/decode/stored_tensor.h"
#include "model/formats/model_folder.h"
#include "model/formats/model_stores.h"
#include "model/formats/pipeline.h"
#include "model/io/system.h"
#include "model/remote/address.h"
#include "model/remote/repositories.h"
#include "model/save/in_place.h"
#include "model/series/steps.h"
#include "model/session/live_health.h"
#include "model/session/result_cache.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr int64_t kCacheBytes = 192 << 20;
constexpr int kChangeCheckMilliseconds = 1000;

std::string absolutePath(const std::string& path) {
  if (isAddress(path)) return path;
  std::error_code ignored;
  const std::filesystem::path absolute = std::filesystem::absolute(path, ignored);
  // Normalising ".." away could step out of a linked folder by the wrong door.
  const bool climbs = std::ranges::find(absolute, "..") != absolute.end();
  const std::filesystem::path tidy = climbs ? absolute : absolute.lexically_normal();
  return (tidy.has_filename() ? tidy : tidy.parent_path()).string();
}

/// A finished run has its final model there.
std::vector<std::string> modelsBesideSteps(const std::string& run) {
  std::vector<std::string> models;
  faultIn([&] { models = findModels(run); });
  const std::vector<StepPath> steps = findSteps(run, StepNames::Worded);
  std::erase_if(models, [&](const std::string& model) {
    return Path(model).parent_path() != run || std::ranges::count(steps, model, &StepPath::path) > 0;
  });
  // Any more are further files of the steps.
  if (models.size() >= steps.size()) models.clear();
  return models;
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

struct Session::Load {
  std::vector<std::string> models;
  bool isFolder = false;
  std::shared_ptr<const EditedModel> edited;
  CheckpointPtr checkpoint;
  std::shared_ptr<Outline> outline;
  std::string storedName;
  bool canBeOverwritten = false;
  bool isRun = false;
  std::set<int> lostTypeSizes;
  std::vector<StoredModel> choices;

  void take(EditedModel made) {
    for (const TensorInfo& tensor : made.model->stored()->tensors)
      if (tensor.lostTypeBytes > 0) lostTypeSizes.insert(tensor.lostTypeBytes);
    checkpoint = made.model->unpacked();
    // The tree asks for it on the UI thread.
    made.model->diffusion();
    outline = std::make_shared<Outline>(made.model);
    canBeOverwritten = checkpoint->edited && errorIn([&] { planInPlace(made); }).empty();
    edited = std::make_shared<const EditedModel>(std::move(made));
  }
};

Session::Load Session::loadAt(const std::string& path, bool mayBeRun, const std::vector<DType>& lostTypes,
                              const Work& work) {
  const Repository& repository = repositoryOf(path);
  if (mayBeRun && !repository.isRemote() && findSteps(path, StepNames::Worded).size() > 1)
    return {.models = modelsBesideSteps(path), .isRun = true};
  Load load{findModels(path, repository), repository.isFolder(path)};
  if (load.models.size() == 1) {
    load.take(applyEdits(withLostTypesAs(openModel(load.models.front(), work), lostTypes)));
    load.storedName = repository.isRemote() && load.isFolder ? path : storedNameOf(path);
  } else if (repository.isRemote()) {
    for (const std::string& model : std::exchange(load.models, {}))
      load.choices.push_back({model.substr(path.size() + 1), model, bytesOfModel(model, repository)});
    load.outline = std::make_shared<Outline>();
  }
  return load;
}

Session::Session() : cache_(std::make_shared<ResultCache>(kCacheBytes)) {
  connect(&changeTimer_, &QTimer::timeout, this, [this] {
    if (!changeCheck_.isBusy()) lookForChanges();
  });
  changeTimer_.start(kChangeCheckMilliseconds);
}

Session::~Session() = default;

int Session::open(const std::string& path, bool findsRuns) {
  const std::string absolute = absolutePath(path);
  if (const auto same = std::ranges::find(documents_, absolute, &Document::path); same != documents_.end()) {
    reloadIfChanged((*same)->id);
    return (*same)->id;
  }
  const int id = ++lastNumber_;
  documents_.push_back(
      std::make_unique<Document>(Document{.id = id,
                                          .path = absolute,
                                          .mayBeRun = findsRuns,
                                          .loading = std::make_unique<JobSlot>(jobs_, tr("Opening"))}));
  reload(id);
  emit opened(id);
  return id;
}

void Session::readLostTypeAs(DType type) {
  const auto size = static_cast<int>(traitsOf(type).blockBytes);
  if (std::exchange(lostTypes_[size - 1], type) == type) return;
  for (const auto& document : documents_)
    if (document->lostTypeSizes.contains(size) || (document->isOpening() && !document->model))
      reload(document->id);
}

Document* Session::findToChange(int id) {
  const auto found = std::ranges::find(documents_, id, &Document::id);
  return found == documents_.end() ? nullptr : found->get();
}

void Session::reload(int id) {
  if (!find(id)) return;
  Document& document = *findToChange(id);
  if (document.revision != 0) forgetAddress(document.path);
  document.nextHistory.reset();
  document.history = {};
  document.savedEdits.clear();
  document.copyPath.clear();
  document.loading->start([path = document.path, mayBeRun = document.mayBeRun, lostTypes = lostTypes_](
                              const Work& work) { return loadAt(path, mayBeRun, lostTypes, work); },
                          [this, &document, id, waited = Stopwatch()](Load load) {
                            finishLoad(document, std::move(load));
                            if (!find(id)) return;
                            document.openingMilliseconds = waited.milliseconds();
                            emit timed();
                          },
                          [this, &document](const JobFailure& failure) {
                            document.error =
                                failure.cancelled ? tr("opening was cancelled") : failure.message;
                            finishLoad(document, {.outline = std::make_shared<Outline>()});
                          });
}

void Session::edit(int id, const std::function<void(EditHistory&)>& change, bool reopens) {
  Document* document = findToChange(id);
  if (!document || !document->edited || (document->isOpening() && !document->nextHistory)) return;
  EditHistory history = document->nextHistory.value_or(document->history);
  change(history);
  document->nextHistory = history;
  document->loading->start(
      [load = Load{.isFolder = document->isFolder, .storedName = document->storedName},
       original = document->edited->original, edits = history.edits(), reopens](const Work& work) {
        Load made = load;
        made.take(applyEdits(reopens ? openModel(original->stored()->path, work) : original, edits, work));
        return made;
      },
      [this, document, history](Load load) {
        // What a scan found must not seem mended just because it is forgotten.
        const bool scansAgain = document->health->hasStatistics() || document->health->isScanning();
        document->history = history;
        document->nextHistory.reset();
        finishLoad(*document, std::move(load));
        if (LiveHealth* health = document->health.get(); scansAgain)
          connect(health, &LiveHealth::examined, health, &LiveHealth::scan);
      },
      [this, document](const JobFailure& failure) {
        document->nextHistory.reset();
        emit editRefused(failure.message);
      });
}

void Session::noteCopy(int id, Edits edits, std::string path) {
  Document* document = findToChange(id);
  if (!document) return;
  document->savedEdits = std::move(edits);
  document->copyPath = std::move(path);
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
  document.choices = std::move(load.choices);
  if (load.checkpoint || !document.choices.empty()) {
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
  if (document.health)
    document.partnerPaths = {document.health->basePath(), document.health->updates().mergedPath()};
  document.health = document.model ? std::make_shared<LiveHealth>(jobs_, document.model) : nullptr;
  LiveHealth* health = document.health.get();
  if (!health) return;
  health->fitTo(document.partnerPaths.first);
  health->updates().checkMergeIn(document.partnerPaths.second);
  connect(health, &LiveHealth::changed, this, [this, health, id = document.id, outline = document.outline] {
    outline->setHealth(health->tensors());
    emit healthChanged(id);
  });
  connect(health, &LiveHealth::scanEnded, this, [this, id = document.id] { emit scanEnded(id); });
}

void Session::close(int id) {
  if (const Document* document = find(id)) forgetAddress(document->path);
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
  const std::string path(withoutQuery(document.path));
  size_t slash = path.rfind('/');
  if (slash != std::string::npos && slash > 0 && isCommonName(path.substr(slash + 1)))
    slash = path.rfind('/', slash - 1);
  const auto endsAlike = [&](const auto& other) {
    return withoutQuery(other->path) != path && withoutQuery(other->path).ends_with(path.substr(slash));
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

std::vector<std::string> Session::openPaths() const {
  std::vector<std::string> paths;
  for (const auto& document : documents_) {
    paths.push_back(document->path);
    if (document->checkpoint)
      std::ranges::transform(document->checkpoint->files, std::back_inserter(paths), &CheckpointFile::path);
  }
  return paths;
}

bool Session::isReady() const {
  return reopened_.empty() && std::ranges::all_of(documents_, [](const auto& document) {
           const LiveHealth* health = document->health.get();
           return !document->isOpening() &&
                  (!health || health->examination() || !health->examinationError().isEmpty());
         });
}

void Session::lookForChanges() {
  struct Watched {
    int revision;
    ModelPtr model;
    std::string_view role;
  };
  std::vector<Watched> watched;
  for (const auto& document : documents_) {
    if (!document->model || !document->staleness.isEmpty()) continue;
    watched.push_back({document->revision, document->model});
    if (const auto& fit = document->health->fit())
      watched.push_back({document->revision, fit->base, "in the base, "});
    if (const ModelPtr& merged = document->health->updates().mergedModel())
      watched.push_back({document->revision, merged, "in the merged model, "});
  }
  // A server is asked only for what the user looks at.
  std::erase_if(watched, [](const Watched& each) { return each.model->repository().isRemote(); });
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
          if (reopened.contains(document->id)) reload(document->id);
        }
      });
}

}  // namespace loupe
