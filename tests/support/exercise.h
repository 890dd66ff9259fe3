#pragma once

#include <string>

namespace loupe::test {

/// Opens a file and does to each tensor what the views would, short of long scans. It returns on any Error,
/// so only a crash, a hang or an exception of another kind gets out.
void exercise(const std::string& path);

}  // namespace loupe::test
