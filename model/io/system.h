#pragma once

#include <string>

namespace loupe {

/// The cores that this process may use.
int availableCores();

bool isErrorStreamATerminal();

/// As a shell matches a whole name.
bool matchesGlob(const std::string& glob, const std::string& name);

}  // namespace loupe
