#include "views/views/adapter/block_map.h"

#include <QPainter>
#include <algorithm>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kGroupGap = 8;
constexpr int kNarrowestBlock = 2;
constexpr int kWidestBlock = 32;
constexpr int kLowestRow = 9;
/// Blocks of one LoRA commonly differ by this much.
constexpr double kNotableFactor = 2;

}  // namespace

void BlockMap::display(BlockGrid grid, UpdateColoursPtr colours) {
  grid_ = std::move(grid);
  colours_ = std::move(colours);
  strengths_ = strengthsOf(grid_, [this](int target) { return colours_->measureOf(target); });
  groups_.assign(grid_.blocks.size(), 0);
  for (size_t i = 1; i < groups_.size(); ++i)
    groups_[i] = groups_[i - 1] + (grid_.blocks[i].group == grid_.blocks[i - 1].group ? 0 : 1);
  // A text encoder has many layers, and matters less.
  edges_.assign(1, 0);
  for (const BlockGrid::Block& block : grid_.blocks)
    edges_.push_back(edges_.back() + (roleOfSlot(block.slot) == kTextEncoder ? 1 : 2));
  titleWidth_ = fontMetrics().horizontalAdvance(tr("Whole block"));
  for (const std::string& row : grid_.rows)
    titleWidth_ = std::max(titleWidth_, fontMetrics().horizontalAdvance(qt(row)));
  titleWidth_ += theme::kMargin + theme::kSpacing;
  setMinimumSize(titleWidth_ + kNarrowestBlock * edges_.back() + theme::kMargin +
                     (groups_.empty() ? 0 : groups_.back() * kGroupGap),
                 3 * lineHeight() + kGroupGap + kLowestRow * static_cast<int>(grid_.rows.size()));
  redraw();
}

QString BlockMap::strongestText() const {
  if (!strengths_.strongest) return {};
  const auto [block, factor] = *strengths_.strongest;
  if (factor < kNotableFactor) return tr("No block is twice as strong as the median one");
  return tr("%1 is the strongest block: %2 times the median one")
      .arg(qt(grid_.blocks[block].title()), qt(rounded(factor, 2)));
}

int BlockMap::rowHeight() const {
  const int room = height() - 3 * lineHeight() - kGroupGap;
  return std::clamp(room / std::max(static_cast<int>(grid_.rows.size()), 1), kLowestRow, 2 * lineHeight());
}

QRect BlockMap::rectAt(size_t block, int row) const {
  const int room = width() - titleWidth_ - theme::kMargin - groups_.back() * kGroupGap;
  const double unit = std::clamp<double>(1.0 * room / edges_.back(), kNarrowestBlock, kWidestBlock);
  const int each = qRound(edges_[block + 1] * unit) - qRound(edges_[block] * unit);
  const int left = titleWidth_ + qRound(edges_[block] * unit) + groups_[block] * kGroupGap;
  if (row == kWhole) return {left, 2 * lineHeight() + 2, each - 1, lineHeight()};
  return {left, 3 * lineHeight() + kGroupGap + row * rowHeight(), each - 1, rowHeight() - 1};
}

int BlockMap::strongestIn(const BlockGrid::Block& block) const {
  std::vector<int> all;
  all.reserve(block.cells.size());
  for (const auto& [row, targets] : block.cells) all.push_back(colours_->representativeOf(targets));
  return colours_->representativeOf(all);
}

std::optional<TileMap::Tile> BlockMap::tileAt(QPoint point) const {
  for (size_t number = 0; number < grid_.blocks.size(); ++number) {
    const BlockGrid::Block& block = grid_.blocks[number];
    const auto holds = [&](int row) { return rectAt(number, row).adjusted(0, 0, 1, 1).contains(point); };
    const std::optional<double>& strength = strengths_.ofBlocks[number];
    if (holds(kWhole))
      return Tile{rectAt(number, kWhole), strongestIn(block),
                  qt(block.title()) +
                      (strength ? tr("\n%1, over all its targets").arg(colours_->textOf(*strength)) : "")};
    for (const auto& [row, targets] : block.cells) {
      if (!holds(row)) continue;
      const int target = colours_->representativeOf(targets);
      return Tile{rectAt(number, row), target,
                  colours_->describe(target) +
                      (targets.size() > 1 ? tr("\nThe strongest of %1 here").arg(targets.size()) : "")};
    }
  }
  return std::nullopt;
}

void BlockMap::draw(QPainter& painter, const QRect& /*dirty*/) const {
  if (grid_.blocks.empty()) return;
  for (size_t number = 0; number < grid_.blocks.size(); ++number) {
    colours_->swatchFor(strengths_.ofBlocks[number], palette()).paint(painter, rectAt(number, kWhole));
    for (const auto& [row, targets] : grid_.blocks[number].cells)
      colours_->swatchOf(colours_->representativeOf(targets), palette()).paint(painter, rectAt(number, row));
  }
  drawHeadings(painter);
  drawLabels(painter);
  const auto drawTitle = [&](int row, const QString& title) {
    const QRect cell = rectAt(0, row);
    painter.drawText(theme::kMargin, cell.top(), titleWidth_, cell.height(),
                     Qt::AlignVCenter | Qt::TextDontClip, title);
  };
  painter.setFont(font());
  painter.setPen(palette().color(QPalette::Text));
  drawTitle(kWhole, tr("Whole block"));
  QFont fitting = font();
  if (rowHeight() < lineHeight() - 2) fitting.setPixelSize(rowHeight() - 1);
  painter.setFont(fitting);
  for (int row = 0; row < std::ssize(grid_.rows); ++row) drawTitle(row, qt(grid_.rows[row]));
  painter.setFont(font());
}

void BlockMap::drawHeadings(QPainter& painter) const {
  QFont bold = font();
  bold.setBold(true);
  painter.setFont(bold);
  painter.setPen(palette().color(QPalette::Text));
  int taken = 0;
  for (size_t number = 0; number < grid_.blocks.size(); ++number) {
    if (number > 0 && groups_[number] == groups_[number - 1]) continue;
    const QString title = qt(grid_.blocks[number].group);
    const int length = painter.fontMetrics().horizontalAdvance(title);
    // A narrow group's heading may push the next one along a little.
    const int left = std::max(std::min(rectAt(number, kWhole).left(), width() - length), taken);
    painter.drawText(left, 0, length + 1, lineHeight(), Qt::AlignVCenter, title);
    taken = left + length + kGroupGap / 2;
  }
}

void BlockMap::drawLabels(QPainter& painter) const {
  QRegion taken;
  const auto drawLabel = [&](size_t number) {
    const QString label = qt(grid_.blocks[number].label);
    QRect place(0, lineHeight(), painter.fontMetrics().horizontalAdvance(label) + 6, lineHeight());
    place.moveLeft(rectAt(number, kWhole).center().x() - place.width() / 2 + 1);
    if (taken.intersects(place)) return;
    taken += place;
    painter.drawText(place, Qt::AlignCenter, label);
  };
  // The strongest block has first pick of the room, in the headings' type.
  if (strengths_.strongest && strengths_.strongest->second >= kNotableFactor)
    drawLabel(strengths_.strongest->first);
  painter.setFont(font());
  painter.setPen(theme::faintText(palette()));
  for (size_t number = 0; number < grid_.blocks.size(); ++number) drawLabel(number);
}

}  // namespace loupe
