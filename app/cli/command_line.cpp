#include "app/cli/command_line.h"

#include <algorithm>
#include <ostream>

#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/answers/profile/load_profile.h"
#include "model/base/text/text.h"

namespace loupe::cli {
namespace {

constexpr int kCouldNotRun = 2;

std::string_view helpOnThreads(const Command& command) {
  static const std::string kOfProfile =
      fmt::format("use N threads (default: every core, but at most {})", kMostUnaskedLoadThreads);
  if (command.name == "profile") return kOfProfile;
  return "use N threads (default: every core)";
}

std::string usageOf(const Command& command) {
  std::string usage(command.name);
  for (const std::string_view part : {command.operands, command.neededFlag})
    if (!part.empty()) usage += fmt::format(" {}", part);
  return usage;
}

std::vector<Command> allCommands() {
  std::vector<Command> commands{infoCommand(),     dumpCommand(),   statsCommand(),    checkCommand(),
                                compareCommand(),  mixCommand(),    profileCommand(),  channelsCommand(),
                                spectrumCommand(), seriesCommand(), promptCommand(),   probeCommand(),
                                enginesCommand(),  memoryCommand(), familiesCommand(), editCommand(),
                                cacheCommand()};
  for (Command& command : commands) {
    command.flags.insert(command.flags.end(), {{"json", "", "print one JSON object instead of text"},
                                               {"threads", "N", helpOnThreads(command)},
                                               {"help", "", "show this text"}});
    if (!command.operands.empty() && command.name != "series")
      command.flags.insert(command.flags.end(),
                           {{"read-as", "DTYPE", "read arrays whose type NumPy lost as this, such as BF16"},
                            {"download", "", "allow more than 256 MB to be fetched from an address"}});
  }
  return commands;
}

void printOverview(const std::vector<Command>& commands, std::ostream& out) {
  out << "Looks inside and fixes GGUF, safetensors, PyTorch, NumPy and ONNX files.\n\nUsage: tensorloupe-cli "
         "COMMAND ...\n\n";
  TextTable table("<<");
  for (const Command& command : commands) table.add({usageOf(command), std::string(command.summary)});
  table.print(out, "  ");
  out << "\nPATH, A or B is a file, any shard of a set, an index file or a model's folder.\n"
         "It may also be hf://ORG/NAME[@REVISION][/FILE], hf://ORG/NAME:QUANTISATION,\n"
         "or the http(s) address of a file or of a page on the Hub.\n"
         "'tensorloupe-cli COMMAND --help' lists a command's flags; '--version' prints the version.\n";
}

void printHelp(const Command& command, std::ostream& out) {
  out << "Usage: tensorloupe-cli " << usageOf(command) << " [flags]\n\n" << command.summary << ".\n\n";
  TextTable table("<<");
  for (const Flag& flag : command.flags)
    table.add({fmt::format("--{} {}", flag.name, flag.value), std::string(flag.help)});
  table.print(out, "  ");
}

int runCommand(const Command& command, const std::vector<std::string>& words, const Console& console) {
  const Arguments arguments({words.begin() + 1, words.end()}, command.flags);
  if (arguments.has("help")) {
    printHelp(command, console.out);
    return 0;
  }
  auto operands = split(command.operands, ' ');
  std::erase(operands, "");
  const size_t required =
      std::ranges::count_if(operands, [](auto operand) { return !operand.starts_with('['); });
  const size_t given = arguments.operands().size();
  if (given < required) throw UsageError("{} is missing", operands[given]);
  if (given > operands.size() && !command.operands.ends_with("..."))
    throw UsageError("unexpected argument '{}'", printable(arguments.operands()[operands.size()]));
  Invocation invocation(arguments, console);
  try {
    return command.run(invocation);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    if (invocation.subject().empty()) throw;
    throw Error("{}: {}", printable(invocation.subject()), messageOf(error));
  }
}

int dispatch(const std::vector<std::string>& arguments, const Console& console) {
  const std::vector<Command> commands = allCommands();
  if (arguments.empty()) {
    printOverview(commands, console.err);
    return kCouldNotRun;
  }
  const std::string& name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") {
    printOverview(commands, console.out);
    return 0;
  }
  if (name == "--version") {
    console.out << "tensorloupe-cli " LOUPE_VERSION "\n";
    return 0;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end())
    throw Error("there is no command '{}'; see 'tensorloupe-cli --help'", printable(name));
  try {
    return runCommand(*command, arguments, console);
  } catch (const UsageError& error) {
    throw Error("{}; see 'tensorloupe-cli {} --help'", error.what(), name);
  }
}

}  // namespace

int run(const std::vector<std::string>& arguments, const Console& console) {
  surviveFileSizeLimit();
  try {
    const int exitCode = dispatch(arguments, console);
    if (!console.out.flush()) throw Error("the output could not be written");
    return exitCode;
  } catch (const std::exception& error) {
    console.err << "tensorloupe-cli: " << messageOf(error) << '\n';
    return kCouldNotRun;
  }
}

}  // namespace loupe::cli
