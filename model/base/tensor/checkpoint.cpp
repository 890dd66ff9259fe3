#include "model/base/tensor/checkpoint.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Saturates, since a damaged header can claim any size.
void add(int64_t& total, int64_t amount) {
  total += std::min(amount, std::numeric_limits<int64_t>::max() - total);
}

/// Views of one storage hold no more than their distinct parts add up to, and no more than they span.
Totals totalsOfViews(std::vector<const TensorInfo*> views) {
  const auto identity = [](const TensorInfo* view) {
    return std::tie(view->sourceOffset, view->shape, view->strides);
  };
  std::ranges::sort(views, {}, identity);
  views.erase(std::ranges::unique(views, {}, identity).begin(), views.end());
  Totals distinct;
  int64_t spanned = 0;
  int64_t reached = 0;
  for (const TensorInfo* view : views) {
    add(distinct.parameters, view->count());
    add(distinct.bytes, view->bytes);
    const int64_t end = view->sourceOffset + view->extent();
    spanned += std::max<int64_t>(end - std::max(reached, view->sourceOffset), 0);
    reached = std::max(reached, end);
  }
  if (spanned >= distinct.bytes) return distinct;
  const DTypeTraits& traits = traitsOf(views.front()->dtype);
  return {.parameters = spanned / traits.blockBytes * traits.blockValues, .bytes = spanned};
}

TensorIds firstIds(size_t count) {
  TensorIds ids(count);
  for (size_t i = 0; i < count; ++i) ids[i] = TensorId(i);
  return ids;
}

}  // namespace

std::string_view nameOf(FileFormat format) {
  return std::array{
      "safetensors", "gguf", "pytorch", "numpy", "onnx", "distributed"}[static_cast<size_t>(format)];
}

std::string Totals::text() const {
  return fmt::format("{}, {}{}{}", plural(tensors, "tensor"), humanCount(parameters),
                     parameters == 1 ? " parameter, " : " parameters, ", humanBytes(bytes));
}

const TensorInfo& Checkpoint::tensor(TensorId id) const {
  const auto position = static_cast<size_t>(id);
  expect(position < tensors.size() + extras.size(), "the id of one of this checkpoint's tensors");
  return isExtra(id) ? extras[position - tensors.size()] : tensors[position];
}

std::optional<TensorId> Checkpoint::findTensor(std::string_view name) const {
  const TensorIds ids = allWithExtras();
  auto found = std::ranges::find_if(ids, [&](TensorId id) { return tensor(id).name == name; });
  if (found == ids.end())
    found = std::ranges::find(ids, name, [&](TensorId id) { return printable(tensor(id).name); });
  if (found == ids.end())
    found = std::ranges::find_if(
        ids, [&](TensorId id) { return tensor(id).graphUse && tensor(id).graphUse->storedName == name; });
  return found == ids.end() ? std::nullopt : std::optional(*found);
}

const MetadataValue* Checkpoint::findMetadata(std::string_view key) const {
  const auto found = std::ranges::find(metadata, key, &MetadataEntry::key);
  return found == metadata.end() ? nullptr : &found->value;
}

std::span<const TensorId> Checkpoint::sharersOf(const TensorInfo& tensor) const {
  if (!tensor.storage) return {};
  const auto found = sharedStorages.find({tensor.file, *tensor.storage});
  return found == sharedStorages.end() ? std::span<const TensorId>() : found->second;
}

std::string Checkpoint::sharersText(const TensorInfo& tensor) const {
  const auto sharers = sharersOf(tensor);
  std::vector<std::string> names;
  for (const TensorId id : sharers) {
    if (const TensorInfo& other = this->tensor(id); &other != &tensor)
      names.push_back(printable(other.name, 200));
    if (names.size() == 3) break;
  }
  const int64_t unnamed = std::ssize(sharers) - 1 - std::ssize(names);
  return joined(names, ", ") + (unnamed > 0 ? fmt::format(" and {} more", groupDigits(unnamed)) : "");
}

int64_t Checkpoint::fileBytes() const {
  int64_t bytes = 0;
  for (const CheckpointFile& file : files) bytes += file.bytes;
  return bytes;
}

std::string Checkpoint::formatText() const {
  constexpr std::array kTitles{"safetensors", "GGUF", "PyTorch", "NumPy", "ONNX", "PyTorch distributed"};
  std::vector<std::string> parts{kTitles[static_cast<size_t>(format)]};
  if (!variant.empty()) parts.push_back(variant);
  if (files.size() > 1) parts.push_back(plural(std::ssize(files), "file"));
  return joined(parts, ", ");
}

TensorIds Checkpoint::allTensors() const {
  return firstIds(tensors.size());
}

TensorIds Checkpoint::allWithExtras() const {
  return firstIds(tensors.size() + extras.size());
}

TensorIds Checkpoint::allWithUpdates() const {
  TensorIds ids = allWithExtras();
  std::erase_if(ids, [&](TensorId id) { return tensor(id).owner.has_value(); });
  return ids;
}

Totals Checkpoint::totalsOf(std::span<const TensorId> ids) const {
  Totals totals{.tensors = std::ssize(ids)};
  std::map<TensorId, std::vector<const TensorInfo*>> viewsByFirstSharer;
  for (const TensorId id : ids) {
    const TensorInfo& tensor = this->tensor(id);
    if (const auto sharers = sharersOf(tensor); !sharers.empty()) {
      viewsByFirstSharer[sharers.front()].push_back(&tensor);
    } else {
      add(totals.parameters, tensor.count());
      add(totals.bytes, tensor.bytes);
    }
  }
  for (auto& [first, views] : viewsByFirstSharer) {
    const Totals shared = totalsOfViews(std::move(views));
    add(totals.parameters, shared.parameters);
    add(totals.bytes, shared.bytes);
  }
  return totals;
}

}  // namespace loupe
