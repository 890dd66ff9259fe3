#include <unistd.h>
#include <iostream>

#include "app/cli/command_line.h"

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return loupe::cli::run({argv + 1, argv + argc}, {std::cout, std::cerr, ::isatty(STDERR_FILENO) == 1});
}
