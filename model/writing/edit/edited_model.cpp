#include "model/writing/edit/edited_model.h"

#include <algorithm>
#include "model/base/text/text.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/formats/validation.h"
#include "model/writing/edit/editing.h"

namespace loupe {
namespace {

using Kind = Edit::Kind;

void reindex(Editing& editing) {
  if (editing.checkpoint.isGguf()) throw Error("a GGUF has no index");
  const std::vector<CheckpointFile>& files = editing.checkpoint.files;
  const Repository& repository = editing.result.original->repository();
  for (const Path& shard : numberedSiblings(repository, files.front().path))
    if (repository.stamp(shard) && std::ranges::count(files, shard.string(), &CheckpointFile::path) == 0)
      throw Error("the index leaves out {}; move the index away, and the shards open by their numbers",
                  printable(shard.filename().string()));
  editing.changed();
  std::erase_if(editing.checkpoint.findings,
                [](const Finding& finding) { return finding.code == codes::kStaleIndex; });
  editing.report({}, "the index is made anew from what the shards hold");
}

void keepTensors(Editing& editing) {
  const Edits& edits = editing.result.edits;
  if (&*std::ranges::find(edits, Kind::Keep, &Edit::kind) != &edits[editing.editNumber]) return;
  std::vector<std::string> globs;
  for (const Edit& edit : edits)
    if (edit.kind == Kind::Keep) globs.push_back(edit.value);
  keepOnlyTensors(editing, globs);
}

void applyOne(Editing& editing, const Edit& edit, const Work& work) try {
  switch (edit.kind) {
    case Kind::Set: return setKey(editing, edit.value, ValueGiven::AsText);
    case Kind::SetFile: return setKey(editing, edit.value, ValueGiven::AsPathOfFile);
    case Kind::Delete: return deleteKeys(editing, edit.value);
    case Kind::TokenType: return setTokenType(editing, edit.value);
    case Kind::TokenizerFrom: return takeTokenizer(editing, edit.value, work);
    case Kind::Rename: return renameTensors(editing, edit.value);
    case Kind::Drop: return dropTensors(editing, edit.value);
    case Kind::Keep: return keepTensors(editing);
    case Kind::Replace: return replaceValues(editing, edit.value);
    case Kind::Cast: return castTensors(editing, edit.value);
    case Kind::Unpack: return unpackTensors(editing);
    case Kind::ResetPositions: return resetPositions(editing, edit.value);
    case Kind::Reindex: return reindex(editing);
  }
} catch (const FileChanged&) {
  throw;
} catch (const Error& error) {
  throw EditRefused(edit, error.what());
}

/// Those that `finishCheckpoint` adds are made again, from what is left.
void renewFindings(Checkpoint& checkpoint) {
  std::set<std::pair<std::string_view, std::string_view>> faults;
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (tensor.fault) faults.emplace(tensor.name, tensor.fault->code.name);
  std::erase_if(checkpoint.findings, [&](const Finding& finding) {
    return finding.code == codes::kDuplicateKey ||
           (finding.code == codes::kDuplicateTensor && finding.code.cause == 0) ||
           (finding.tensor && faults.contains({*finding.tensor, finding.code.name}));
  });
  checkpoint.sharedStorages.clear();
  finishCheckpoint(checkpoint);
}

EditedModel withEditsMade(EditedModel result, const Work& work) {
  if (result.edits.empty()) return result;
  Editing editing(result);
  for (const bool unpacks : {true, false}) {
    for (editing.editNumber = 0; editing.editNumber < result.edits.size(); ++editing.editNumber) {
      work.throwIfStopped();
      if (const Edit& edit = result.edits[editing.editNumber]; (edit.kind == Kind::Unpack) == unpacks)
        applyOne(editing, edit, work);
    }
  }
  std::ranges::reverse(result.undoing);
  if (!editing.checkpoint.edited) return result;
  renewFindings(editing.checkpoint);
  result.model = result.original->with(std::move(editing.checkpoint), std::move(editing.sideTexts));
  return result;
}

}  // namespace

EditRefused::EditRefused(const Edit& edit, const std::string& cause)
    : Error("--{}{}{}: {}", edit.flag(), edit.value.empty() ? "" : " ", printable(edit.value, 80), cause),
      cause(cause) {}

std::string Effect::text() const {
  return subject.empty() ? message : fmt::format("{}: {}", printable(subject, 200), message);
}

std::vector<std::string> abridged(std::span<const Effect> effects, size_t most) {
  std::vector<std::string> lines;
  while (!effects.empty()) {
    const size_t count =
        std::ranges::find_if(effects, [&](const Effect& each) { return each.edit != effects.front().edit; }) -
        effects.begin();
    for (const Effect& effect : effects.first(std::min(count, most))) lines.push_back(effect.text());
    if (count > most)
      lines.push_back(fmt::format("and {} more like these", groupDigits(static_cast<int64_t>(count - most))));
    effects = effects.subspan(count);
  }
  return lines;
}

SourceFilePtr Editing::openInput(const std::string& path) try {
  return result.inputs.emplace_back(localFiles().open(path));
} catch (const Error& error) {
  throw Error("{} cannot be read: {}", printable(path), error.what());
}

EditedModel applyEdits(ModelPtr original, Edits edits, const Work& work) {
  return withEditsMade({.original = original, .model = std::move(original), .edits = std::move(edits)}, work);
}

EditedModel withoutNeedsOfLlamaCpp(EditedModel edited) {
  if (std::ranges::count(edited.edits, Kind::Cast, &Edit::kind) == 0) return edited;
  // The earlier inputs stay, so that a save still notices if one has changed since.
  return withEditsMade({.original = edited.original,
                        .model = edited.original,
                        .edits = std::move(edited.edits),
                        .inputs = std::move(edited.inputs),
                        .servesLlamaCpp = false},
                       {});
}

}  // namespace loupe
