#include "model/reading/formats/gguf/gguf.h"

#include <algorithm>
#include <map>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Forks had given ids from here on to their own types before ggml did.
constexpr uint32_t kFirstContestedId = 39;

/// The bytes from a tensor's start to the next tensor's, or to the end of the file.
struct Room {
  int64_t bytes = 0;
  bool isLast = false;
};

std::vector<Room> roomOfEach(const Checkpoint& checkpoint) {
  std::vector<int64_t> starts;
  starts.reserve(checkpoint.tensors.size());
  for (const TensorInfo& tensor : checkpoint.tensors) starts.push_back(tensor.sourceOffset);
  std::ranges::sort(starts);
  std::vector<Room> rooms;
  for (const TensorInfo& tensor : checkpoint.tensors) {
    const auto next = std::ranges::upper_bound(starts, tensor.sourceOffset);
    const int64_t end = next == starts.end() ? checkpoint.files.front().bytes : *next;
    rooms.push_back({std::max<int64_t>(end - tensor.sourceOffset, 0), next == starts.end()});
  }
  return rooms;
}

/// How the room of one id's tensors bears on its layout.
class Evidence {
public:
  void add(int64_t needed, Room room, int64_t alignment) {
    // Too little room at the end of a file speaks of a cut download, not of the layout.
    if (needed == 0 || (room.isLast && room.bytes < needed)) return;
    const bool fits = needed <= room.bytes && room.bytes - needed < alignment;
    ++(fits ? fitting_ : misfitting_);
    if (needed > largest_) std::tie(largest_, largestFits_) = std::pair(needed, fits);
  }

  /// One odd gap does not overturn an id that no fork is known to reuse.
  bool contradicts(uint32_t id) const {
    return id >= kFirstContestedId ? !largestFits_ : fitting_ == 0 && misfitting_ > 1;
  }

private:
  int64_t fitting_ = 0;
  int64_t misfitting_ = 0;
  int64_t largest_ = 0;
  bool largestFits_ = true;
};

void leaveUnknown(TensorInfo& tensor, uint32_t id, Room room) {
  const DType upstream = dtypeWithGgmlId(id);
  tensor.unknownTypeName = fmt::format("TYPE_{}", id);
  tensor.bytes = tensor.count() > 0 ? room.bytes : 0;
  tensor.setFault(codes::kUnknownType.because(upstream),
                  upstream == DType::Unknown
                      ? fmt::format("the ggml type id {} is not known", id)
                      : fmt::format("the type id {} means {} in ggml, but this file "
                                    "gives it another size; a fork may have written it",
                                    id, traitsOf(upstream).name));
}

void assignType(TensorInfo& tensor, DType dtype) {
  const DTypeTraits& traits = traitsOf(dtype);
  tensor.dtype = dtype;
  tensor.bytes = traits.bytesFor(tensor.count());
  const int64_t rowLength = tensor.shape.empty() ? 1 : tensor.shape.back();
  if (rowLength % traits.blockValues != 0) {
    tensor.setFault(codes::kBadShape,
                    fmt::format("its rows have {}, but {} needs a multiple of {}", plural(rowLength, "value"),
                                traits.name, traits.blockValues));
  }
}

}  // namespace

void settleGgufTypes(Checkpoint& checkpoint, std::span<const uint32_t> ids, int64_t alignment) {
  const std::vector<Room> rooms = roomOfEach(checkpoint);
  std::map<uint32_t, Evidence> evidence;
  for (size_t i = 0; i < ids.size(); ++i) {
    const DTypeTraits& traits = traitsOf(dtypeWithGgmlId(ids[i]));
    if (traits.hasBlocks() || (ids[i] >= kFirstContestedId && traits.dtype != DType::Unknown))
      evidence[ids[i]].add(traits.bytesFor(checkpoint.tensors[i].count()), rooms[i], alignment);
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    const DType dtype = dtypeWithGgmlId(ids[i]);
    if (dtype == DType::Unknown || evidence[ids[i]].contradicts(ids[i]))
      leaveUnknown(checkpoint.tensors[i], ids[i], rooms[i]);
    else
      assignType(checkpoint.tensors[i], dtype);
  }
}

}  // namespace loupe
