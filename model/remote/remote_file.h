#pragma once

#include "model/io/repository.h"
#include "model/remote/ranged_url.h"

namespace loupe {

struct RemoteOrigin {
  /// What the file is called here.
  std::string path;
  std::shared_ptr<RangedUrl> url;
  int64_t size = 0;
  /// For the cache. It is empty if nothing tells this version of the file from another.
  std::string identity;
  std::string sha256;
  /// Its first bytes, if they have been read already.
  std::string start;
};

/// A file whose views fetch what is read of them.
std::shared_ptr<SourceFile> openRemoteFile(RemoteOrigin origin);

}  // namespace loupe
