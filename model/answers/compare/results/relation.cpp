#include "model/answers/compare/results/relation.h"

#include <array>

namespace loupe {

std::vector<Relation::Kind> Relation::kinds() const {
  std::vector<Kind> all;
  if (isUnrelated) all.push_back(Kind::Unrelated);
  if (!layers.empty()) all.push_back(Kind::Layers);
  if (direction && !direction->isRemovedFromA) all.push_back(Kind::DirectionRemoved);
  if (training) all.push_back(Kind::FineTune);
  if (update) all.push_back(Kind::LowRank);
  if (tokens) all.push_back(Kind::Tokens);
  return all;
}

std::string_view nameOf(Relation::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"unrelated", "layers", "direction_removed", "fine_tune", "low_rank", "tokens", ""});
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace loupe
