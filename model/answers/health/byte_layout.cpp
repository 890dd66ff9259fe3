#include "model/answers/health/byte_layout.h"

#include <algorithm>
#include <utility>

namespace loupe {
namespace {

using Use = ByteRun::Use;

class FileLayout {
public:
  FileLayout(const CheckpointFile& file, int number, std::vector<ByteRun>& runs)
      : file_(file), number_(number), runs_(runs) {}

  /// The claims are in order of their starts.
  void lay(std::span<const ByteRun> claims) {
    addUpTo(std::min(file_.dataOffset - file_.headerPadding, file_.bytes), Use::Header);
    addUpTo(std::min(file_.dataOffset, file_.bytes), Use::Padding);
    ByteRun open{Use::Tensor, number_, 0, 0};
    for (const ByteRun& claim : claims) {
      addUpTo(std::min(open.end, claim.start), Use::Tensor, open.tensor);
      addSpaceUpTo(claim.start);
      // PyTorch's views share their storage by right.
      if (hasDataSection()) addUpTo(std::min(open.end, claim.end), Use::Overlap, claim.tensor);
      if (claim.end <= open.end) continue;
      addUpTo(open.end, Use::Tensor, open.tensor);
      open = claim;
    }
    addUpTo(open.end, Use::Tensor, open.tensor);
    addSpaceUpTo(file_.bytes);
  }

private:
  bool hasDataSection() const { return file_.dataOffset > 0; }

  void addSpaceUpTo(int64_t end) {
    if (!hasDataSection()) return addUpTo(end, Use::Header);
    addUpTo(end, end - done_ < file_.alignment ? Use::Padding : Use::Gap);
  }

  void addUpTo(int64_t end, Use use, std::optional<TensorId> tensor = std::nullopt) {
    for (const int64_t stop : {std::min(end, file_.bytes), end}) {
      if (stop > done_)
        runs_.push_back({done_ < file_.bytes ? use : Use::Missing, number_, done_, stop, tensor});
      done_ = std::max(done_, stop);
    }
  }

  const CheckpointFile& file_;
  int number_;
  std::vector<ByteRun>& runs_;
  int64_t done_ = 0;
};

std::optional<ByteRun> claimOf(const TensorInfo& piece, TensorId tensor) {
  int64_t end = 0;
  if (!piece.offset || piece.bytes <= 0 ||
      __builtin_add_overflow(*piece.offset, piece.fault ? piece.bytes : piece.extent(), &end))
    return std::nullopt;
  return ByteRun{Use::Tensor, piece.file, *piece.offset, end, tensor};
}

}  // namespace

std::vector<ByteRun> byteLayoutOf(const Checkpoint& checkpoint) {
  std::vector<std::vector<ByteRun>> claims(checkpoint.files.size());
  // By file and storage: how far the tensors reach into one that a cut archive has lost.
  std::vector<std::map<int, int64_t>> lost(checkpoint.files.size());
  for (const TensorId id : checkpoint.allWithExtras()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (tensor.fault && tensor.fault->code == codes::kTruncated && !tensor.source && tensor.storage) {
      int64_t& reach = lost[tensor.file][*tensor.storage];
      reach = std::max(reach, tensor.sourceOffset + tensor.extent());
    }
    for (const TensorInfo* piece : tensor.storedPieces())
      if (const auto claim = claimOf(*piece, tensor.owner.value_or(id)))
        claims[piece->file].push_back(*claim);
  }
  std::vector<ByteRun> runs;
  for (int file = 0; file < std::ssize(claims); ++file) {
    std::ranges::stable_sort(claims[file], {}, &ByteRun::start);
    FileLayout(checkpoint.files[file], file, runs).lay(claims[file]);
    // Nothing says where they would have been, so they are put last.
    int64_t start = runs.empty() || runs.back().file != file ? 0 : runs.back().end;
    for (int64_t end = 0; const auto& [storage, bytes] : lost[file])
      if (bytes > 0 && !__builtin_add_overflow(start, bytes, &end))
        runs.push_back({Use::Missing, file, std::exchange(start, end), end});
  }
  return runs;
}

}  // namespace loupe
