#include "model/base/io/failure.h"

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

std::string systemReason(std::error_code failure) {
  return lowerCase(failure.message());
}

void throwIfMachineLimit(std::error_code failure) {
  using enum std::errc;
  for (const std::errc limit : {not_enough_memory, too_many_files_open, too_many_files_open_in_system,
                                resource_unavailable_try_again})
    if (failure == limit)
      throw MachineLimit(systemReason(failure) +
                         "; this machine's limits are too low (on Linux, see ulimit)");
}

void throwSystemError(fmt::format_string<std::string> pattern) {
  const std::error_code failure = lastFailure();
  throwIfMachineLimit(failure);
  throw Error(fmt::format(pattern, systemReason(failure)));
}

}  // namespace loupe
