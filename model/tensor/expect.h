#pragma once

#include <fmt/format.h>
#include <source_location>
#include <stdexcept>

namespace loupe {

/// States what the program itself must see to, whatever a file holds. It is on in release builds. What it
/// throws is no Error, so it ends the job and is never reported as a fault of the model.
inline void expect(bool holds, const char* rule,
                   std::source_location where = std::source_location::current()) {
  if (holds) return;
  const std::string_view file = where.file_name();
  throw std::logic_error(fmt::format("a fault in Tensorloupe: expected {} ({}:{})", rule,
                                     file.substr(file.rfind('/') + 1), where.line()));
}

}  // namespace loupe
