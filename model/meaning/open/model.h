#pragma once

#include <mutex>
#include <optional>

#include "model/base/io/file_watch.h"
#include "model/base/work/work.h"
#include "model/meaning/adapter/adapter.h"
#include "model/meaning/diffusion/parts.h"
#include "model/meaning/encoding/gguf_encoder.h"
#include "model/meaning/families/roles.h"
#include "model/meaning/families/settings.h"
#include "model/meaning/packing/packed_weights.h"
#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe {

/// A value that is made when it is first asked for, by whichever thread that is. After a failure, the next
/// tries again.
template <class Value>
class Once {
public:
  template <class Make>
  const Value& get(const Make& make) const {
    const std::scoped_lock lock(mutex_);
    return value_ ? *value_ : value_.emplace(make());
  }

private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
};

/// A checkpoint and all that lies beside it. Every feature starts from one.
///
/// Only the stored tensors are read at once. Each other part is read when it is first asked for, so never ask
/// first on the UI thread.
class Model {
public:
  Model(Checkpoint stored, FileWatch watch, const Repository& repository, SideTexts sideTexts = {});
  /// A model on the same files, with other contents.
  std::shared_ptr<const Model> with(Checkpoint stored, SideTexts sideTexts) const;

  /// As the headers list them, with a note on each that holds codes.
  const CheckpointPtr& stored() const { return stored_; }
  /// As users think of them: each packed weight that can be decoded stands in place of its parts, and a
  /// LoRA's updates are among the extras. With neither, they are the stored ones.
  const CheckpointPtr& unpacked() const { return logical().checkpoint; }
  /// They name their codes and scales by the ids of those in `stored`.
  const std::vector<PackedWeight>& packedWeights() const;
  /// Whether it has those, but a config with no word of it. A loader then takes the codes for the weights.
  bool hasUnannouncedPacking() const;
  /// Set if the model holds a LoRA or the like. It names its tensors by their ids in `unpacked`.
  const std::optional<Adapter>& adapter() const { return logical().adapter; }

  /// Shows each tensor that `unpacked` adds, with the checkpoint that has its parts. For a list of them, this
  /// takes none of the memory that `unpacked` does.
  void forEachComputed(const std::function<void(const TensorInfo&, const Checkpoint&)>& visit) const;

  /// Set for a diffusion model, but not for an adapter of one. It names its tensors by their ids in
  /// `unpacked`.
  const std::optional<DiffusionModel>& diffusion() const;

  /// GGUF, ONNX and NumPy files have none.
  const SideFiles& sideFiles() const { return sideFiles_; }
  /// Each as its loader takes it.
  const Settings& settings() const;
  /// What each tensor of `unpacked` is.
  const Roles& roles() const;
  /// By this model's own settings alone.
  const Family& family() const;
  const std::optional<Tokenizer>& tokenizer() const;
  /// Turns text into ids as this model's loader does. Throws an Error if it has no tokenizer or a faulty one,
  /// and UnknownTokenizer if that is not known here.
  const Encoder& encoder() const;
  /// The metadata, and after it what the side files say.
  const std::vector<MetadataEntry>& keys() const;
  const Repository& repository() const { return repository_; }
  /// Those that hold its tensors.
  std::vector<Path> filesOfWeights() const;
  /// Of the shards, the index and the side files. Some may be absent.
  std::vector<Path> paths() const { return watch_.paths(); }

  /// Reads every side file, so that `findingsOf` names all that are faulty.
  void readSideFiles() const;
  /// Those of `stored` or `unpacked`, and one for each side file that has failed so far.
  std::vector<Finding> findingsOf(const Checkpoint& checkpoint) const;
  /// Throws FileChanged if a shard, an index or a side file has changed, come or gone.
  void verifyUnchanged() const;

private:
  struct Logical {
    CheckpointPtr checkpoint;
    std::optional<Adapter> adapter;
  };

  const Logical& logical() const;

  const Repository& repository_;
  FileWatch watch_;
  SideFiles sideFiles_;
  bool hasPackedWeights_;
  CheckpointPtr stored_;
  Once<std::vector<PackedWeight>> packedWeights_;
  Once<Logical> logical_;
  Once<std::optional<DiffusionModel>> diffusion_;
  Once<Family> family_;
  Once<std::vector<MetadataEntry>> keys_;
  Once<Settings> settings_;
  Once<Roles> roles_;
  Once<std::optional<Tokenizer>> tokenizer_;
  Once<Encoder> encoder_;
};

using ModelPtr = std::shared_ptr<const Model>;

/// The location is a file, any shard of a set, an index, or a folder with one model, here or at an address.
/// Damage becomes findings; an Error means that there is nothing to list. The repository must outlive the
/// model.
ModelPtr openModel(const std::string& location, const Work& work = {});
ModelPtr openModel(const std::string& location, const Work& work, const Repository& repository);

/// Each tensor whose type NumPy lost is read as the one of these that has its size.
ModelPtr withLostTypesAs(ModelPtr model, const std::vector<DType>& types);

}  // namespace loupe
