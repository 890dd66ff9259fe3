// A child process for tests, on any system. It obeys the lines of the file "orders" beside it, and stands in
// for an engine's probe, whose arguments are the model, the file of ids and the folder for results.
#include <algorithm>
#include <csignal>
#include <iostream>
#include <sstream>
#include <thread>

#include "model/base/io/child_process.h"
#include "model/base/io/file_system.h"
#include "model/base/io/new_file.h"
#include "model/base/io/system.h"

namespace loupe::test {
namespace {

std::string contentOf(const Path& path) {
  return std::string(asText(localFiles().open(path)->viewAll().bytes));
}

void copyTrace(const Path& model, const Path& results) {
  for (const Path& file : localFiles().list(model.parent() / ".traces" / model.filename()))
    NewFile(results / file.filename()).append(asBytes(contentOf(file)));
}

/// It has a scratch folder with a file in it, and a child that sleeps.
void beAParent(const Path& child) {
  const ScratchFolder scratch(".");
  NewFile(scratch.path() / "file").sync();
  runChild({{child.string()}, ".", [](std::string_view line) { std::cout << line << '\n'
                                                                         << std::flush; }},
           {});
}

void obey(std::string_view verb, const std::string& text, const std::vector<std::string>& words) {
  if (verb == "say") std::cout << text << '\n' << std::flush;
  if (verb == "complain") std::cerr << text << '\n';
  if (verb == "exit") std::exit(std::stoi(text));
  if (verb == "exit-if-unasked" && words.size() == 1) std::exit(0);
  if (verb == "raise") std::raise(std::stoi(text));
  if (verb == "crash") __builtin_trap();
  if (verb == "sleep") std::this_thread::sleep_for(std::chrono::minutes(10));
  if (verb == "touch") NewFile(Path(words.at(3)) / text).sync();
  if (verb == "copy-trace") copyTrace(words.at(1), words.at(3));
  if (verb == "count-ids") std::cerr << std::ranges::count(contentOf(words.at(2)), '\n') << '\n';
  if (verb == "start") beAParent(text);
  if (verb == "echo")
    for (const std::string& word : words) std::cout << '<' << word << ">\n";
}

}  // namespace
}  // namespace loupe::test

int main(int argc, char** argv) try {
  using namespace loupe;
  prepareStandardStreams();
  const std::vector<std::string> words = argumentsOfProgram(argc, argv);
  std::istringstream orders(test::contentOf(Path(words.front()).parent() / "orders"));
  for (std::string line; std::getline(orders, line);) {
    const size_t space = line.find(' ');
    test::obey(line.substr(0, space), space == std::string::npos ? "" : line.substr(space + 1), words);
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
