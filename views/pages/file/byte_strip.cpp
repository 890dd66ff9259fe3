#include "views/pages/file/byte_strip.h"

#include <QPainter>

#include "model/base/io/path.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

using Use = ByteRun::Use;

constexpr int kLeastMarkWidth = 3;

const char* nameOf(Use use) {
  return std::array{"header", "tensors", "padding", "gaps", "overlaps", "missing"}[static_cast<size_t>(use)];
}

/// A fault, or the start of a file, must show however few its bytes are.
bool isMarked(const ByteRun& run) {
  return run.use >= Use::Gap || (run.use == Use::Header && run.start == 0);
}

}  // namespace

ByteStrip::ByteStrip() : TileMap(tr("Byte layout")) {
  setFixedHeight(2 * fontMetrics().height());
}

void ByteStrip::display(std::shared_ptr<const Examination> model, const DTypeColours& colours) {
  model_ = std::move(model);
  colours_ = colours;
  lay();
}

void ByteStrip::clear() {
  shown_.clear();
  model_.reset();
}

void ByteStrip::resizeEvent(QResizeEvent* /*event*/) {
  if (model_) lay();
}

void ByteStrip::lay() {
  shown_.clear();
  double all = 0;
  for (const ByteRun& run : model_->layout) all += run.end - run.start;
  // The marks of many shards would otherwise hide their tensors.
  const int headerWidth =
      std::min(kLeastMarkWidth, width() / 8 / static_cast<int>(model_->checkpoint->files.size() + 1));
  double done = 0;
  for (const ByteRun& run : model_->layout) {
    const int left = qRound(done / all * width());
    done += run.end - run.start;
    const int markWidth = run.use == Use::Header ? headerWidth : kLeastMarkWidth;
    const int span = std::max(qRound(done / all * width()) - left, isMarked(run) ? markWidth : 0);
    if (span > 0) shown_.emplace_back(QRect(std::min(left, width() - span), 0, span, height()), &run);
  }
  std::ranges::stable_sort(
      shown_, {}, [](const auto& each) { return std::pair(isMarked(*each.second), each.second->use); });
  redraw();
}

QBrush ByteStrip::brushOf(Use use) const {
  switch (use) {
    case Use::Header: return theme::blend(palette().text().color(), palette().base().color(), 0.25);
    case Use::Tensor: return Qt::NoBrush;
    case Use::Padding: return theme::rule(palette());
    case Use::Gap: return {theme::severityColour(Severity::Warning, palette()), Qt::Dense4Pattern};
    case Use::Overlap: return theme::severityColour(Severity::Error, palette());
    default: return {theme::severityColour(Severity::Error, palette()), Qt::Dense5Pattern};
  }
}

std::vector<Legend::Entry> ByteStrip::legendEntries() const {
  std::map<Use, int64_t> totals;
  for (const ByteRun& run : model_->layout)
    totals[run.use] += std::min(run.end - run.start, std::numeric_limits<int64_t>::max() - totals[run.use]);
  std::vector<Legend::Entry> entries;
  entries.reserve(totals.size());
  for (const auto& [use, bytes] : totals)
    entries.push_back(
        {{brushOf(use)},
         qt(fmt::format("{} {}{}", nameOf(use), humanBytes(bytes), use == Use::Tensor ? ", by dtype" : ""))});
  return entries;
}

std::optional<TileMap::Tile> ByteStrip::tileAt(QPoint point) const {
  const auto found = std::find_if(shown_.rbegin(), shown_.rend(),
                                  [&](const auto& each) { return each.first.contains(point); });
  if (found == shown_.rend()) return std::nullopt;
  const ByteRun& run = *found->second;
  const Path file = model_->checkpoint->files[run.file].path;
  return Tile{
      found->first, run.tensor ? std::optional(positionOf(*run.tensor)) : std::nullopt,
      qt(fmt::format(
          "{}{}\n{} from {} in {}",
          run.use == Use::Tensor ? "" : fmt::format("{}{}", nameOf(run.use), run.tensor ? ": " : ""),
          run.tensor ? printable(model_->tensor(*run.tensor).name, 300) : "",
          plural(run.end - run.start, "byte"), groupDigits(run.start), printable(file.filename().string())))};
}

void ByteStrip::draw(QPainter& painter, const QRect& /*dirty*/) const {
  for (const auto& [rect, run] : shown_) {
    painter.fillRect(rect, palette().base());
    if (run->use != Use::Tensor || !run->tensor) {
      painter.fillRect(rect, brushOf(run->use));
      continue;
    }
    const QColor colour = colours_.of(model_->tensor(*run->tensor).dtypeName(), palette());
    painter.fillRect(rect, theme::blend(colour, palette().base().color(), 0.35));
    painter.fillRect(rect.adjusted(0, 0, rect.width() > 3 ? -1 : 0, 0), colour);
  }
}

}  // namespace loupe
