#pragma once

#include <string>

namespace loupe::test {

/// Opens a file and does to each tensor what the views would, short of long scans. It returns on any Error,
/// so only a crash, a hang or an exception of another kind gets out.
void exercise(const std::string& path);

/// The same for pairing and merge checks, with the file as a base, as a merged model and as an adapter.
void exerciseComparing(const std::string& path, const std::string& rules = {});

}  // namespace loupe::test
