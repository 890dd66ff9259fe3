#pragma once

#include "model/meaning/open/model.h"

/// An engine runs models, in a child process that is called its probe. docs/running.md describes the
/// exchange.
namespace loupe {

struct Engine {
  /// That of its folder: "llama.cpp", "transformers", or one of the user's.
  std::string name;

  Path probe() const;
  bool isSetUp() const;
  /// "llama.cpp 0.4.1". It starts the probe, and throws an Error if that fails.
  std::string version(const std::stop_token& stop) const;
  bool isLlamaCpp() const { return name == "llama.cpp"; }
  bool isTransformers() const { return name == "transformers"; }
  bool operator==(const Engine&) const = default;
};

/// Stands in for the command to set up.
inline constexpr const char* kNoWayToSetUp =
    "this installation has no script to set engines up; on Linux, run packaging/engines.sh from the sources";

/// The two usual ones whether they are set up or not, and then the user's own.
std::vector<Engine> knownEngines();
Engine usualEngineFor(const Checkpoint& checkpoint);
/// For a shell. It sets up those of these that are missing, and is empty if none is, or if this system has no
/// script for it.
std::string commandToSetUp(std::span<const Engine> engines);
/// Throws an Error that names those that are missing, and says how to set them up.
void requireSetUp(std::span<const Engine> engines);

}  // namespace loupe
