#include "model/tensor/checkpoint.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "model/tensor/text.h"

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

}  // namespace

std::string Totals::text() const {
  return fmt::format("{}, {}{}{}", plural(tensors, "tensor"), humanCount(parameters),
                     parameters == 1 ? " parameter, " : " parameters, ", humanBytes(bytes));
}

std::optional<int> Checkpoint::findTensor(std::string_view name) const {
  const std::vector<int> numbers = allWithExtras();
  auto found = std::ranges::find_if(numbers, [&](int number) { return tensor(number).name == name; });
  if (found == numbers.end())
    found = std::ranges::find(numbers, name, [&](int number) { return printable(tensor(number).name); });
  return found == numbers.end() ? std::nullopt : std::optional(*found);
}

const MetadataValue* Checkpoint::findMetadata(std::string_view key) const {
  const auto found = std::ranges::find(metadata, key, &MetadataEntry::key);
  return found == metadata.end() ? nullptr : &found->value;
}

std::span<const int> Checkpoint::sharersOf(const TensorInfo& tensor) const {
  if (!tensor.storage) return {};
  const auto found = sharedStorages.find({tensor.file, *tensor.storage});
  return found == sharedStorages.end() ? std::span<const int>() : found->second;
}

std::string Checkpoint::sharersText(const TensorInfo& tensor) const {
  const auto sharers = sharersOf(tensor);
  std::vector<std::string> names;
  for (const int number : sharers) {
    if (const TensorInfo& other = this->tensor(number); &other != &tensor)
      names.push_back(printable(other.name, 200));
    if (names.size() == 3) break;
  }
  const int64_t unnamed = std::ssize(sharers) - 1 - std::ssize(names);
  return joined(names, ", ") + (unnamed > 0 ? fmt::format(" and {} more", groupDigits(unnamed)) : "");
}

std::string Checkpoint::formatText() const {
  std::vector<std::string> parts{formatTitle};
  if (!variant.empty()) parts.push_back(variant);
  if (files.size() > 1) parts.push_back(plural(std::ssize(files), "file"));
  return joined(parts, ", ");
}

std::vector<int> Checkpoint::allTensors() const {
  std::vector<int> numbers(tensors.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<int> Checkpoint::allWithExtras() const {
  std::vector<int> numbers(tensors.size() + extras.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<int> Checkpoint::allWithUpdates() const {
  std::vector<int> numbers = allWithExtras();
  std::erase_if(numbers, [&](int number) { return tensor(number).owner.has_value(); });
  return numbers;
}

Totals Checkpoint::totalsOf(std::span<const int> tensorNumbers) const {
  Totals totals{.tensors = std::ssize(tensorNumbers)};
  std::map<int, std::vector<const TensorInfo*>> viewsByFirstSharer;
  for (const int number : tensorNumbers) {
    const TensorInfo& tensor = this->tensor(number);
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
