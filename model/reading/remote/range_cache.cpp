#include "model/reading/remote/range_cache.h"

#include <zlib.h>
#include <algorithm>
#include <atomic>
#include <mutex>

#include "model/base/io/byte_reader.h"
#include "model/base/io/digest.h"
#include "model/base/io/folders.h"
#include "model/base/io/privacy.h"
#include "model/base/io/user_folders.h"
#include "model/base/tensor/shape.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

constexpr std::string_view kRangesEnding = ".ranges";
/// Files of another layout get other names, and so grow old and are removed.
constexpr int kCacheLayout = 2;
constexpr int64_t kSumBytes = sizeof(uint32_t);

/// Never 0, which a hole reads as.
uint32_t sumOfBlock(Bytes block) {
  return std::max<uint32_t>(crc32_z(0, block.data(), block.size()), 1);
}

/// The name comes from a hash, so nothing that a server says can lead outside the folder. Empty if the folder
/// cannot be written to, which only costs the next program a download.
std::string cachePathFor(const std::string& identity, int64_t size) {
  const auto folder = rangeCacheFolder();
  if (identity.empty() || !folder || makeFolders(*folder) || !makeFolderPrivate(*folder)) return {};
  Digest digest;
  digest.add(asBytes(fmt::format("{} {} {} {}", kCacheLayout, size, networkTuning().blockBytes, identity)));
  return (*folder / (digest.finish() += kRangesEnding)).string();
}

/// The cache is trimmed when its last file closes.
std::shared_ptr<void> useOfCache() {
  static std::mutex mutex;
  static std::weak_ptr<void> current;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<void> use = current.lock();
  if (!use)
    current = use =
        std::shared_ptr<void>(nullptr, [](void* /*nothing*/) { trimRangeCache(networkTuning().cacheBytes); });
  return use;
}

/// The one that was used longest ago comes first.
std::vector<Path> cachedFiles() {
  const auto folder = rangeCacheFolder();
  if (!folder) return {};
  std::vector<std::pair<int64_t, Path>> byAge;
  forEachNameIn(*folder, [&](const std::string& name) {
    if (const Path file = *folder / name; name.ends_with(kRangesEnding))
      byAge.emplace_back(FileStamp::of(file).value_or(FileStamp()).modifiedNanoseconds, file);
    return true;
  });
  std::ranges::sort(byAge);
  std::vector<Path> files(byAge.size());
  std::ranges::transform(byAge, files.begin(), [](const auto& file) { return file.second; });
  return files;
}

}  // namespace

CachedRanges::CachedRanges(const std::string& identity, int64_t size)
    : size_(size),
      blockBytes_(networkTuning().blockBytes),
      blocks_(divideRoundingUp(size, blockBytes_)),
      use_(useOfCache()),
      path_(cachePathFor(identity, size)),
      file_(File::scratch(path_, size + (blocks_ + 1) * kSumBytes)),
      mapping_(file_, size + (blocks_ + 1) * kSumBytes) {}

void CachedRanges::remove() const {
  removeEntry(path_);
}

uint32_t CachedRanges::storedSumOf(int64_t block) const {
  return loadNumber<uint32_t>(&mapping_.bytes()[size_ + block * kSumBytes]);
}

bool CachedRanges::has(int64_t block) const {
  if (!seemsToHave(block)) return false;
  // A read call leaves no pages behind in this program's memory.
  std::vector<uint8_t> copy(std::min(blockBytes_, size_ - block * blockBytes_));
  return file_.read(block * blockBytes_, copy) == copy.size() && sumOfBlock(copy) == storedSumOf(block);
}

bool CachedRanges::acceptsVersion(const std::string& version) const {
  if (version.empty()) return true;
  const uint32_t sum = sumOfBlock(asBytes(version));
  // Its place is after the sum of the last block.
  if (storedSumOf(blocks_) == 0)
    file_.write(size_ + blocks_ * kSumBytes, {reinterpret_cast<const uint8_t*>(&sum), kSumBytes});
  return storedSumOf(blocks_) == sum;
}

void CachedRanges::store(int64_t firstBlock, Bytes bytes) const {
  std::vector<uint32_t> sums;
  for (int64_t done = 0; done < std::ssize(bytes); done += blockBytes_)
    sums.push_back(sumOfBlock(bytes.subspan(done, std::min(blockBytes_, std::ssize(bytes) - done))));
  file_.write(firstBlock * blockBytes_, bytes);
  file_.write(size_ + firstBlock * kSumBytes,
              {reinterpret_cast<const uint8_t*>(sums.data()), sums.size() * kSumBytes});

  static std::atomic<int64_t> sinceTrimming = 0;
  sinceTrimming += std::ssize(bytes);
  if (sinceTrimming < networkTuning().cacheBytes / 16) return;
  sinceTrimming = 0;
  trimRangeCache(networkTuning().cacheBytes);
}

std::optional<Path> rangeCacheFolder() {
  const auto folder = userCacheFolder();
  return folder ? std::optional(*folder / "tensorloupe/ranges") : std::nullopt;
}

int64_t rangeCacheBytes() {
  int64_t bytes = 0;
  for (const Path& file : cachedFiles()) bytes += diskBytesOf(file);
  return bytes;
}

int64_t trimRangeCache(int64_t mostBytes) {
  const int64_t before = rangeCacheBytes();
  int64_t left = before;
  for (const Path& file : left > mostBytes || mostBytes == 0 ? cachedFiles() : std::vector<Path>()) {
    const int64_t bytes = diskBytesOf(file);
    if (removeEntry(file)) left -= bytes;
    if (left <= mostBytes && mostBytes > 0) break;
  }
  return before - left;
}

}  // namespace loupe
