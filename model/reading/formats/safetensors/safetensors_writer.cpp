#include "model/reading/formats/safetensors/safetensors_writer.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <ranges>
#include "model/base/json/json_writer.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr auto kLibraryOrder = [] {
  using enum DType;
  return std::array{U64, I64, F64,     C64,         F32,         U32,     I32,     BF16,
                    F16, U16, I16,     F8_E5M2FNUZ, F8_E4M3FNUZ, F8_E8M0, F8_E4M3, F8_E5M2,
                    I8,  U8,  F6_E3M2, F6_E2M3,     F4,          BOOL};
}();

}  // namespace

bool isSafetensorsDType(DType dtype) {
  return std::ranges::count(kLibraryOrder, dtype) > 0;
}

void sortAsSafetensors(TensorList& tensors) {
  std::ranges::sort(tensors, {}, [](const TensorInfo* tensor) {
    return std::pair(std::ranges::find(kLibraryOrder, tensor->dtype), std::string_view(tensor->name));
  });
}

std::string safetensorsEntry(const TensorInfo& tensor, int64_t offset) {
  return fmt::format(R"({}:{{"dtype":{},"shape":[{}],"data_offsets":[{},{}]}})", jsonText(tensor.name),
                     jsonText(std::string(tensor.dtypeName())), fmt::join(tensor.shape, ","), offset,
                     offset + tensor.bytes);
}

std::string safetensorsHeader(std::span<const MetadataEntry> metadata, const TensorList& tensors) {
  std::vector<std::string> parts;
  for (const MetadataEntry& entry : metadata)
    parts.push_back(jsonText(entry.key) + ':' + jsonText(entry.value));
  if (!parts.empty()) parts = {fmt::format(R"("__metadata__":{{{}}})", joined(parts, ","))};
  for (int64_t offset = 0; const TensorInfo* tensor : tensors) {
    parts.push_back(safetensorsEntry(*tensor, offset));
    offset += tensor->bytes;
  }
  std::string text = fmt::format("{{{}}}", joined(parts, ","));
  text.resize(roundedUp(std::ssize(text), 8), ' ');
  limits::kHeaderBytes.enforce(text.size());
  const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{text.size()});
  return std::string(length.data(), length.size()) + text;
}

std::string safetensorsIndex(const std::vector<std::pair<std::string, TensorList>>& shards) {
  Totals totals;
  std::map<std::string_view, std::string> lines;
  for (const auto& [name, tensors] : shards) {
    for (const TensorInfo* tensor : tensors) {
      totals.parameters += tensor->count();
      totals.bytes += tensor->bytes;
      lines[tensor->name] = fmt::format("    {}: {}", jsonText(tensor->name), jsonText(name));
    }
  }
  const auto inOrder = std::views::values(lines);
  return fmt::format("{{\n  \"metadata\": {{\n    \"total_parameters\": {},\n    \"total_size\": {}\n  }},\n"
                     "  \"weight_map\": {{\n{}\n  }}\n}}\n",
                     totals.parameters, totals.bytes, joined({inOrder.begin(), inOrder.end()}, ",\n"));
}

}  // namespace loupe
