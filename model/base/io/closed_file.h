#pragma once

#include "model/base/io/repository.h"

namespace loupe {

/// A file that is open only while it is viewed or held, since a process may map only some 65,000 at once. The
/// stamp is the one that it had when its header was read.
std::shared_ptr<const ByteSource> closedFile(const Repository& repository, std::string path, FileStamp stamp);

}  // namespace loupe
