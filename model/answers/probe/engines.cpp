#include "model/answers/probe/engines.h"

#include <algorithm>
#include <set>

#include "model/base/io/child_process.h"
#include "model/base/io/file_system.h"
#include "model/base/io/system.h"
#include "model/base/io/user_folders.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

Path enginesFolder() {
  return userDataFolder() / "tensorloupe/engines";
}

std::vector<std::string> namesOfMissing(std::span<const Engine> engines) {
  std::set<std::string> names;
  for (const Engine& engine : engines)
    if (!engine.isSetUp()) names.insert(engine.name);
  return {names.begin(), names.end()};
}

}  // namespace

Path Engine::probe() const {
  return enginesFolder() / name / fmt::format("probe{}", endingOfPrograms());
}

bool Engine::isSetUp() const {
  return FileStamp::of(probe()).has_value();
}

std::string Engine::version(const std::stop_token& stop) const {
  std::string firstLine;
  const auto keepFirst = [&](std::string_view line) {
    if (firstLine.empty()) firstLine = printable(line, 100);
  };
  const ChildEnd end = runChild({{probe().string()}, "/", keepFirst}, stop);
  if (end.kind != ChildEnd::Kind::Succeeded)
    throw Error("its probe does not start: {}",
                end.lastError.empty() ? end.status : printable(end.lastError, 300));
  return firstLine.empty() ? printable(name) : firstLine;
}

std::vector<Engine> knownEngines() {
  std::vector<Engine> engines{{"llama.cpp"}, {"transformers"}};
  for (const Path& folder : localFiles().list(enginesFolder())) {
    const Engine engine{folder.filename().string()};
    if (engine.isSetUp() && std::ranges::count(engines, engine) == 0) engines.push_back(engine);
  }
  return engines;
}

Engine usualEngineFor(const Checkpoint& checkpoint) {
  return {checkpoint.isGguf() ? "llama.cpp" : "transformers"};
}

std::string commandToSetUp(std::span<const Engine> engines) {
  const std::vector<std::string> missing = namesOfMissing(engines);
  const Path script = resolvedPath(installedDataFolder() / "packaging/engines.sh");
  if (missing.empty() || !FileStamp::of(script)) return {};
  return missing.size() == 1 ? shellCommand({script.string(), missing.front()})
                             : shellCommand({script.string()});
}

void requireSetUp(std::span<const Engine> engines) {
  for (const Engine& engine : engines)
    if (!engine.isSetUp() && std::ranges::count(knownEngines(), engine) == 0)
      throw Error("there is no engine '{}'; its probe would be {}", printable(engine.name),
                  printable(engine.probe().string()));
  const std::vector<std::string> missing = namesOfMissing(engines);
  if (missing.empty()) return;
  const std::string command = commandToSetUp(engines);
  throw Error("{} {} not set up; {}", listed(missing, 2), missing.size() == 1 ? "is" : "are",
              command.empty() ? kNoWayToSetUp : "run " + command);
}

}  // namespace loupe
