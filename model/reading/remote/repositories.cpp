#include "model/reading/remote/repositories.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "model/base/io/download_context.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/tensor/shape.h"
#include "model/base/text/quoting.h"
#include "model/base/text/text.h"
#include "model/reading/remote/hub_listing.h"
#include "model/reading/remote/quantisation_tag.h"
#include "model/reading/remote/remote_file.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

/// Values that take a request to make. No lock is held meanwhile, so that a cancel never waits for another
/// job.
template <class Value>
class Memo {
public:
  template <class Make>
  std::shared_ptr<Value> get(const std::string& key, const Make& make) {
    if (const std::scoped_lock lock(mutex_); values_.contains(key)) return values_.at(key);
    std::shared_ptr<Value> made = make();
    const std::scoped_lock lock(mutex_);
    return values_.try_emplace(key, std::move(made)).first->second;
  }

  void forget(const std::function<bool(const std::string& key)>& isMeant) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(values_, [&](const auto& each) { return isMeant(each.first); });
  }

private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Value>> values_;
};

FileStamp stampFor(std::string_view identity, int64_t size, bool isFolder = false) {
  return {.inode = std::hash<std::string_view>()(identity), .size = size, .isFolder = isFolder};
}

/// A file of the Hugging Face cache, under its address.
class DownloadedFile final : public SourceFile {
public:
  DownloadedFile(std::string path, std::shared_ptr<SourceFile> file, std::string sha256)
      : path_(std::move(path)), file_(std::move(file)), sha256_(std::move(sha256)) {}

  const std::string& path() const override { return path_; }
  int64_t size() const override { return file_->size(); }
  const Buffer& header() const override { return file_->header(); }
  void releaseHeader() override { file_->releaseHeader(); }
  std::shared_ptr<const File> openFile() const override { return file_->openFile(); }
  void verifyUnchanged() const override { file_->verifyUnchanged(); }
  std::string knownHash() const override { return sha256_; }

private:
  ByteView makeView(ByteRange range, const std::stop_token& stop) const override {
    return file_->view(range, stop);
  }

  std::string path_;
  std::shared_ptr<SourceFile> file_;
  std::string sha256_;
};

/// A hash covers a whole file. Side files are read whole anyway, but of weights often only the header is.
bool isVerifiedOnArrival(const std::string& path, const HubListing::Entry& file) {
  if (file.hash.empty() || file.size == 0 || file.size > limits::kHeaderBytes.most) return false;
  const std::string extension = lowerCase(Path(path).extension().string());
  if (isAmong(extension, ".json .jinja .txt .model .spm .tiktoken .codes .py .md .yaml .yml")) return true;
  return !file.hasSha256 && file.size <= networkTuning().firstBytes;
}

class HubFiles final : public Repository {
public:
  bool isRemote() const override { return true; }

  std::vector<Path> list(const Path& folder) const override {
    const auto [address, listing] = find(folder);
    std::vector<std::string> names;
    if (const auto found = listing->folders.find(address.path); found != listing->folders.end())
      std::ranges::copy_if(found->second, std::back_inserter(names),
                           [](const std::string& name) { return !name.starts_with('.'); });
    std::ranges::sort(names, naturalLess);
    std::vector<Path> paths(names.size());
    std::ranges::transform(names, paths.begin(), [&](const std::string& name) { return folder / name; });
    return paths;
  }

  std::optional<FileStamp> stamp(const Path& path) const override {
    const auto [address, listing] = find(path);
    if (listing->folders.contains(address.path)) return stampFor(address.path, 0, true);
    const auto file = listing->files.find(address.path);
    if (file == listing->files.end()) return std::nullopt;
    return stampFor(file->second.hash.empty() ? listing->commit : file->second.hash, file->second.size);
  }

  std::shared_ptr<SourceFile> open(const Path& path) const override {
    const auto [address, listing] = find(path);
    const auto found = listing->files.find(address.path);
    if (found == listing->files.end() && !listing->hubFailure.empty())
      throw Error("it is not in the Hugging Face cache, and {}", listing->hubFailure);
    if (found == listing->files.end()) throw Error("the repository has no such file");
    const HubListing::Entry& file = found->second;
    const std::string sha256 = file.hasSha256 ? file.hash : "";
    if (file.downloaded)
      return std::make_shared<DownloadedFile>(path.string(), localFiles().open(*file.downloaded), sha256);
    const std::string url = urlOfFile(address, listing->commit, address.path);
    // With the server in it, no other can plant bytes under this one's hash.
    const std::string identity = file.hash.empty() ? url : hubEndpoint() + ' ' + file.hash;
    return openRemoteFile(
        {.path = path.string(),
         .url = std::make_shared<RangedUrl>(url, RangedUrl::Expected{file.size, file.hash, true}),
         .size = file.size,
         .identity = identity,
         .hash = {file.hash, !file.hasSha256},
         .isFetchedWhole = isVerifiedOnArrival(address.path, file)});
  }

  std::string caveatOn(const Path& path) const override {
    const auto [address, listing] = find(path);
    if (listing->hubFailure.empty()) return {};
    return fmt::format(
        "this is the snapshot {} in the Hugging Face cache, which may be out of date or lack files, "
        "since {}",
        listing->commit.substr(0, 7), listing->hubFailure);
  }

  std::string addressOfTagged(const std::string& location) const {
    auto [address, listing] = find(location);
    address.path = fileWithTag(*listing, std::exchange(address.tag, {}));
    return address.text();
  }

  void forget(const std::string& location) const {
    listings_.forget([key = keyOf(addressOf(location))](const std::string& each) { return each == key; });
  }

private:
  static HubAddress addressOf(const Path& path) {
    if (!path.string().starts_with("hf://")) return {};
    HubAddress address = HubAddress::from(path.string()).value_or(HubAddress());
    address.path = Path(address.path).tidied().string();
    if (address.path == "." || address.path.ends_with('/')) address.path.pop_back();
    return address;
  }

  static std::string keyOf(const HubAddress& address) {
    return HubAddress{address.repository, address.revision}.text();
  }

  std::pair<HubAddress, std::shared_ptr<const HubListing>> find(const Path& path) const {
    const HubAddress address = addressOf(path);
    if (address.repository.empty())
      return {address, std::make_shared<const HubListing>(HubListing{.folders = {}})};
    return {address, listings_.get(keyOf(address), [&] {
              return std::make_shared<const HubListing>(listRepository(address));
            })};
  }

  mutable Memo<const HubListing> listings_;
};

/// Files on any other web server.
class WebFiles final : public Repository {
public:
  bool isRemote() const override { return true; }
  std::vector<Path> list(const Path& /*folder*/) const override { return {}; }
  bool listsFolders() const override { return false; }
  std::string nameOf(const Path& file) const override {
    return Path(withoutQuery(file.string())).filename().string();
  }

  /// A query may be the key to the whole folder.
  Path beside(const Path& file, std::string_view name) const override {
    const std::string& url = file.string();
    const std::string_view bare = withoutQuery(url);
    return fmt::format("{}{}{}", bare.substr(0, bare.rfind('/') + 1), percentEncoded(name, true),
                       url.substr(bare.size()));
  }

  std::optional<FileStamp> stamp(const Path& path) const override {
    if (originOf(path.string()).empty()) return std::nullopt;
    const auto file = files_.get(path.string(), [&] { return reach(path.string(), false); });
    return file ? std::optional(file->stamp) : std::nullopt;
  }

  std::shared_ptr<SourceFile> open(const Path& path) const override {
    if (originOf(path.string()).empty()) throw Error("it is not on that server");
    const auto file = files_.get(path.string(), [&] { return reach(path.string(), false); });
    if (file) return file->source;
    // Once more, for the server's own reason.
    try {
      return reach(path.string(), true)->source;
    } catch (const NetworkFailure& failure) {
      throw Error(std::string(failure.what()));
    }
  }

  void forget(const std::string& location) const {
    files_.forget(
        [origin = originOf(location)](const std::string& each) { return originOf(each) == origin; });
  }

private:
  struct Reached {
    std::shared_ptr<SourceFile> source;
    FileStamp stamp;
  };

  static std::shared_ptr<const Reached> reach(const std::string& path, bool mustBeThere) {
    const auto url = std::make_shared<RangedUrl>(path, RangedUrl::Expected());
    const ByteRange first{0, roundedUp(networkTuning().firstBytes, networkTuning().blockBytes)};
    auto start = mustBeThere ? url->read(first, DownloadContext::currentStop())
                             : url->readIfThere(first, DownloadContext::currentStop());
    if (!start) return nullptr;
    // Some servers make the tag of the file's time, so the header must agree as well.
    const std::string identity =
        url->strongTag().empty() ? "" : fmt::format("{} {} {}", path, url->strongTag(), *start);
    return std::make_shared<const Reached>(Reached{openRemoteFile({.path = path,
                                                                   .url = url,
                                                                   .size = url->size(),
                                                                   .identity = identity,
                                                                   .start = *std::move(start)}),
                                                   stampFor(identity, url->size())});
  }

  mutable Memo<const Reached> files_;
};

const HubFiles& hubFiles() {
  static const HubFiles kFiles;
  return kFiles;
}

const WebFiles& webFiles() {
  static const WebFiles kFiles;
  return kFiles;
}

}  // namespace

const Repository& repositoryOf(const std::string& location) {
  if (!isAddress(location)) return localFiles();
  if (location.starts_with("hf:")) return hubFiles();
  return webFiles();
}

std::string withTagResolved(const std::string& location) {
  const auto address = location.starts_with("hf:") ? HubAddress::from(location) : std::nullopt;
  return address && !address->tag.empty() ? hubFiles().addressOfTagged(location) : location;
}

void forgetAddress(const std::string& location) {
  if (location.starts_with("hf:")) return hubFiles().forget(location);
  if (isAddress(location)) webFiles().forget(location);
}

}  // namespace loupe
