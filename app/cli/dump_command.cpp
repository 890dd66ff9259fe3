#include <iosfwd>
#include <numeric>
#include <ostream>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/answers/export/npy.h"
#include "model/answers/export/output_file.h"
#include "model/answers/export/value_stream.h"
#include "model/base/io/download_context.h"
#include "model/base/io/folders.h"
#include "model/base/text/text.h"
#include "model/base/work/work.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/decode/tensor.h"

namespace loupe::cli {
namespace {

constexpr int64_t kGap = -1;

std::vector<int64_t> endsOf(int64_t count) {
  if (count > 7) return {0, 1, 2, kGap, count - 3, count - 2, count - 1};
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// As wide as most values of the kind, since the widest is not known until all have been printed.
size_t usualWidth(ValueKind kind) {
  if (isInteger(kind)) return 6;
  return kind == ValueKind::Float ? 14 : 23;
}

/// Prints every value exactly, a line for each run along the last axis, led by the index of its first value.
void printAllValues(std::ostream& out, const Tensor& tensor, const Slice& slice, const Work& work) {
  const int64_t perLine = slice.shape.empty() ? 1 : slice.shape.back();
  const size_t labelWidth = bracketed(tensor.shape()).size();
  int64_t position = 0;
  forEachValue(tensor, slice.region, work, [&](const Scalar& value) {
    if (position % perLine == 0) {
      out.width(labelWidth);
      out << std::left << bracketed(indexAt(slice.region, position)) << std::right;
    }
    out.put(' ').width(usualWidth(tensor.layout().kind));
    out << exactText(value);
    if (++position % perLine == 0) out << '\n';
  });
}

/// Prints the first and last few values of the first and last few rows.
void printAbridgedValues(std::ostream& out, const Tensor& tensor) {
  if (tensor.count() == 0) return;
  const Region whole = wholeRegion(tensor.shape());
  const int64_t perRow = whole.empty() ? 1 : whole.back().count;
  const auto reader = tensor.reader({});
  TextTable table("<>>>>>>>");
  for (const int64_t row : endsOf(tensor.count() / perRow)) {
    if (row == kGap) {
      table.add({"…"});
      continue;
    }
    std::vector<std::string> cells{bracketed(indexAt(whole, row * perRow))};
    for (const int64_t column : endsOf(perRow)) {
      Scalar value;
      if (column != kGap) reader->read(regionAt(indexAt(whole, row * perRow + column)), std::span(&value, 1));
      cells.push_back(column == kGap ? "…" : exactText(value));
    }
    table.add(std::move(cells));
  }
  tensor.verifyUnchanged();
  table.print(out, "  ");
}

struct Selection {
  std::string name;
  std::string_view dtype;
  TensorPtr tensor;
  Slice slice;
  std::string caveat;

  std::string heading() const {
    return fmt::format("{}  {}  {}{}{}\n", printable(name), printable(dtype), bracketed(slice.shape),
                       caveat.empty() ? "" : "  ", caveat);
  }
};

Selection select(const TensorInfo& info, const Arguments& arguments) {
  const bool raw = arguments.has("raw");
  try {
    const TensorPtr tensor = raw ? openRawBytes(info) : openTensor(info);
    if (!tensor) throw Error("the file does not hold its bytes as one run");
    // Inflates now, so that damaged data is found before anything is printed.
    if (tensor->count() > 0) tensor->reader({});
    return {info.name, raw ? "U8" : info.dtypeName(), tensor,
            parseSlice(arguments.text("slice").value_or(""), tensor->shape()), info.caveat};
  } catch (const FileChanged&) {
    throw;
  } catch (const Error& error) {
    const char* advice = !raw && info.fault && openRawBytes(info) ? "; --raw prints its bytes" : "";
    throw Error("{}: {}{}", printable(info.name), error.what(), advice);
  }
}

void writeFields(JsonWriter& json, const Selection& selection, const Work& work) {
  json.field("name", selection.name);
  json.field("dtype", selection.dtype);
  json.field("shape", selection.slice.shape);
  if (!selection.caveat.empty()) json.field("caveat", selection.caveat);
  json.key("values").array([&] {
    forEachValue(*selection.tensor, selection.slice.region, work,
                 [&](const Scalar& value) { json.value(value); });
  });
}

/// With no progress, which would garble the values on a terminal.
const Work kQuietly;

void dumpOne(Invocation& invocation, const Model& model, const Selection& selection,
             std::span<const Finding> notes) {
  const double share = static_cast<double>(valueCount(selection.slice.region)) /
                       std::max<double>(selection.tensor->count(), 1);
  DownloadContext::announce(static_cast<int64_t>(share * selection.tensor->missingBytes()));
  // Beside the values, a note would be taken for one of them.
  if (!invocation.wantsJson()) printFindings(invocation.err(), notes);
  JsonWriter json(invocation.out());
  if (const auto path = invocation.arguments().text("npy")) {
    writeOutputFile(*path, exportKindOf("npy"), model.filesOfWeights(), [&](std::ostream& out) {
      writeNpy(*selection.tensor, selection.slice, out, invocation.work());
    });
    if (model.repository().isRemote()) invocation.err() << "note: " << kUnverifiedExport << '\n';
    if (!invocation.wantsJson()) return;
  }
  if (invocation.wantsJson()) {
    return json.document([&] {
      writeFields(json, selection, kQuietly);
      if (!notes.empty()) writeFindings(json, notes);
    });
  }
  printAllValues(invocation.out() << selection.heading(), *selection.tensor, selection.slice, kQuietly);
}

/// Visits the tensors that can be decoded, and returns the findings, which explain the rest.
template <class Visit>
std::vector<Finding> forEachReadable(const Model& model, const Invocation& invocation, const Visit& visit) {
  const Checkpoint& checkpoint = invocation.tensorsOf(model);
  std::vector<Finding> findings = model.findingsOf(checkpoint);
  for (const TensorId id : checkpoint.allWithUpdates()) {
    const TensorInfo& info = checkpoint.tensor(id);
    if (!info.fault)
      recordingBadData(findings, info.name, [&] { visit(select(info, invocation.arguments())); });
  }
  return findings;
}

void dumpAll(Invocation& invocation, const Model& model) {
  std::ostream& out = invocation.out();
  if (!invocation.wantsJson()) {
    return printFindings(out, forEachReadable(model, invocation, [&](const Selection& selection) {
                           printAbridgedValues(out << selection.heading(), *selection.tensor);
                         }));
  }
  JsonWriter json(out);
  json.document([&] {
    std::vector<Finding> findings;
    json.key("tensors").array([&] {
      findings = forEachReadable(model, invocation, [&](const Selection& selection) {
        json.object([&] { writeFields(json, selection, kQuietly); });
      });
    });
    writeFindings(json, findings);
  });
}

void refuseOwnFile(const Checkpoint& checkpoint, const std::string& path) {
  if (checkpoint.isFolderOfTensors && liesWithin(path, checkpoint.path))
    throw Error("cannot write {}: every file within {} counts as a part of the source; save it outside",
                printable(path), printable(checkpoint.path));
  const std::optional<FileStamp> target = FileStamp::of(path);
  for (const CheckpointFile& file : checkpoint.files)
    if (target && FileStamp::of(file.path) == target)
      throw Error("cannot write {}: it is a checkpoint that is being read, and is never overwritten; choose "
                  "another name",
                  printable(path));
}

int runDump(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const bool named = arguments.operands().size() > 1;
  for (const char* flag : {"slice", "npy", "raw"})
    if (!named && arguments.has(flag)) throw UsageError("--{} needs a TENSOR", flag);
  const ModelPtr model = invocation.open();
  const Checkpoint& checkpoint = invocation.tensorsOf(*model);
  if (named) {
    const TensorInfo& info = findTensor(*model, checkpoint, arguments.operands()[1]);
    if (const auto out = arguments.text("npy")) refuseOwnFile(checkpoint, *out);
    std::vector<Finding> notes;
    std::ranges::copy_if(
        model->findingsOf(checkpoint), std::back_inserter(notes), [&](const Finding& finding) {
          return finding.code == codes::kBadSideFile || finding.code == codes::kAssumedType ||
                 (finding.code == codes::kPacked && finding.tensor == info.name);
        });
    dumpOne(invocation, *model, select(info, arguments), notes);
  } else {
    dumpAll(invocation, *model);
  }
  return 0;
}

}  // namespace

Command dumpCommand() {
  return {"dump",
          "PATH [TENSOR]",
          "Print a tensor's values, or the corners of every tensor",
          {{"slice", "SPEC", "only this part, in NumPy's indexing: --slice=1,:,-8:,::2"},
           {"npy", "OUT", "save the values as a NumPy file instead of printing them as text"},
           {"raw", "", "take the stored bytes instead of the values"},
           kUnpackFlag},
          runDump};
}

}  // namespace loupe::cli
