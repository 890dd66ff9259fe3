#pragma once

#include <QString>
#include <set>

#include "tests/support/files.h"

namespace loupe::test {

/// Writes out what llama.cpp's converter made for tests/data/make_families.py. Returns each
/// "ARCHITECTURE/CASE", a folder that holds `source` and `converted.gguf`.
std::set<QString> unpackFamilyFixtures(const Folder& folder);

}  // namespace loupe::test
