#pragma once

#include "model/base/io/repository.h"
#include "model/reading/remote/ranged_url.h"

namespace loupe {

/// What the Hub lists for a file.
struct ListedHash {
  /// Empty if there is none.
  std::string digits;
  /// Otherwise it is the SHA-256 of the file's bytes.
  bool isOfGit = false;

  bool matches(Bytes file) const;
};

struct RemoteOrigin {
  /// What the file is called here.
  std::string path;
  std::shared_ptr<RangedUrl> url;
  int64_t size = 0;
  /// For the cache. It is empty if nothing tells this version of the file from another.
  std::string identity;
  ListedHash hash;
  /// Whether it comes in one piece, which is kept only if it has that hash.
  bool isFetchedWhole = false;
  /// Its first bytes, if they have been read already.
  std::string start;
};

/// A file whose views fetch what is read of them.
std::shared_ptr<SourceFile> openRemoteFile(RemoteOrigin origin);

}  // namespace loupe
