#pragma once

#include <map>
#include <set>

#include "model/base/io/repository.h"
#include "model/reading/remote/address.h"

namespace loupe {

/// The files of a repository at one commit.
struct HubListing {
  struct Entry {
    int64_t size = 0;
    /// The Hub's name for its contents, in hexadecimal digits. Empty if it gives none.
    std::string hash;
    /// Otherwise that is git's hash.
    bool hasSha256 = false;
    /// Set if it is in the Hugging Face cache.
    std::optional<Path> downloaded;
  };

  std::string commit;
  /// By their paths, none of which leaves the repository.
  std::map<std::string, Entry, std::less<>> files;
  /// What lies right in each folder. The top one has an empty path.
  std::map<std::string, std::set<std::string>, std::less<>> folders{{"", {}}};
  /// Why the Hub could not be asked, if this lists a snapshot in the Hugging Face cache for that reason.
  std::string hubFailure;
};

/// With HF_HUB_OFFLINE, or if the Hub is down, it lists what the Hugging Face cache has. Throws a
/// NetworkFailure that says why it cannot.
HubListing listRepository(const HubAddress& address);

/// Its folder in the Hugging Face cache, if that has weights. It uses no network.
std::optional<Path> downloadedSnapshotOf(const HubAddress& address);

/// Adds the files on one page of the Hub's answer. `cache` is the repository's folder in the Hugging Face
/// cache.
void addListedPage(HubListing& listing, std::string_view page, const std::optional<Path>& cache);

std::string urlOfFile(const HubAddress& address, std::string_view revision, std::string_view path);

}  // namespace loupe
