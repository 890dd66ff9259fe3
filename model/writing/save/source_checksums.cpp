#include "model/writing/save/source_checksums.h"

#include <algorithm>

#include "model/answers/health/checksums.h"
#include "model/base/io/digest.h"
#include "model/base/text/text.h"
#include "model/writing/save/byte_stream.h"

namespace loupe {
namespace {

/// Those that the edits leave out.
std::set<std::string> droppedTensors(const EditedModel& edited) {
  std::set<std::string> names;
  for (const Effect& effect : edited.effects) {
    const Edit::Kind kind = edited.edits[effect.edit].kind;
    if ((kind == Edit::Kind::Drop || kind == Edit::Kind::Keep) && !effect.subject.empty())
      names.insert(effect.subject);
  }
  return names;
}

/// A hash covers a whole file, so verifying a part would download all that is being left out.
bool isPartOfDownload(const EditedModel& edited) {
  const auto isOnServer = [](const CheckpointFile& file) {
    return file.source->missingBytes({0, file.bytes}) > 0;
  };
  return !droppedTensors(edited).empty() && std::ranges::any_of(edited.original->stored()->files, isOnServer);
}

bool hasListedHash(const ByteSource& file, const Work& work) {
  constexpr size_t kSha1Digits = 40;
  Digest digest(file.listedHash().size() == kSha1Digits ? Digest::Kind::Sha1 : Digest::Kind::Sha256);
  if (file.knownHash().empty()) digest.startGitBlob(file.size());
  streamRange(file, {0, file.size()}, work, [&](Bytes bytes) { digest.add(bytes); });
  return digest.finish() == file.listedHash();
}

/// Side files are copied whole, so their hashes count even where only a part of the weights is saved.
void refuseBadSideFiles(const SavePlan& plan, const Work& work) {
  for (const PlannedFile& file : plan.files) {
    const bool isSideFile = !file.originals.empty();
    if (!isSideFile || file.start->listedHash().empty() || hasListedHash(*file.start, work)) continue;
    file.start->distrustFetched();
    throw Error("{} does not have the hash that the Hub gives for it; try again", printable(file.name));
  }
}

/// Empty if it is verified.
std::string whyUnverified(const SavePlan& plan) {
  const auto hasHash = [](const CheckpointFile& file) { return !file.source->listedHash().empty(); };
  if (!std::ranges::all_of(plan.edited.original->stored()->files, hasHash))
    return "no hash came with the files";
  if (!plan.options.readsDataBack) return "that was switched off (--no-verify)";
  return isPartOfDownload(plan.edited) ? "it is a part, and the Hub's hash covers only a whole file" : "";
}

}  // namespace

void refuseBadChecksums(const SavePlan& plan, const Work& work) {
  if (!plan.options.readsDataBack) return;
  refuseBadSideFiles(plan, work.withoutProgress());
  if (isPartOfDownload(plan.edited)) return;
  const std::set<std::string> dropped = droppedTensors(plan.edited);
  for (const Finding& finding :
       verifyChecksums(*plan.edited.original, Hashing::WhereOneIsStated, work).findings) {
    const bool isDropped = finding.tensor && dropped.contains(*finding.tensor);
    if (finding.code.severity == Severity::Error && !isDropped)
      throw Error("a model that fails its checksum is saved only unverified (--no-verify): {}",
                  findingText(finding));
  }
}

void remarkOnUnverifiedDownload(SavePlan& plan) {
  if (!plan.edited.original->repository().isRemote()) return;
  if (const std::string cause = whyUnverified(plan); !cause.empty())
    plan.remarks.push_back("what comes from the server is not verified, since " + cause);
}

}  // namespace loupe
