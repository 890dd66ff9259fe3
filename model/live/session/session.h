#pragma once

#include <QObject>
#include <QTimer>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "model/live/session/cached_tensor.h"
#include "model/live/session/choices.h"
#include "model/live/session/job_queue.h"
#include "model/live/session/outline.h"
#include "model/meaning/open/model.h"
#include "model/reading/formats/model_stores.h"
#include "model/writing/edit/edited_model.h"

namespace loupe {

class LiveHealth;
struct Load;

/// A checkpoint in the session: opening, open, or refused.
struct Document {
  /// Something that the user has asked for.
  struct Change {
    std::function<void(Choices&)> make;
    /// Whether the files are read again. Otherwise the request starts from the headers as they were read.
    bool readsFilesAgain = false;
  };
  /// The last copy of the whole model that was saved. Its edits no longer count as unsaved.
  struct Copy {
    /// The file by which the copy opens.
    std::string path;
    Choices chosen;
  };

  int id = 0;
  /// The choices that `model` was made from.
  Choices chosen;
  /// These are made one at a time, so that one which is refused takes no other with it. The first is under
  /// way.
  std::deque<Change> waiting;
  std::optional<Copy> copy;

  bool isFolder = false;
  bool mayBeRun = false;
  /// The sizes of the types that NumPy lost, in bytes.
  std::set<int> lostTypeSizes;
  /// What Hugging Face or Ollama calls it, if it lies in a folder of theirs.
  std::string storedName;
  /// Changes with each load, and so keeps cached results of different contents apart.
  int revision = 0;
  /// It has the chosen edits made to it, and is null while the document first opens or if that failed.
  ModelPtr model;
  /// Null whenever `model` is null.
  std::shared_ptr<const EditedModel> edited;
  bool canBeOverwritten = false;
  /// The model's unpacked tensors. Null whenever `model` is null.
  CheckpointPtr checkpoint;
  std::shared_ptr<Outline> outline = std::make_shared<Outline>();
  /// Null whenever `checkpoint` is null.
  std::shared_ptr<LiveHealth> health;
  QString error;
  /// The models at an address that has several. Each costs a download, so none is opened until it is chosen.
  std::vector<StoredModel> modelsOnOffer;
  /// Says how the files have changed since they were opened, if they have.
  QString staleness;
  /// The time from asking for the document until the window showed it.
  double openingMilliseconds = 0;
  std::unique_ptr<JobSlot> loading;

  bool isOpening() const { return loading->isBusy(); }
  bool hasUnsavedEdits() const;
};

/// The open checkpoints, and the workers and cache that their views share.
class Session : public QObject {
  Q_OBJECT

public:
  Session();
  ~Session() override;

  /// Returns the document's id at once; it fills in later. A folder of several models on this machine becomes
  /// several documents. One that is open already is reloaded if it has changed. With `findsRuns`, a folder of
  /// steps is announced by `runFound` instead.
  int open(const std::string& path, bool findsRuns = false);
  /// For the arrays whose type NumPy lost, in the open documents and in later ones. Edits are kept.
  void readLostTypeAs(DType type);
  /// These two drop the document's edits.
  void reload(int id);
  void close(int id);
  /// Makes the edits again, to the files as those are now. If that is refused, the document stays as it is.
  void reloadKeepingEdits(int id);
  /// Lets `change` add, undo or redo steps, and then shows the model with those that stand. It is
  /// called later and more than once, so it must own what it uses.
  void edit(int id, const std::function<void(EditHistory&)>& change);
  void noteCopy(int id, Document::Copy copy);

  const std::vector<std::unique_ptr<Document>>& documents() const { return documents_; }
  /// Null if it has been closed.
  const Document* find(int id) const;
  /// A name that tells the document from the others: its file's, with folders if need be.
  std::string titleOf(const Document& document) const;

  /// Those that hold the tensors of any document.
  std::vector<Path> openFiles() const;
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
  Document* findToChange(int id);
  void change(int id, Document::Change change);
  void makeNextChange(Document& document);
  void finishLoad(Document& document, Load load);
  void startChecking(Document& document);
  void reloadIfChanged(int id);
  void lookForChanges();

  JobQueue jobs_;
  std::shared_ptr<ResultCache> cache_;
  std::vector<std::unique_ptr<Document>> documents_;
  int lastNumber_ = 0;
  /// The choices that new documents start with.
  std::vector<DType> lostTypes_{DType::U8, DType::U16};
  /// The documents to reload if the running check finds that their files have changed.
  std::set<int> reopened_;
  QTimer changeTimer_;
  JobSlot changeCheck_{jobs_};
  /// Whether a model has been dropped since memory was last given back.
  bool hasDropped_ = false;
};

}  // namespace loupe
