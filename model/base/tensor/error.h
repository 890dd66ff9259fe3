#pragma once

#include <fmt/format.h>
#include <source_location>
#include <stdexcept>

namespace loupe {

/// A job that cannot be done. The message is for the user and names the cause.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;

  template <class First, class... Rest>
  Error(fmt::format_string<const First&, const Rest&...> pattern, const First& first, const Rest&... rest)
      : runtime_error(fmt::format(pattern, first, rest...)) {}
};

/// The file is no longer the one that was opened, so nothing read from it can be trusted.
class FileChanged : public Error {
public:
  explicit FileChanged(const std::string& cause) : Error(cause + "; open it again"), cause(cause) {}

  std::string cause;
};

/// The machine lacks memory, disk space or the like. It is no Error, so that nothing blames a model for it.
class MachineLimit : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// For the user.
inline std::string messageOf(const std::exception& failure) {
  return dynamic_cast<const std::bad_alloc*>(&failure) ? "there is not enough memory" : failure.what();
}

/// Thrown out of a job that was asked to stop.
class Cancelled : public std::exception {};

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
