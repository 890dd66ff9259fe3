#include "model/reading/remote/remote_file.h"

#include <algorithm>
#include <condition_variable>
#include <list>

#include "model/base/io/digest.h"
#include "model/base/io/download_context.h"
#include "model/base/tensor/shape.h"
#include "model/base/text/text.h"
#include "model/base/work/work.h"
#include "model/reading/remote/range_cache.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

struct Blocks {
  int64_t first = 0;
  int64_t end = 0;
};

/// Fills the blocks of one file, each once, for any number of threads.
class BlockStore {
public:
  explicit BlockStore(const RemoteOrigin& origin)
      : ranges(origin.identity, origin.size), url_(origin.url), isReady_(ranges.blocks()) {
    if (!origin.start.empty()) ranges.store(0, asBytes(origin.start));
    if (origin.isFetchedWhole) fillWhole(origin);
  }

  const CachedRanges ranges;

  Blocks blocksOf(ByteRange range) const {
    return {range.offset / ranges.blockBytes(),
            std::min(divideRoundingUp(range.offset + range.size, ranges.blockBytes()), ranges.blocks())};
  }

  /// Any request that it has to make goes on towards `hoped`. Returns whether it made one.
  bool fill(Blocks needed, int64_t hoped, const std::stop_token& stop) {
    bool requested = false;
    std::unique_lock lock(mutex_);
    for (int64_t block = needed.first; block < needed.end;) {
      if (stop.stop_requested()) throw Cancelled();
      if (isOnItsWay(block)) {
        hasArrived_.wait(lock, stop, [&] { return !isOnItsWay(block); });
      } else if (isReady_[block] || ranges.has(block)) {
        isReady_[block++] = true;
      } else {
        download(absentFrom(block, std::max(needed.end, hoped)), lock, stop);
        requested = true;
      }
    }
    return requested;
  }

  /// Of the run of ready blocks from one on, as far as it is quick to look.
  int64_t readyEnd(int64_t block) const {
    const std::scoped_lock lock(mutex_);
    for (const int64_t farthest = std::min(block + 1024, ranges.blocks());
         block < farthest && isReady_[block];)
      ++block;
    return block;
  }

private:
  void fillWhole(const RemoteOrigin& origin) {
    if (!origin.hash.matches(ranges.bytes())) {
      DownloadContext::spend(origin.size);
      const std::string whole = url_->read({0, origin.size}, DownloadContext::currentStop());
      if (!origin.hash.matches(asBytes(whole)))
        throw NetworkFailure(fmt::format(
            "what the server sent for {} does not have the hash that the Hub lists, so it was not kept",
            printable(Path(origin.path).filename().string())));
      ranges.store(0, asBytes(whole));
    }
    std::fill(isReady_.begin(), isReady_.end(), true);
  }

  /// The blocks in the cache may have come to another opening of the file, or to another program.
  std::string readSameVersion(ByteRange range, const std::stop_token& stop) const try {
    std::string bytes = url_->read(range, stop);
    if (!ranges.acceptsVersion(url_->version())) throwChangedOnServer();
    return bytes;
  } catch (const FileChanged&) {
    // Which of the two versions is the right one is not known.
    ranges.remove();
    throw;
  }

  bool isOnItsWay(int64_t block) const {
    return std::ranges::any_of(onTheirWay_,
                               [block](const Blocks& run) { return block >= run.first && block < run.end; });
  }

  Blocks absentFrom(int64_t first, int64_t end) const {
    constexpr int64_t kLargestRequest = 16 << 20;
    end = std::min({end, first + kLargestRequest / ranges.blockBytes(), ranges.blocks()});
    Blocks run{first, first + 1};
    while (run.end < end && !ranges.seemsToHave(run.end) && !isOnItsWay(run.end)) ++run.end;
    return run;
  }

  void download(Blocks run, std::unique_lock<std::mutex>& lock, const std::stop_token& stop) {
    const auto claim = onTheirWay_.insert(onTheirWay_.end(), run);
    lock.unlock();
    std::exception_ptr failure;
    try {
      const int64_t offset = run.first * ranges.blockBytes();
      const ByteRange range{offset,
                            std::min(run.end * ranges.blockBytes(), std::ssize(ranges.bytes())) - offset};
      DownloadContext::spend(range.size);
      ranges.store(run.first, asBytes(readSameVersion(range, stop)));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    onTheirWay_.erase(claim);
    hasArrived_.notify_all();
    if (failure) std::rethrow_exception(failure);
    std::fill(isReady_.begin() + run.first, isReady_.begin() + run.end, true);
  }

  std::shared_ptr<RangedUrl> url_;
  mutable std::mutex mutex_;
  std::condition_variable_any hasArrived_;
  std::vector<bool> isReady_;
  std::list<Blocks> onTheirWay_;
};

/// One reader's way to a remote file. While that reader goes straight on, it fetches further and further
/// ahead, but never past the range that it is for.
class FetchingBuffer final : public Buffer {
public:
  FetchingBuffer(std::shared_ptr<BlockStore> store, ByteRange range, std::stop_token stop)
      : store_(std::move(store)), limit_(store_->blocksOf(range).end), stop_(std::move(stop)) {
    // A header's end is not known, and the weights follow it.
    if (range.size == std::ssize(store_->ranges.bytes())) mostAhead_ /= 8;
  }

  Bytes bytes() const override { return store_->ranges.bytes(); }
  bool isLazy() const override { return true; }
  void release(Bytes part) const override { store_->ranges.buffer().release(part); }

  Bytes fetch(Bytes part) const override {
    if (part.empty()) return part;
    const int64_t offset = part.data() - bytes().data();
    const Blocks needed = store_->blocksOf({offset, std::ssize(part)});
    std::unique_lock lock(mutex_);
    const Blocks last = last_;
    lock.unlock();
    // Threads that share a scan each skip the others' tiles.
    const bool goesOn =
        last.end > 0 && needed.first >= last.first && needed.first <= last.end + (last.end - last.first) / 2;
    const int64_t ahead = goesOn ? std::min(2 * (last.end - last.first), mostAhead_) : 0;
    const int64_t hoped = std::max(needed.end, std::min(needed.first + ahead, limit_));
    if (store_->fill(needed, hoped, stopToken())) {
      lock.lock();
      last_ = {needed.first, hoped};
    }
    const int64_t end =
        std::min(store_->readyEnd(needed.end) * store_->ranges.blockBytes(), std::ssize(bytes()));
    return bytes().subspan(offset, end - offset);
  }

  void prepare(std::span<const ByteRange> parts) const override {
    constexpr int kRequestsAtOnce = 16;
    const Work work{stopToken(), kRequestsAtOnce};
    parallelFor(std::ssize(parts), work, [&](int /*worker*/, int64_t part) {
      store_->fill(store_->blocksOf(parts[part]), 0, work.stop);
    });
  }

private:
  std::stop_token stopToken() const { return stop_.stop_possible() ? stop_ : DownloadContext::currentStop(); }

  std::shared_ptr<BlockStore> store_;
  int64_t limit_;
  std::stop_token stop_;
  int64_t mostAhead_ = networkTuning().mostBytesAhead / store_->ranges.blockBytes();
  /// Of the last request.
  mutable Blocks last_;
  mutable std::mutex mutex_;
};

class RemoteFile final : public SourceFile {
public:
  explicit RemoteFile(RemoteOrigin origin)
      : origin_(std::move(origin)), store_(std::make_shared<BlockStore>(origin_)) {
    origin_.start = {};
    header_.fetch(header_.bytes().first(std::min(networkTuning().firstBytes, size())));
  }

  const std::string& path() const override { return origin_.path; }
  int64_t size() const override { return origin_.size; }
  const Buffer& header() const override { return header_; }
  void releaseHeader() override { header_.release(bytes()); }
  std::string knownHash() const override { return origin_.hash.isOfGit ? "" : origin_.hash.digits; }
  std::string listedHash() const override { return origin_.hash.digits; }
  void distrustFetched() const override { store_->ranges.remove(); }

  int64_t missingBytes(ByteRange range) const override {
    if (copy()) return 0;
    const Blocks blocks = store_->blocksOf(range);
    int64_t missing = 0;
    for (int64_t block = blocks.first; block < blocks.end; ++block)
      missing += store_->ranges.seemsToHave(block) ? 0 : 1;
    return std::min(missing * store_->ranges.blockBytes(), range.size);
  }

  void offerCopy(const std::shared_ptr<const ByteSource>& copy) const override {
    const std::scoped_lock lock(mutex_);
    copy_ = copy;
  }

  void verifyUnchanged() const override {
    if (const auto local = copy()) local->verifyUnchanged();
    if (store_->ranges.hasLostPages())
      throw FileChanged("what was fetched of the file could not be read from the disk");
  }

private:
  std::shared_ptr<const ByteSource> copy() const {
    const std::scoped_lock lock(mutex_);
    return copy_;
  }

  ByteView makeView(ByteRange range, const std::stop_token& stop) const override {
    if (const auto local = copy()) return local->lazyView(range, stop);
    return partOf(std::make_shared<FetchingBuffer>(store_, range, stop), range);
  }

  RemoteOrigin origin_;
  std::shared_ptr<BlockStore> store_;
  FetchingBuffer header_{store_, {0, origin_.size}, {}};
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const ByteSource> copy_;
};

}  // namespace

bool ListedHash::matches(Bytes file) const {
  constexpr size_t kDigitsOfSha1 = 40;
  Digest digest(digits.size() == kDigitsOfSha1 ? Digest::Kind::Sha1 : Digest::Kind::Sha256);
  if (isOfGit) digest.startGitBlob(std::ssize(file));
  digest.add(file);
  return digest.finish() == digits;
}

std::shared_ptr<SourceFile> openRemoteFile(RemoteOrigin origin) {
  return std::make_shared<RemoteFile>(std::move(origin));
}

}  // namespace loupe
