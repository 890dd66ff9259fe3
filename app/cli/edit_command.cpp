#include <algorithm>
#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/base/io/system.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/writing/save/in_place.h"
#include "model/writing/save/save.h"

namespace loupe::cli {
namespace {

/// What a run did, or with --dry-run would do.
struct Outcome {
  const EditedModel& edited;
  std::vector<std::pair<std::string, int64_t>> files;
  std::vector<std::string> remarks;
  std::vector<std::string> undoCommand;
  /// The files of an older output.
  std::vector<std::string> replaced;
  std::vector<std::string> removed;
};

Edits editsIn(const Arguments& arguments) {
  Edits edits;
  for (const auto& [flag, value] : arguments.inOrder())
    for (int kind = 0; kind <= static_cast<int>(Edit::Kind::Reindex); ++kind)
      if (Edit edit{static_cast<Edit::Kind>(kind), value}; flag == edit.flag())
        edits.push_back(std::move(edit));
  return edits;
}

SaveOptions saveOptionsIn(const Arguments& arguments) {
  if (arguments.has("in-place")) {
    for (const char* flag : {"output", "split", "join"})
      if (arguments.has(flag)) throw UsageError("--in-place does not go with --{}", flag);
  } else if (!arguments.has("output")) {
    throw UsageError("-o OUT is missing");
  }
  if (arguments.has("split") && arguments.has("join")) throw UsageError("--split does not go with --join");
  const auto size = arguments.text("split");
  return {.path = arguments.text("output").value_or(""),
          .shardBytes = size ? std::optional(parseShardSize(*size)) : std::nullopt,
          .joins = arguments.has("join"),
          .replacesOlder = arguments.has("force"),
          .readsDataBack = !arguments.has("no-verify"),
          .allowsOverflow = arguments.has("allow-overflow")};
}

void writeOutcome(JsonWriter& json, const Outcome& outcome, bool isDryRun) {
  json.field("written", !isDryRun);
  json.objects("changes", outcome.edited.effects, [&](const Effect& effect) {
    json.field("flag", std::string_view(outcome.edited.edits[effect.edit].flag()));
    json.field("subject", unlessEmpty(effect.subject));
    json.field("message", effect.message);
  });
  json.objects("files", outcome.files, [&](const auto& file) {
    json.field("path", file.first);
    json.field("bytes", file.second);
  });
  json.field("replaced", outcome.replaced);
  json.field("removed", outcome.removed);
  json.field("remarks", outcome.remarks);
  json.field("undo",
             outcome.undoCommand.empty() ? std::nullopt : std::optional(shellCommand(outcome.undoCommand)));
}

void printPaths(std::ostream& out, std::string_view heading, std::span<const std::string> paths) {
  if (!paths.empty()) out << heading << '\n';
  for (const std::string& path : paths) out << "  " << printable(path) << '\n';
}

void printOutcome(Invocation& invocation, const Outcome& outcome) {
  constexpr size_t kMostLinesOfEdit = 20;
  const bool isDryRun = invocation.arguments().has("dry-run");
  std::ostream& out = invocation.out();
  if (invocation.wantsJson()) {
    JsonWriter json(out);
    return json.document([&] { writeOutcome(json, outcome, isDryRun); });
  }
  for (const std::string& line : abridged(outcome.edited.effects, kMostLinesOfEdit)) out << line << '\n';
  for (const std::string& remark : outcome.remarks) out << "Note: " << remark << '\n';
  printPaths(out, isDryRun ? "Would replace:" : "Replaced:", outcome.replaced);
  printPaths(out, isDryRun ? "Would remove:" : "Removed:", outcome.removed);
  if (outcome.files.empty()) out << "Nothing needs to be written.\n";
  if (!outcome.files.empty()) out << (isDryRun ? "Would write:\n" : "Wrote:\n");
  TextTable table("<>");
  for (const auto& [path, bytes] : outcome.files) table.add({printable(path), humanBytes(bytes)});
  table.print(out, "  ");
  if (!outcome.undoCommand.empty()) out << "To undo it:\n  " << shellCommand(outcome.undoCommand) << '\n';
}

void editInPlace(Invocation& invocation, EditedModel edited) {
  const InPlacePlan plan = planInPlace(std::move(edited));
  if (!invocation.arguments().has("dry-run")) overwrite(plan);
  Outcome outcome{plan.edited};
  if (!plan.patches.empty()) {
    outcome.files.emplace_back(plan.path.string(), plan.edited.original->stored()->files.front().bytes);
    outcome.undoCommand = plan.undoCommand();
  }
  printOutcome(invocation, outcome);
}

int runEdit(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  SaveOptions options = saveOptionsIn(arguments);
  EditedModel edited = applyEdits(invocation.open(), editsIn(arguments), invocation.work());
  if (arguments.has("in-place")) {
    editInPlace(invocation, std::move(edited));
    return 0;
  }
  const SavePlan plan = planSave(std::move(edited), std::move(options));
  if (arguments.has("dry-run"))
    checkCasts(plan, invocation.work());
  else
    save(plan, invocation.work());
  Outcome outcome{.edited = plan.edited, .remarks = plan.remarks};
  for (const PlannedFile& file : plan.files)
    outcome.files.emplace_back(plan.pathOf(file).string(), file.bytes());
  std::ranges::sort(outcome.files);
  for (const Path& path : plan.replaced()) outcome.replaced.push_back(path.string());
  for (const Path& path : plan.removed()) outcome.removed.push_back(path.string());
  printOutcome(invocation, outcome);
  return 0;
}

}  // namespace

Command editCommand() {
  return {"edit",
          "PATH",
          "Save a copy with changed keys or tensors, in other shards or as safetensors",
          {{"output", "OUT", "(or -o) the file or folder to write"},
           {"set", "KEY[:TYPE]=VALUE", "set a key, or with KEY[INDEX] an item of an array"},
           {"set-file", "KEY=FILE", "set a key to a file's text"},
           {"delete", "GLOB", "remove keys"},
           {"token-type", "ID=TYPE", "set a token's type, such as control"},
           {"tokenizer-from", "PATH", "take the tokenizer and chat template of a sound GGUF"},
           {"rename", "PATTERN=NAME", R"(rename tensors, as in 'module\.(.*)=\1')"},
           {"drop", "GLOB", "leave tensors out"},
           {"keep", "GLOB", "leave all other tensors out"},
           {"replace", "TENSOR=FILE.npy", "replace a tensor's values"},
           {"reset-positions", "TENSOR", "set its values to 0, 1, 2 and so on"},
           {"cast", "DTYPE", "store plain floating-point tensors as F32, F16 or BF16"},
           {"unpack", "", "store quantised and packed weights as their values, in F32"},
           {"reindex", "", "make the index anew from the shards"},
           {"split", "SIZE", "write shards of at most SIZE, such as 2G"},
           {"join", "", "write one file"},
           {"dry-run", "", "say what would be done, and write nothing"},
           {"no-verify", "", "read back only the headers, and skip the source's checksums", true},
           {"allow-overflow", "", "let a cast turn finite values into infinities", true},
           {"force", "", "replace an older output, but never a source", true},
           {"in-place", "", "instead of -o: overwrite numbers and bools in a GGUF's metadata", true}},
          runEdit,
          "-o OUT"};
}

}  // namespace loupe::cli
