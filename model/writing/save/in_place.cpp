#include "model/writing/save/in_place.h"

#include <algorithm>
#include "model/base/io/file_system.h"
#include "model/base/text/text.h"
#include "model/reading/formats/gguf/gguf.h"
#include "model/reading/formats/gguf/gguf_writer.h"
#include "model/reading/formats/stated_hash.h"
#include "model/reading/remote/address.h"

namespace loupe {
namespace {

void addPatches(std::vector<BytePatch>& patches, int64_t offset, const std::string& before,
                const std::string& after) {
  for (size_t start = 0; start < before.size(); ++start) {
    if (before[start] == after[start]) continue;
    // No value is wider than this, so none is written in pieces.
    size_t end = start + 1;
    for (size_t i = end; i < std::min(end + sizeof(double), before.size()); ++i)
      if (before[i] != after[i]) end = i + 1;
    patches.push_back({offset + static_cast<int64_t>(start), before.substr(start, end - start),
                       after.substr(start, end - start)});
    start = end;
  }
}

}  // namespace

std::vector<std::string> InPlacePlan::undoCommand() const {
  std::vector<std::string> words{"tensorloupe-cli", "edit",
                                 absolutePath(edited.original->stored()->path).string(), "--in-place"};
  std::ranges::move(argumentsOf(edited.undoing), std::back_inserter(words));
  return words;
}

InPlacePlan planInPlace(EditedModel edited) {
  const Checkpoint& before = *edited.original->stored();
  const Checkpoint& after = *edited.model->stored();
  if (!before.isGguf()) throw Error("only a GGUF can be changed in place; save a copy");
  if (isAddress(before.path)) throw Error("a file on a server cannot be changed in place; save a copy");
  InPlacePlan plan{.path = before.files.front().path};
  if (isNamedByHash(plan.path))
    throw Error("the file is named by its hash, as in the Hugging Face cache or Ollama, and would no longer "
                "match it; save a copy");
  const auto refusal = [](std::string_view what) {
    return Error("{} cannot be changed in place, where only numbers and bools are overwritten; save a copy",
                 what);
  };
  for (const Edit& edit : edited.edits)
    if (edit.kind != Edit::Kind::Set && edit.kind != Edit::Kind::TokenType)
      throw refusal(fmt::format("what --{} changes", edit.flag()));
  if (before.metadata.size() != after.metadata.size()) throw refusal("the number of keys");
  const GgufWriter writer(before);
  for (size_t i = 0; const MetadataEntry& is : after.metadata) {
    const MetadataEntry& was = before.metadata[i++];
    if (is.storedAt == was.storedAt) continue;
    if (is.key != was.key || is.type != was.type || is.type.starts_with("string") ||
        is.key == kAlignmentKey || was.place.first != 0)
      throw refusal(printable(is.key, 200));
    const std::string stored = writer.bytesOf(was);
    const std::string wanted = writer.bytesOf(is);
    if (stored.size() != wanted.size()) throw refusal("the length of " + printable(is.key, 200));
    addPatches(plan.patches, was.storedAt.first, stored, wanted);
  }
  plan.edited = std::move(edited);
  return plan;
}

void overwrite(const InPlacePlan& plan) {
  plan.edited.original->verifyUnchanged();
  if (!plan.patches.empty()) patchFile(plan.path, plan.patches);
}

}  // namespace loupe
