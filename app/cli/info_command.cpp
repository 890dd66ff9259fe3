#include <ostream>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/base/io/path.h"
#include "model/base/json/json_writer.h"
#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "model/reading/remote/address.h"

namespace loupe::cli {
namespace {

constexpr int64_t kAbridgedItems = 16;
/// Each of n tensors on one storage names the other n - 1, so the lists can grow with the square of the file.
constexpr int64_t kMostSharerNames = 4'000'000;

int64_t sharerNamesInAll(const Checkpoint& checkpoint) {
  int64_t names = 0;
  for (const auto& [storage, sharers] : checkpoint.sharedStorages)
    names += std::ssize(sharers) * (std::ssize(sharers) - 1);
  return names;
}

void writeTensor(JsonWriter& json, const Checkpoint& checkpoint, const TensorInfo& tensor,
                 int64_t mostSharers) {
  json.field("name", tensor.name);
  if (tensor.graphUse) json.field("stored_name", tensor.graphUse->storedName);
  json.field("dtype", tensor.dtypeName());
  json.field("shape", tensor.shape);
  json.field("ne", ggmlOrder(tensor.shape));
  json.field("strides", tensor.strides);
  json.field("file", checkpoint.files[tensor.file].path);
  json.field("offset", tensor.offset);
  json.field("bytes", tensor.bytes);
  const auto sharers = checkpoint.sharersOf(tensor);
  json.key("shares_with").array([&] {
    for (const TensorId id : sharers) {
      const TensorInfo& other = checkpoint.tensor(id);
      if (&other == &tensor) continue;
      if (mostSharers-- == 0) break;
      json.value(other.name);
    }
  });
  json.field("shares_with_count", sharers.empty() ? 0 : sharers.size() - 1);
}

/// They are copied only if there is something to add, as a large packed model has a note on each weight.
template <class Report>
void reportFindings(const Model& model, const Report& report) {
  if (model.sideFiles().faults().empty()) return report(model.stored()->findings);
  report(model.findingsOf(*model.stored()));
}

void writeLogicalTensor(JsonWriter& json, const Checkpoint& holder, const TensorInfo& tensor) {
  json.field("name", tensor.name);
  json.field("scheme", tensor.dtypeName());
  json.field("description", tensor.recipe->description);
  json.field("shape", tensor.shape);
  json.field("bytes", tensor.bytes);
  json.field("bits_per_weight",
             tensor.isPackedWeight() ? std::optional(tensor.bitsPerValue()) : std::nullopt);
  json.key("stored").array([&] {
    for (const TensorId part : tensor.recipe->parts) json.value(holder.tensor(part).name);
  });
}

void printLogicalTensors(std::ostream& out, const Model& model) {
  TextTable::stream(out, "<<<><", {"with --unpack", "scheme", "shape", "bits each"}, [&](const auto& add) {
    model.forEachComputed([&](const TensorInfo& tensor, const Checkpoint& /*holder*/) {
      add({printable(tensor.name), tensor.typeText(), bracketed(tensor.shape),
           tensor.isPackedWeight() ? rounded(tensor.bitsPerValue(), 3) : "", tensor.recipe->description});
    });
  });
}

void writeInfo(Invocation& invocation, const Model& model, bool full) {
  const Checkpoint& checkpoint = *model.stored();
  JsonWriter json(invocation.out());
  json.document([&] {
    json.field("format", nameOf(checkpoint.format));
    json.field("parameters", checkpoint.totalsOf(checkpoint.allTensors()).parameters);
    json.objects("files", checkpoint.files, [&](const CheckpointFile& file) {
      json.field("path", file.path);
      json.field("bytes", file.bytes);
      json.field("data_offset", file.dataOffset);
    });
    json.objects("metadata", checkpoint.metadata, [&](const MetadataEntry& entry) {
      json.field("key", entry.key);
      json.field("type", entry.type);
      json.key("value").metadata(entry.value, full ? INT64_MAX : kAbridgedItems);
      if (const auto* array = std::get_if<MetadataArrayPtr>(&entry.value))
        json.field("length", (*array)->size());
    });
    const int64_t mostSharers = sharerNamesInAll(checkpoint) > kMostSharerNames ? kAbridgedItems : INT64_MAX;
    json.objects("tensors", checkpoint.tensors,
                 [&](const TensorInfo& tensor) { writeTensor(json, checkpoint, tensor, mostSharers); });
    json.key("logical_tensors").array([&] {
      model.forEachComputed([&](const TensorInfo& tensor, const Checkpoint& holder) {
        json.object([&] { writeLogicalTensor(json, holder, tensor); });
      });
    });
    json.field("pickle_globals", checkpoint.pickleGlobals);
    reportFindings(model, [&](const auto& findings) { writeFindings(json, findings); });
    if (isAddress(checkpoint.path)) json.field("bytes_fetched", invocation.bytesFetched());
  });
}

std::string remarksOn(const Checkpoint& checkpoint, const TensorInfo& tensor) {
  std::vector<std::string> remarks;
  if (checkpoint.files.size() > 1 && !tensor.chunks)
    remarks.push_back(printable(Path(checkpoint.files[tensor.file].path).filename().string()));
  if (tensor.fault) remarks.emplace_back(tensor.fault->code.name);
  if (!tensor.caveat.empty()) remarks.push_back(tensor.caveat);
  if (tensor.graphUse && tensor.graphUse->storedName != tensor.name)
    remarks.push_back(fmt::format("stored as {}{}", printable(tensor.graphUse->storedName, 200),
                                  tensor.isTransposedByExport() ? ", transposed" : ""));
  if (tensor.chunks) remarks.push_back(plural(std::ssize(*tensor.chunks), "chunk"));
  if (!tensor.isContiguous()) remarks.push_back(fmt::format("strides {}", bracketed(tensor.strides)));
  if (const std::string sharers = checkpoint.sharersText(tensor); !sharers.empty())
    remarks.push_back(fmt::format("shares storage with {}", sharers));
  return joined(remarks, "; ");
}

void printStoredTensors(std::ostream& out, const Checkpoint& checkpoint) {
  TextTable::stream(
      out, "<<<<>><", {"tensor", "dtype", "shape", "ne", "offset", "size"}, [&](const auto& add) {
        for (const TensorInfo& tensor : checkpoint.tensors)
          add({printable(tensor.name), printable(tensor.dtypeName()), bracketed(tensor.shape),
               bracketed(ggmlOrder(tensor.shape)), tensor.offset ? std::to_string(*tensor.offset) : "-",
               humanBytes(tensor.bytes), remarksOn(checkpoint, tensor)});
      });
}

void printInfo(std::ostream& out, const Model& model, bool full) {
  const Checkpoint& checkpoint = *model.stored();
  out << printable(checkpoint.path) << '\n'
      << checkpoint.formatText() << "; " << checkpoint.totalsOf(checkpoint.allTensors()).text() << '\n';

  TextTable metadata("<<<");
  metadata.add({"key", "type", "value"});
  for (const MetadataEntry& entry : checkpoint.metadata) {
    metadata.add({printable(entry.key), printable(entry.type),
                  explainedText(checkpoint, entry.key, entry.value, full ? std::string::npos : 80)});
  }
  if (!checkpoint.metadata.empty()) metadata.print(out << '\n');

  printStoredTensors(out, checkpoint);
  printLogicalTensors(out, model);

  if (!checkpoint.pickleGlobals.empty()) out << "\npickle globals (none was imported or called)\n";
  for (const std::string& global : checkpoint.pickleGlobals) out << "  " << printable(global) << '\n';
  reportFindings(model, [&](const auto& findings) { printFindings(out, findings); });
}

int runInfo(Invocation& invocation) {
  const ModelPtr model = invocation.open();
  const bool full = invocation.arguments().has("full");
  if (invocation.wantsJson()) {
    writeInfo(invocation, *model, full);
  } else {
    printInfo(invocation.out(), *model, full);
    if (isAddress(model->stored()->path))
      invocation.err() << "Fetched " << humanBytes(invocation.bytesFetched()) << '\n';
  }
  return exitCodeFor(model->stored()->findings);
}

}  // namespace

Command infoCommand() {
  return {"info",
          "PATH",
          "List metadata and tensors from the headers alone",
          {{"full", "", "do not abridge long metadata"}},
          runInfo};
}

}  // namespace loupe::cli
