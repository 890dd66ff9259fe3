#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace loupe::cli {

struct Console {
  std::ostream& out;
  std::ostream& err;
  bool showsProgress = false;
};

/// Runs tensorloupe-cli on its arguments, without the program's name, and returns the exit code.
int run(const std::vector<std::string>& arguments, const Console& console);

}  // namespace loupe::cli
