#include <iostream>

#include "app/cli/command_line.h"
#include "model/base/io/system.h"

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return loupe::cli::run({argv + 1, argv + argc}, {std::cout, std::cerr, loupe::isErrorStreamATerminal()});
}
