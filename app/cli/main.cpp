#include <iostream>

#include "app/cli/command_line.h"
#include "model/base/io/system.h"

int main(int argc, char** argv) {
  loupe::prepareStandardStreams();
  const std::vector<std::string> words = loupe::argumentsOfProgram(argc, argv);
  return loupe::cli::run({words.begin() + 1, words.end()},
                         {std::cout, std::cerr, loupe::isErrorStreamATerminal()});
}
