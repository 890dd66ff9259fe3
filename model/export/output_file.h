#pragma once

#include <functional>
#include <iosfwd>
#include <string>

namespace loupe {

/// Writes a file whole or not at all, and never over a checkpoint. Throws an Error that names the path.
void writeOutputFile(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace loupe
