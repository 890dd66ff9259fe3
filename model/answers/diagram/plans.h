#pragma once

#include <set>

#include "model/answers/diagram/diagram.h"
#include "model/answers/diagram/modules.h"

/// The blocks and conditions of resources/facts/wiring.txt, which explains them.
namespace loupe::diagram {

struct Node {
  enum class Kind : uint8_t { Matrix, Table, Weights, Norm, Filter, Step, Product, Source, End };

  std::string_view slot;
  Kind kind = Kind::Step;
  Part part = Part::Other;
  std::optional<int> lane;
  /// The names of its widths. Empty for one that need agree with no other.
  std::string_view inputs;
  std::string_view outputs;
  std::string title;
  std::vector<std::string_view> sources;

  bool hasWeights() const { return kind <= Kind::Filter; }
};

struct Plan {
  enum class Place : uint8_t { On, Beside, Mixer };

  std::string_view name;
  Place place = Place::On;
  std::vector<std::string_view> condition;
  std::vector<Node> nodes;
};

enum class Where : uint8_t { BeforeLayers, InLayer, AfterLayers, InProjector };

const std::vector<Plan>& plansFor(Where where);
/// The file writes an underscore for a space.
std::string titleFrom(std::string_view word);

/// What the conditions may ask about some modules.
struct Circumstances {
  const Settings& settings;
  /// The slots that are filled around them, and words such as "tower".
  std::set<std::string_view> words;

  bool meet(std::span<const std::string_view> condition, const Modules& modules) const;
  /// Of the conditions under that heading.
  bool meetAny(std::string_view heading, const Modules& modules) const;
};

/// Settles the slots whose meaning depends on the model or on the other modules.
void applyReadings(Modules& modules, const Circumstances& circumstances, const Checkpoint& checkpoint);

}  // namespace loupe::diagram
