#include "model/reading/remote/hub_listing.h"

#include <re2/re2.h>
#include <algorithm>
#include <ranges>

#include "model/base/io/download_context.h"
#include "model/base/io/user_folders.h"
#include "model/base/json/json_tree.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/quoting.h"
#include "model/base/text/text.h"
#include "model/reading/remote/request.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

enum class Patience : uint8_t { TriesAgain, TriesOnce };

constexpr int kMostPages = 1000;
/// Far more than the Hub allows, and within what can be mapped.
constexpr int64_t kLargestHubFile = int64_t{1} << 43;

bool isHexHash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool isPlainPath(std::string_view path) {
  return path.find('\0') == std::string_view::npos && path.size() < 4096 &&
         std::ranges::none_of(
             split(path, '/'),
             [](std::string_view part) { return part.empty() || part == "." || part == ".."; });
}

/// "models/org/name"
std::string kindAndName(const HubAddress& address) {
  const bool namesKind =
      address.repository.starts_with("datasets/") || address.repository.starts_with("spaces/");
  return (namesKind ? "" : "models/") + address.repository;
}

std::optional<Path> cacheFolderOf(const HubAddress& address) {
  std::string name = kindAndName(address);
  re2::RE2::GlobalReplace(&name, "/", "--");
  const auto cache = huggingFaceCache();
  return cache ? std::optional(*cache / name) : std::nullopt;
}

void addFile(HubListing& listing, const std::string& path, HubListing::Entry entry) {
  limits::kFolderEntries.enforce(listing.files.size() + 1);
  listing.files[path] = std::move(entry);
  for (std::string_view inner = path; !inner.empty();) {
    const size_t slash = inner.rfind('/');
    const std::string_view folder = inner.substr(0, slash == std::string_view::npos ? 0 : slash);
    if (!listing.folders[std::string(folder)].emplace(inner.substr(slash + 1)).second) return;
    inner = folder;
  }
}

void addListed(HubListing& listing, const JsonTree& item, const std::optional<Path>& cache) {
  if (item["type"].text() != "file") return;
  const std::string path(item["path"].text());
  const int64_t size = statedWhole(item["size"].value).value_or(-1);
  if (!isPlainPath(path)) throw Error("'{}' is no path within a repository", printable(path, 200));
  if (size < 0 || size > kLargestHubFile) throw Error("it gives no usable size for {}", printable(path, 200));
  const std::string_view ofLfs = item["lfs"]["oid"].text();
  const std::string_view hash = ofLfs.empty() ? item["oid"].text() : ofLfs;
  HubListing::Entry entry{size, std::string(isHexHash(hash) ? hash : ""),
                          isHexHash(ofLfs) && ofLfs.size() == 64};
  const Path blob = cache.value_or(Path()) / "blobs" / entry.hash;
  if (const auto stamp = cache && !entry.hash.empty() ? localFiles().stamp(blob) : std::nullopt;
      stamp && stamp->size == size)
    entry.downloaded = blob;
  addFile(listing, path, std::move(entry));
}

std::string nextPageOf(const Answer& answer) {
  static const re2::RE2 kNext(R"(<([^>]*)>[^,]*rel="?next)", re2::RE2::Latin1);
  std::string url;
  if (!re2::RE2::PartialMatch(answer.header("link"), kNext, &url)) return {};
  if (url.starts_with('/') && !url.starts_with("//")) url.insert(0, originOf(answer.url));
  requireSafeStep(answer.url, url);
  return url;
}

HubListing listFiles(const HubAddress& address, std::string_view revision) {
  HubListing listing;
  const auto cache = cacheFolderOf(address);
  WebRequest request{.url = fmt::format("{}/api/{}/tree/{}?recursive=true", hubEndpoint(),
                                        kindAndName(address), percentEncoded(revision, false)),
                     .mayHaveToken = true,
                     .mostBytes = limits::kHeaderBytes.most};
  for (int page = 0; !request.url.empty(); ++page) {
    const Answer answer = send(request, DownloadContext::currentStop());
    if (!answer.isSuccess()) throwRefusal(answer);
    if (answer.isOverlong || page == kMostPages) throw Error("it does not end");
    addListedPage(listing, answer.body, cache);
    request.url = nextPageOf(answer);
    // Another server must not be able to steer the token back to the Hub either.
    request.mayHaveToken = request.mayHaveToken && originOf(answer.url) == originOf(hubEndpoint());
  }
  return listing;
}

/// The Hub names it in each answer about a file, even one that is not there. Empty if it does not.
std::string commitNamedFor(const HubAddress& address, std::string_view path, Patience patience) {
  const Answer answer = send({.url = urlOfFile(address, address.revision, path),
                              .mayHaveToken = true,
                              .wantsBody = false,
                              .isTriedAgain = patience == Patience::TriesAgain},
                             DownloadContext::currentStop());
  const bool isOnlyAbsent =
      answer.status == 404 && !containsAny(answer.header("x-error-code"), "Repo Revision");
  if (answer.status >= 400 && !isOnlyAbsent) throwRefusal(answer);
  const std::string commit = answer.hubHeader("x-repo-commit");
  return isHexHash(commit) ? commit : "";
}

std::string commitOf(const HubAddress& address, Patience patience) {
  if (std::string commit = commitNamedFor(address, "config.json", patience); !commit.empty()) return commit;
  const HubListing unpinned = listFiles(address, address.revision);
  if (unpinned.files.empty()) throw NetworkFailure("the repository is empty");
  std::string commit = commitNamedFor(address, unpinned.files.begin()->first, patience);
  if (commit.empty())
    throw NetworkFailure("the server does not say which commit its files are of; is HF_ENDPOINT a Hub?");
  return commit;
}

void addDownloaded(HubListing& listing, const Path& folder, const std::string& prefix, int depth) {
  for (const Path& path : localFiles().list(folder)) {
    const std::string name = prefix + path.filename().string();
    const auto stamp = localFiles().stamp(path);
    if (stamp && !stamp->isFolder) addFile(listing, name, {.size = stamp->size, .downloaded = path});
    if (stamp && stamp->isFolder && depth < 16) addDownloaded(listing, path, name + '/', depth + 1);
  }
}

/// It has no files if there is no such snapshot.
HubListing listDownloaded(const HubAddress& address) {
  const Path cache = cacheFolderOf(address).value_or("/nonexistent");
  HubListing listing{address.revision};
  if (const Path reference = cache / "refs" / address.revision;
      staysInFolder(address.revision) && localFiles().stamp(reference))
    listing.commit = trimmed(asText(localFiles().open(reference)->viewAll().bytes).substr(0, 100));
  if (isHexHash(listing.commit)) addDownloaded(listing, cache / "snapshots" / listing.commit, "", 0);
  return listing;
}

/// A snapshot has only the files that some program has asked for, which may be just a config or a tokenizer.
bool hasWeightsAt(const HubListing& snapshot, const HubAddress& address) {
  const std::string place = address.path.substr(0, address.path.find('#'));
  if (snapshot.files.contains(place)) return true;
  return std::ranges::any_of(std::views::keys(snapshot.files), [&](const std::string& path) {
    const bool isWanted = (place.empty() || path.starts_with(place + '/')) &&
                          lowerCase(path).find(lowerCase(address.tag)) != std::string::npos;
    return isWanted && hasExtensionOfWeights(path);
  });
}

/// Where it cannot make links, as mostly on Windows, huggingface_hub keeps no blobs but the files themselves.
void addCopiesInSnapshot(HubListing& listing, const HubAddress& address) {
  const std::optional<Path> cache = cacheFolderOf(address);
  if (!cache || !isHexHash(listing.commit)) return;
  const Path snapshot = *cache / "snapshots" / listing.commit;
  if (!localFiles().isFolder(snapshot)) return;
  for (auto& [path, entry] : listing.files) {
    if (entry.downloaded || !staysInFolder(path)) continue;
    const Path copy = snapshot / path;
    if (const auto stamp = localFiles().stamp(copy);
        stamp && stamp->isPlainFile() && stamp->size == entry.size)
      entry.downloaded = copy;
  }
}

HubListing listFromHub(const HubAddress& address, Patience patience) {
  const std::string commit = commitOf(address, patience);
  HubListing listing = listFiles(address, commit);
  listing.commit = commit;
  addCopiesInSnapshot(listing, address);
  return listing;
}

}  // namespace

void addListedPage(HubListing& listing, std::string_view page, const std::optional<Path>& cache) {
  const JsonTree list = JsonTree::parseList(page, "it");
  for (const JsonTree& item : list.items) addListed(listing, item, cache);
}

std::string urlOfFile(const HubAddress& address, std::string_view revision, std::string_view path) {
  return fmt::format("{}/{}/resolve/{}/{}", hubEndpoint(), address.repository,
                     percentEncoded(revision, false), percentEncoded(path, true));
}

std::optional<Path> downloadedSnapshotOf(const HubAddress& address) {
  const HubListing snapshot = listDownloaded(address);
  const std::optional<Path> cache = cacheFolderOf(address);
  if (!cache || !hasWeightsAt(snapshot, address)) return std::nullopt;
  return *cache / "snapshots" / snapshot.commit;
}

HubListing listRepository(const HubAddress& address) try {
  HubListing snapshot = listDownloaded(address);
  if (isHubOffline() && snapshot.files.empty())
    throw NetworkFailure("it is not in the Hugging Face cache, and HF_HUB_OFFLINE forbids the network");
  if (isHubOffline()) return snapshot;
  if (!hasWeightsAt(snapshot, address)) return listFromHub(address, Patience::TriesAgain);
  try {
    return listFromHub(address, Patience::TriesOnce);
  } catch (const ServerUnavailable& failure) {
    snapshot.hubFailure = failure.what();
    return snapshot;
  }
} catch (const Error& error) {
  throw NetworkFailure(fmt::format("the repository's list of files cannot be used: {}", error.what()));
}

}  // namespace loupe
