#include "model/answers/health/checksums.h"

#include <zlib.h>
#include <algorithm>
#include <atomic>

#include "model/answers/health/codes.h"
#include "model/base/io/digest.h"
#include "model/base/io/download_context.h"
#include "model/base/io/page_budget.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/stated_hash.h"

namespace loupe {
namespace {

/// A file to hash, or a zip entry to sum.
struct Task {
  std::string name;  ///< the file's, printable
  std::shared_ptr<const ByteSource> source;
  ByteRange range;
  std::optional<int> file;  ///< nothing for a side file
  std::optional<StatedHash> stated;
  const EntryChecksum* entry = nullptr;

  std::string sha256;
  bool isRight = true;
};

class Verifier {
public:
  Verifier(const Model& model, Hashing hashing, const Work& work)
      : checkpoint_(*model.stored()), hashesAll_(hashing == Hashing::EveryFile), work_(work) {
    for (int number = 0; const CheckpointFile& file : checkpoint_.files) {
      const std::string name = printable(Path(file.path).filename().string());
      const std::string fromHub = file.source->listedHash();
      std::optional<StatedHash> stated =
          model.repository().isRemote() ? std::nullopt : currentHashOf(file.path);
      if (!fromHub.empty()) stated = {fromHub, "the Hub"};
      if (stated || hashesAll_) tasks_.push_back({name, file.source, {0, file.bytes}, number, stated});
      for (const EntryChecksum& entry : file.checksums)
        tasks_.push_back({name, entry.source, {entry.offset, entry.bytes}, number, {}, &entry});
      result_.uncovered += !stated && file.checksums.empty() ? 1 : 0;
      ++number;
    }
    std::set<Path> weights;
    for (const CheckpointFile& file : checkpoint_.files) weights.insert(file.path);
    for (const Path& path : model.paths())
      if (!weights.contains(path) && !model.repository().isRemote()) addSideFile(path);
  }

  Verification run() {
    int64_t missing = 0;
    for (const CheckpointFile& file : checkpoint_.files)
      if (hashesAll_ || !file.checksums.empty() || !file.source->listedHash().empty())
        missing += file.source->missingBytes({0, file.bytes});
    DownloadContext::announce(missing);
    std::vector<Task*> longestFirst;
    for (Task& task : tasks_) {
      longestFirst.push_back(&task);
      totalBytes_ += task.range.size;
    }
    std::ranges::stable_sort(longestFirst, std::greater(), [](const Task* task) { return task->range.size; });
    parallelFor(std::ssize(tasks_), work_.withoutProgress(),
                [&](int /*worker*/, int64_t item) { perform(*longestFirst[item]); });
    for (const CheckpointFile& file : checkpoint_.files) file.source->verifyUnchanged();
    for (const Task& task : tasks_) record(task);
    return std::move(result_);
  }

private:
  std::optional<StatedHash> currentHashOf(const Path& path) {
    auto stated = statedHashOf(path);
    if (!stated || !stated->isOutdated) return stated;
    result_.findings.push_back({codes::kChecksumOutdated,
                                fmt::format("{} was written after its download, so its hash was not checked",
                                            printable(path.filename().string()))});
    return std::nullopt;
  }

  void addSideFile(const Path& path) {
    // A file that cannot be opened has a finding already.
    errorIn([&] {
      const SourceFilePtr file = localFiles().open(path);
      if (auto stated = currentHashOf(path))
        tasks_.push_back(
            {printable(path.filename().string()), file, {0, file->size()}, std::nullopt, std::move(stated)});
    });
  }

  void readThrough(const Task& task, const std::function<void(Bytes)>& take) {
    constexpr size_t kStepBytes = 2 << 20;
    const ByteView view = task.source->lazyView(task.range, work_.stop);
    PageBudget pages(view.buffer);
    for (size_t done = 0; done < view.bytes.size(); done += kStepBytes) {
      work_.throwIfStopped();
      const Bytes step = view.bytes.subspan(done, std::min(kStepBytes, view.bytes.size() - done));
      pages.touch(step.data(), std::ssize(step));
      take(step);
      work_.report(std::min(
          1.0, static_cast<double>(doneBytes_ += std::ssize(step)) / static_cast<double>(totalBytes_)));
    }
  }

  std::string gitHashOf(const Task& task, Digest::Kind kind) {
    Digest digest(kind);
    digest.startGitBlob(task.range.size);
    return hashOf(task, std::move(digest));
  }

  std::string hashOf(const Task& task, Digest digest) {
    readThrough(task, [&](Bytes step) { digest.add(step); });
    return digest.finish();
  }

  void perform(Task& task) {
    if (task.entry) {
      uLong crc = 0;
      const std::string fault = errorIn(
          [&] { readThrough(task, [&](Bytes step) { crc = crc32_z(crc, step.data(), step.size()); }); });
      task.isRight = fault.empty() && crc == task.entry->crc;
      return;
    }
    // The Hub keeps larger files out of git.
    constexpr int64_t kLargestGitBlob = 16 << 20;
    const std::string wanted = task.stated.value_or(StatedHash()).digits;
    if (wanted.size() == 64 || hashesAll_) task.sha256 = hashOf(task, Digest(Digest::Kind::Sha256));
    if (wanted.empty() || wanted == task.sha256) return;
    const bool mayBeOfGit = wanted.size() == 40 || task.range.size <= kLargestGitBlob;
    const Digest::Kind kindOfGit = wanted.size() == 40 ? Digest::Kind::Sha1 : Digest::Kind::Sha256;
    task.isRight = mayBeOfGit && gitHashOf(task, kindOfGit) == wanted;
  }

  void record(const Task& task) {
    if (task.file && !task.sha256.empty()) result_.files.push_back({task.name, task.sha256});
    if (!task.entry && !task.stated) return;
    ++(task.isRight ? result_.passed : result_.failed);
    if (task.isRight) return;
    task.source->distrustFetched();
    if (task.entry) return recordBadEntry(task);
    const std::string_view keeper = task.stated.value_or(StatedHash()).keeper;
    result_.findings.push_back(
        {codes::kBadChecksum.as(task.file ? Severity::Error : Severity::Warning),
         fmt::format(
             "{} does not have the hash that {} gives for it, so it was {}", task.name, keeper,
             task.file ? "damaged or changed, and some of its weights may be wrong" : "edited or damaged")});
  }

  void recordBadEntry(const Task& task) {
    if (byStorage_.empty())
      for (const TensorInfo& tensor : checkpoint_.tensors)
        for (const TensorInfo* piece : tensor.storedPieces())
          byStorage_.emplace(std::pair(piece->file, piece->storage.value_or(-1)), &tensor);
    const auto [first, last] = byStorage_.equal_range({task.file.value_or(0), task.entry->storage});
    for (auto each = first; each != last; ++each)
      result_.findings.push_back(
          {codes::kBadChecksum,
           fmt::format("its zip entry fails its CRC, so some of its values may be wrong{}",
                       checkpoint_.format == FileFormat::Numpy ? "" : ", though torch.load does not notice"),
           each->second->name});
    if (first == last)
      result_.findings.push_back(
          {codes::kBadChecksum, fmt::format("in {}, the zip entry {} fails its CRC", task.name,
                                            printable(task.entry->entry, 200))});
  }

  const Checkpoint& checkpoint_;
  bool hashesAll_;
  const Work& work_;
  std::vector<Task> tasks_;
  std::multimap<std::pair<int, int>, const TensorInfo*> byStorage_;
  int64_t totalBytes_ = 0;
  std::atomic<int64_t> doneBytes_ = 0;
  Verification result_;
};

}  // namespace

std::string Verification::text() const {
  const int64_t all = passed + failed;
  if (all == 0) return "No checksum came with the files";
  std::string verdict =
      all == 1 ? "The checksum is right" : fmt::format("All {} are right", plural(all, "checksum"));
  if (failed > 0)
    verdict = fmt::format("{} of {} {} wrong", groupDigits(failed), plural(all, "checksum"),
                          failed == 1 ? "is" : "are");
  return verdict +
         (uncovered > 0 ? fmt::format("; {} of weights came with none", plural(uncovered, "file")) : "");
}

Verification verifyChecksums(const Model& model, Hashing hashing, const Work& work) {
  return Verifier(model, hashing, work).run();
}

}  // namespace loupe
