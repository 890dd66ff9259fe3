#pragma once

#include <QObject>
#include <QTimer>
#include <memory>
#include <string>
#include <vector>

#include "model/edit/edited_model.h"
#include "model/formats/model_stores.h"
#include "model/open/model.h"
#include "model/session/cached_tensor.h"
#include "model/session/edit_history.h"
#include "model/session/job_queue.h"
#include "model/session/outline.h"

namespace loupe {

class LiveHealth;

/// A checkpoint in the session: opening, open, or refused.
struct Document {
  int id = 0;
  std::string path;
  bool isFolder = false;
  bool mayBeRun = false;
  /// The sizes of the types that NumPy lost, in bytes.
  std::set<int> lostTypeSizes;
  /// What Hugging Face or Ollama calls it, if it lies in a folder of theirs.
  std::string storedName;
  /// Changes with each load, and so keeps cached results of different contents apart.
  int revision = 0;
  /// With the edits made to it.
  ModelPtr model;
  /// Null whenever the model is.
  std::shared_ptr<const EditedModel> edited;
  EditHistory history;
  /// Set while the model is being made for it.
  std::optional<EditHistory> nextHistory;
  bool canBeOverwritten = false;
  /// What the last whole copy holds, and what opens it.
  Edits savedEdits;
  std::string copyPath;
  /// Its unpacked tensors. Null whenever the model is.
  CheckpointPtr checkpoint;
  std::shared_ptr<Outline> outline = std::make_shared<Outline>();
  /// Null whenever the checkpoint is.
  std::shared_ptr<LiveHealth> health;
  QString error;
  /// The models at an address that has several. Each costs a download, so none is opened until it is chosen.
  std::vector<StoredModel> choices;
  /// Says how the files have changed since they were opened, if they have.
  QString staleness;
  /// An adapter's base and merged model, kept over a reload.
  std::pair<std::string, std::string> partnerPaths;
  /// From asking for it until the window had it on display.
  double openingMilliseconds = 0;
  std::unique_ptr<JobSlot> loading;

  bool isOpening() const { return loading->isBusy(); }
  bool hasUnsavedEdits() const {
    return nextHistory || (checkpoint && checkpoint->edited && history.edits() != savedEdits);
  }
};

/// The open checkpoints, and the workers and cache that their views share.
class Session : public QObject {
  Q_OBJECT

public:
  Session();
  ~Session() override;

  /// Returns the document's id at once; it fills in later. A folder of several models on this machine becomes
  /// several
  /// documents. One that is open already is reloaded if it has changed. With `findsRuns`, a folder of steps
  /// is announced by `runFound` instead.
  int open(const std::string& path, bool findsRuns = false);
  /// What arrays are read as whose type NumPy lost: one type for each size.
  const std::vector<DType>& lostTypes() const { return lostTypes_; }
  /// Reloads the documents that it affects.
  void readLostTypeAs(DType type);
  /// These two drop the document's edits.
  void reload(int id);
  void close(int id);
  /// Lets `change` add, undo or redo steps, and then shows the model with those that stand. With `reopens`,
  /// they are made to the files as those are now.
  void edit(int id, const std::function<void(EditHistory&)>& change, bool reopens = false);
  void noteCopy(int id, Edits edits, std::string path);

  const std::vector<std::unique_ptr<Document>>& documents() const { return documents_; }
  /// Null if it has been closed.
  const Document* find(int id) const;
  /// A name that tells the document from the others: its file's, with folders if need be.
  std::string titleOf(const Document& document) const;

  /// Of every open file.
  std::vector<std::string> openPaths() const;
  /// Whether each document has been opened and examined, or refused.
  bool isReady() const;

  JobQueue& jobs() { return jobs_; }
  /// `key` must identify the values; see Document::revision.
  CachedTensor subject(TensorPtr tensor, std::string key) const {
    return {std::move(tensor), std::move(key), cache_};
  }

signals:
  void opened(int id);
  /// A load has ended, well or not, or an edit has been made.
  void loaded(int id);
  /// A document has its opening time.
  void timed();
  void editRefused(const QString& cause);
  void copyNoted();
  void becameStale(int id);
  /// Findings or statistics have arrived.
  void healthChanged(int id);
  void scanEnded(int id);
  /// These come just before the document closes: it is a folder of steps, or of the models in `documents`.
  void runFound(int id);
  void split(int id, const std::vector<int>& documents);
  /// The document is about to close, since another shows the same thing.
  void superseded(int id, int successor);
  void closed(int id);

private:
  struct Load;
  static Load loadAt(const std::string& path, bool mayBeRun, const std::vector<DType>& lostTypes,
                     const Work& work);
  Document* findToChange(int id);
  void finishLoad(Document& document, Load load);
  void startChecking(Document& document);
  void reloadIfChanged(int id);
  void lookForChanges();

  JobQueue jobs_;
  std::shared_ptr<ResultCache> cache_;
  std::vector<std::unique_ptr<Document>> documents_;
  int lastNumber_ = 0;
  std::vector<DType> lostTypes_{DType::U8, DType::U16};
  /// To be reloaded, should the running check find them changed.
  std::set<int> reopened_;
  QTimer changeTimer_;
  JobSlot changeCheck_{jobs_};
  /// Whether a model has been dropped since memory was last given back.
  bool hasDropped_ = false;
};

}  // namespace loupe
