#pragma once

#include <fmt/format.h>
#include <string>
#include <system_error>

namespace loupe {

/// Why this thread's last call of the system failed.
std::error_code lastFailure();
/// In lower case.
std::string systemReason(std::error_code failure = lastFailure());
/// Throws a MachineLimit if the failure stands for one.
void throwIfMachineLimit(std::error_code failure);
/// The same for the last failed call, and otherwise an Error with its reason within the pattern.
[[noreturn]] void throwSystemError(fmt::format_string<std::string> pattern);

}  // namespace loupe
