#include "model/meaning/adapter/block_grid.h"

#include <fmt/ranges.h>
#include <re2/re2.h>
#include <algorithm>
#include <ranges>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Sorts as the blocks run.
struct BlockKey {
  bool isInDenoiser = true;
  std::string slot;
  size_t line = 0;
  /// A resampler has only its level's number, and comes last in that level.
  std::vector<int> numbers;

  auto operator<=>(const BlockKey&) const = default;
};

BlockKey blockKeyOf(const Place& place, const std::vector<const SignatureLine*>& lines) {
  BlockKey key{roleOfSlot(place.slot) != kTextEncoder,
               place.slot.empty() ? std::string(kDenoiser) : place.slot};
  std::array<re2::StringPiece, 8> groups;
  const std::string name = place.inner + '.';
  while (key.line < lines.size() &&
         !lines[key.line]->pattern->Match(name, 0, name.size(), re2::RE2::ANCHOR_BOTH, groups.data(),
                                          groups.size()))
    ++key.line;
  if (key.line == lines.size()) return {.slot = "~", .line = key.line};
  for (const re2::StringPiece& group : groups | std::views::drop(1))
    if (const auto number = parseNumber<int>({group.data(), group.size()})) key.numbers.push_back(*number);
  key.numbers.push_back(INT_MAX);
  return key;
}

BlockGrid::Block blockFor(const BlockKey& key, const std::vector<const SignatureLine*>& lines) {
  if (key.line == lines.size()) return {.group = "Rest", .isOutside = true};
  const std::string number = key.slot.substr(roleOfSlot(key.slot).size());
  return {lines[key.line]->label + (number.empty() ? "" : ' ' + number.substr(1)),
          fmt::format("{}", fmt::join(key.numbers.begin(), key.numbers.end() - 1, ".")), key.slot};
}

}  // namespace

BlockGrid arrangeInBlocks(const Adapter& adapter) {
  const auto rows = diffusionConventions().signature.all(SignatureLine::Kind::Row);
  const auto blocks = diffusionConventions().signature.all(SignatureLine::Kind::Block);
  std::map<BlockKey, std::map<size_t, std::vector<int>>> cells;
  std::map<size_t, int> usedRows;
  for (int number = 0; const Adapter::Target& target : adapter.targets) {
    size_t row = rows.size() - 1;
    while (row > 0 &&
           (target.kind == Adapter::Kind::BiasDifference || !rows[row]->matches(target.place.inner)))
      --row;
    // The first line takes all that the others leave, and is shown last.
    if (row == 0) row = rows.size();
    usedRows[row] = 0;
    cells[blockKeyOf(target.place, blocks)][row].push_back(number++);
  }
  BlockGrid grid;
  for (auto& [row, position] : usedRows) {
    position = static_cast<int>(grid.rows.size());
    grid.rows.push_back(rows[row % rows.size()]->label);
  }
  for (auto& [key, byRow] : cells) {
    BlockGrid::Block& block = grid.blocks.emplace_back(blockFor(key, blocks));
    for (auto& [row, targets] : byRow) block.cells[usedRows[row]] = std::move(targets);
  }
  return grid;
}

}  // namespace loupe
