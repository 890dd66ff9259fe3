#include "model/reading/formats/format.h"

#include <simdjson.h>

#include "model/base/io/byte_reader.h"
#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

using simdjson::SUCCESS;
using JsonValue = simdjson::dom::element;

std::optional<Shape> integerList(JsonValue entry, std::string_view key) {
  simdjson::dom::array list;
  if (entry[key].get(list) != SUCCESS) return std::nullopt;
  limits::kRank.enforce(list.size());
  Shape numbers;
  for (const JsonValue item : list)
    if (item.get(numbers.emplace_back()) != SUCCESS) return std::nullopt;
  return numbers;
}

void readDType(JsonValue entry, TensorInfo& tensor) {
  std::string_view name;
  if (entry["dtype"].get(name) != SUCCESS) {
    tensor.setFault(codes::kBadHeader, "its entry in the header has no dtype");
    return;
  }
  // ggml's block types and PyTorch's quantised ones share the table, but mean nothing in this format.
  const DType dtype = dtypeNamed(name);
  const bool isForeign = name.starts_with('Q') || (traitsOf(dtype).hasBlocks() && !name.starts_with('F'));
  if (dtype != DType::Unknown && !isForeign) {
    tensor.dtype = dtype;
    return;
  }
  tensor.unknownTypeName = printable(name, 64);
  tensor.setFault(codes::kUnknownType.because(name),
                  fmt::format("the dtype {} is not known", tensor.unknownTypeName));
}

void checkSize(TensorInfo& tensor, int64_t storedBytes) {
  const DTypeTraits& traits = traitsOf(tensor.dtype);
  if (tensor.count() % traits.blockValues != 0) {
    tensor.setFault(codes::kBadShape,
                    fmt::format("{} of {} end inside a byte", plural(tensor.count(), "value"), traits.name));
  }
  if (tensor.bytes != storedBytes) {
    tensor.setFault(codes::kSizeMismatch,
                    fmt::format("its shape and dtype need {}, but the header gives it {}",
                                plural(tensor.bytes, "byte"), groupDigits(storedBytes)));
  }
  if (traits.kind == ValueKind::Opaque)
    tensor.setFault(codes::kNotDecoded, fmt::format("safetensors defines no bit order for {}", traits.name));
  tensor.bytes = storedBytes;
}

TensorInfo readTensor(std::string_view name, JsonValue entry, const CheckpointFile& file) {
  TensorInfo tensor;
  tensor.name = name;
  const auto shape = integerList(entry, "shape");
  if (!shape) tensor.setFault(codes::kBadShape, "its shape is not a list of whole numbers");
  readDType(entry, tensor);
  tensor.setShape(shape.value_or(Shape{0}));

  const Shape ends = integerList(entry, "data_offsets").value_or(Shape{});
  if (ends.size() != 2 || ends[0] < 0 || ends[1] < ends[0] || ends[1] > kLargestOffset) {
    tensor.fault.reset();
    tensor.setFault(codes::kBadHeader, "its data_offsets are not a start and an end within a file");
    tensor.bytes = 0;
    return tensor;
  }
  tensor.source = file.source;
  tensor.offset = tensor.sourceOffset = file.dataOffset + ends[0];
  checkSize(tensor, ends[1] - ends[0]);
  return tensor;
}

void readMetadata(JsonValue value, Checkpoint& checkpoint) {
  simdjson::dom::object entries;
  if (value.get(entries) != SUCCESS) return;
  limits::kMetadataKeys.enforce(checkpoint.metadata.size() + entries.size());
  for (const auto [key, item] : entries) {
    std::string_view text;
    if (item.get(text) == SUCCESS)
      checkpoint.metadata.push_back({std::string(key), "string", std::string(text)});
    else
      checkpoint.metadata.push_back({std::string(key), "json", simdjson::minify(item)});
  }
}

/// The first of each kind.
void noteWhatItsLibraryRefuses(Checkpoint& checkpoint) {
  const auto note = [&](std::string_view what) -> Finding& {
    return checkpoint.findings.emplace_back(Finding{codes::kSafetensorsRefuses.because(what),
                                                    fmt::format("the safetensors library refuses {}", what)});
  };
  if (const auto entry = std::ranges::find(checkpoint.metadata, "json", &MetadataEntry::type);
      entry != checkpoint.metadata.end())
    note("metadata that is not a string").key = entry->key;
  const auto foreign = std::ranges::find_if(checkpoint.tensors, [](const TensorInfo& tensor) {
    return tensor.dtype == DType::C128 || tensor.dtype == DType::C32;
  });
  if (foreign != checkpoint.tensors.end())
    note(fmt::format("the dtype {}", foreign->dtypeName())).tensor = foreign->name;

  std::vector<const TensorInfo*> placed;
  for (const TensorInfo& tensor : checkpoint.tensors) {
    if (!tensor.source) return;
    if (tensor.bytes > 0) placed.push_back(&tensor);
  }
  std::ranges::sort(placed, {}, &TensorInfo::sourceOffset);
  for (int64_t end = checkpoint.files.front().dataOffset; const TensorInfo* tensor : placed) {
    if (tensor->sourceOffset > end) {
      note(fmt::format("the gap of {} before this tensor", plural(tensor->sourceOffset - end, "byte")))
          .tensor = tensor->name;
      return;
    }
    end = std::max(end, tensor->sourceOffset + tensor->bytes);
  }
}

}  // namespace

bool isSafetensors(Bytes file) {
  constexpr size_t kLengthBytes = 8;
  if (file.size() <= kLengthBytes) return false;
  // A text file can have a brace at byte 8 too.
  const std::string_view header = trimmed(withoutByteOrderMark(asText(file).substr(kLengthBytes, 4096)));
  const bool lengthIsText =
      std::ranges::all_of(file.first(kLengthBytes), [](uint8_t c) { return c >= 9 && c < 128; });
  return header.starts_with('{') && !lengthIsText;
}

void readSafetensors(const SourceFilePtr& file, Checkpoint& checkpoint) {
  ByteReader reader(file->header(), file->bytes(), "its safetensors header");
  const auto length = reader.read<uint64_t>();
  limits::kHeaderBytes.enforce(length);
  std::string_view header = asText(reader.take(length));
  header = header.substr(0, header.find_last_not_of(std::string_view("\0 ", 2)) + 1);
  checkpoint.files.front().dataOffset = reader.position();

  simdjson::dom::document document;
  simdjson::dom::object entries;
  if (parseJson(document, header, "its safetensors header").get(entries) != SUCCESS)
    throw Error("its safetensors header is not a JSON object");
  file->header().release(asBytes(header));
  limits::kTensors.enforce(entries.size());
  checkpoint.tensors.reserve(entries.size());
  for (const auto [name, entry] : entries)
    if (name == "__metadata__")
      readMetadata(entry, checkpoint);
    else
      checkpoint.tensors.push_back(readTensor(name, entry, checkpoint.files.front()));
  checkDataSection(checkpoint, 1);
  noteWhatItsLibraryRefuses(checkpoint);
}

}  // namespace loupe
