#include <algorithm>

#include "model/base/io/file_part.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/distributed/coverage.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/pytorch/pickled_objects.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

/// Ranks that save without talking to each other write one each.
bool isIndexOfRank(const Path& path) {
  const std::string name = path.filename().string();
  return name.starts_with("__") && name.ends_with(".metadata");
}

class DistributedReader {
public:
  DistributedReader(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further)
      : file_(file), checkpoint_(checkpoint), further_(further) {}

  void read() {
    index_.add(*file_);
    if (isIndexOfRank(file_->path()))
      for (const Path& path : further_.repository.list(folder_))
        if (isIndexOfRank(path) && path.filename() != Path(file_->path()).filename()) addIndexOfRank(path);
    checkpoint_.pickleGlobals = index_.globals;
    for (const ChunkIndex::Entry& entry : index_.entries) {
      further_.work.throwIfStopped();
      if (entry.isTensor)
        addTensor(entry);
      else
        addObject(entry);
    }
    for (const auto& [name, rank] : ranks_) finishFile(name, rank);
    // Every such index names the folder that it was saved to.
    std::set<std::string> all = checkpoint_.pickleGlobals;
    std::erase_if(checkpoint_.pickleGlobals, [](const std::string& name) {
      return isAmong(name, "pathlib.PosixPath pathlib._local.PosixPath pathlib.WindowsPath");
    });
    judgePickleGlobals(checkpoint_);
    checkpoint_.pickleGlobals = std::move(all);
  }

private:
  struct RankFile {
    std::shared_ptr<SourceFile> file;
    int number = 0;
    /// Of its last chunk.
    int64_t end = 0;
  };

  /// Why a chunk cannot be read.
  struct ChunkFault {
    FindingCode code;
    std::string message;
  };

  void addIndexOfRank(const Path& path) {
    try {
      const SourceFilePtr file = further_.open(path);
      index_.add(*file);
      checkpoint_.files.push_back({path.string(), file->size(), 0, file});
    } catch (const Error& error) {
      checkpoint_.findings.push_back(
          {codes::kMissingShard, fmt::format("{}: {}", printable(path.filename().string()), error.what())});
    }
  }

  RankFile& rankFile(const std::string& name) {
    const auto [found, isNew] = ranks_.try_emplace(name);
    RankFile& rank = found->second;
    if (!isNew) return rank;
    limits::kShards.enforce(ranks_.size());
    if (!staysInFolder(name)) {
      checkpoint_.findings.push_back(
          {codes::kOutsideFolder, fmt::format("'{}' lies outside the checkpoint's folder, so it was not read",
                                              printable(name, 200))});
      return rank;
    }
    try {
      rank.file = further_.open(folder_ / name);
      rank.number = static_cast<int>(checkpoint_.files.size());
      checkpoint_.files.push_back({(folder_ / name).string(), rank.file->size(), 0, rank.file});
    } catch (const Error& error) {
      checkpoint_.findings.push_back(
          {codes::kMissingShard, fmt::format("{} {}; copy it from the machine on which its rank ran",
                                             printable(name, 200), error.what())});
    }
    return rank;
  }

  void finishFile(const std::string& name, const RankFile& rank) {
    if (!rank.file) return;
    if (const int64_t lacking = rank.end - rank.file->size(); lacking > 0)
      checkpoint_.findings.push_back(
          {codes::kTruncated,
           fmt::format("{} is truncated: it lacks {} of {}; copy it again", printable(name, 200),
                       plural(lacking, "byte"), groupDigits(rank.end))});
    rank.file->releaseHeader();
    rank.file->verifyUnchanged();
  }

  /// Each chunk is a whole file of torch.save. Its tensors come back with their places in the rank's file.
  std::variant<Checkpoint, ChunkFault> readChunk(const std::optional<ChunkIndex::Place>& place) {
    if (!place) return ChunkFault{codes::kMissingChunk, "has no place in any file"};
    RankFile& rank = rankFile(place->file);
    const std::string name = printable(place->file, 200);
    if (!rank.file)
      return ChunkFault{codes::kMissingChunk, fmt::format("is in {}, which was not read", name)};
    const int64_t end = place->range.offset + place->range.size;
    rank.end = std::max(rank.end, end);
    if (!place->encoding.empty())
      return ChunkFault{codes::kNotDecoded,
                        fmt::format("is encoded as {}, which is not read", place->encoding)};
    if (isSafetensors(rank.file->bytes()))
      return ChunkFault{
          codes::kNotDecoded,
          fmt::format("is in {}, which is a safetensors file; open a copy of it that is named so", name)};
    if (end > rank.file->size())
      return ChunkFault{codes::kTruncated, fmt::format("is cut off by the end of {}", name)};
    const SourceFilePtr part = partOfFile(rank.file, place->range);
    Checkpoint chunk{.files = {{part->path(), part->size(), 0, part}}};
    try {
      if (!isZip(part->bytes()))
        throw Error("no zip archive starts at byte {}", groupDigits(place->range.offset));
      readTorchZip(part, chunk);
    } catch (const Error& error) {
      return ChunkFault{codes::kBadData, fmt::format("in {} cannot be read: {}", name, error.what())};
    }
    moveIntoFile(chunk, rank, place->range.offset);
    return chunk;
  }

  void moveIntoFile(Checkpoint& chunk, const RankFile& rank, int64_t offset) {
    const auto part = chunk.files.front().source;
    std::map<int, int> storages;
    for (TensorInfo& tensor : chunk.tensors) {
      tensor.file = rank.number;
      if (tensor.storage) tensor.storage = storages.try_emplace(*tensor.storage, ++storages_).first->second;
      if (tensor.source != part) continue;
      tensor.source = rank.file;
      tensor.offset = tensor.sourceOffset += offset;
    }
    for (const EntryChecksum& sum : chunk.files.front().checksums)
      if (storages.contains(sum.storage) && sum.source == part)
        checkpoint_.files[rank.number].checksums.push_back(
            {sum.entry, sum.crc, rank.file, sum.offset + offset, sum.bytes, storages[sum.storage]});
    checkpoint_.pickleGlobals.merge(chunk.pickleGlobals);
    limits::kPickleGlobals.enforce(checkpoint_.pickleGlobals.size());
  }

  /// Nothing if the tensor has got a fault instead.
  std::optional<TensorInfo> valuesOf(const Index& start, const ChunkIndex::Box& box, TensorInfo& tensor) {
    const auto blame = [&](FindingCode code, std::string_view what) {
      tensor.setFault(code, fmt::format("its chunk {} {}", boxText(start, box.shape), what));
      return std::nullopt;
    };
    auto read = readChunk(box.place);
    if (const auto* fault = std::get_if<ChunkFault>(&read)) return blame(fault->code, fault->message);
    std::vector<TensorInfo>& found = std::get<Checkpoint>(read).tensors;
    if (found.size() != 1) return blame(codes::kNotDecoded, "is not one plain tensor");
    TensorInfo& values = found.front();
    if (values.fault) return blame(values.fault->code, "cannot be read: " + values.fault->message);
    if (values.dtype == DType::F4 || values.affine || values.negated || values.conjugated)
      return blame(codes::kNotDecoded, "is quantised or a view, and is not read");
    if (values.shape != box.shape || values.dtype != tensor.dtype)
      return blame(codes::kSizeMismatch, fmt::format("is stored as {} {}, unlike what the index says",
                                                     values.dtypeName(), bracketed(values.shape)));
    return std::move(values);
  }

  void addTensor(const ChunkIndex::Entry& entry) {
    TensorInfo tensor{.name = entry.name, .dtype = torchDTypeNamed(entry.dtypeName)};
    if (tensor.dtype == DType::Unknown) {
      tensor.unknownTypeName = printable(entry.dtypeName, 64);
      tensor.setFault(codes::kUnknownType,
                      fmt::format("the PyTorch type '{}' is not known", tensor.unknownTypeName));
    }
    tensor.setShape(entry.shape);
    if (!tensor.fault) checkCoverage(entry, tensor);
    std::vector<Chunk> chunks;
    if (!tensor.fault)
      for (const auto& [start, box] : entry.boxes)
        if (auto values = valuesOf(start, box, tensor)) chunks.push_back({start, std::move(*values)});
    if (!tensor.fault && chunks.size() == 1) {
      tensor = std::move(chunks.front().values);
      tensor.name = entry.name;
    } else if (!chunks.empty()) {
      tensor.file = chunks.front().values.file;
      tensor.chunks = std::make_shared<std::vector<Chunk>>(std::move(chunks));
    }
    checkpoint_.tensors.push_back(std::move(tensor));
  }

  /// A step, a learning rate or the like.
  void addObject(const ChunkIndex::Entry& entry) {
    auto read = readChunk(entry.boxes.begin()->second.place);
    if (const auto* fault = std::get_if<ChunkFault>(&read))
      return checkpoint_.findings.push_back(
          {fault->code, fmt::format("the value {} {}", printable(entry.name, 200), fault->message)});
    const auto named = [&](const std::string& inner) {
      return inner == "value" || inner == "tensor" ? entry.name : fmt::format("{}.{}", entry.name, inner);
    };
    for (MetadataEntry& value : std::get<Checkpoint>(read).metadata) {
      value.key = named(value.key);
      checkpoint_.metadata.push_back(std::move(value));
    }
    for (TensorInfo& tensor : std::get<Checkpoint>(read).tensors) {
      tensor.name = named(tensor.name);
      checkpoint_.tensors.push_back(std::move(tensor));
    }
    limits::kMetadataKeys.enforce(checkpoint_.metadata.size());
    limits::kTensors.enforce(checkpoint_.tensors.size());
  }

  const SourceFilePtr& file_;
  Checkpoint& checkpoint_;
  const FurtherFiles& further_;
  Path folder_ = Path(file_->path()).parent();
  ChunkIndex index_;
  std::map<std::string, RankFile> ranks_;
  int storages_ = 0;
};

}  // namespace

bool isDistributedIndex(Bytes file) {
  return isBarePickle(file) &&
         asText(file).substr(0, 56).find("torch.distributed.checkpoint.metadata") != std::string_view::npos;
}

void readDistributed(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further) {
  DistributedReader(file, checkpoint, further).read();
}

std::optional<Path> distributedIndexIn(const Repository& repository, const Path& folder) {
  for (const char* name : {".metadata", "__0.metadata"})
    if (const auto stamp = repository.stamp(folder / name); stamp && !stamp->isFolder) return folder / name;
  return std::nullopt;
}

}  // namespace loupe
