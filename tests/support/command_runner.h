#pragma once

#include <sstream>

#include "app/cli/command_line.h"

namespace loupe::test {

/// For a test that runs commands, and reads what the last one printed to either stream.
class CommandRunner {
protected:
  int run(const std::vector<std::string>& arguments) {
    std::ostringstream out;
    const int exitCode = cli::run(arguments, {out, out});
    printed_ = out.str();
    return exitCode;
  }

  const std::string& printed() const { return printed_; }

private:
  std::string printed_;
};

}  // namespace loupe::test
