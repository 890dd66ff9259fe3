#include "views/pages/file/byte_treemap.h"

#include <QPainter>
#include <set>

#include "model/answers/analysis/treemap.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/views/diagram/colouring.h"

namespace loupe {
namespace {

/// Gives each piece a `rect` in proportion to its `bytes`.
template <class Piece>
void divide(const QRect& room, std::vector<Piece>& pieces) {
  std::vector<double> weights(pieces.size());
  std::ranges::transform(pieces, weights.begin(), &Piece::bytes);
  const QRectF exact = room;
  for (size_t i = 0;
       const Box& box : squarify(weights, {exact.x(), exact.y(), exact.width(), exact.height()})) {
    pieces[i++].rect = {QPoint(qRound(box.x), qRound(box.y)),
                        QPoint(qRound(box.x + box.width) - 1, qRound(box.y + box.height) - 1)};
  }
}

/// Leaves a gap at the right and below, if the box can spare it.
QRect parted(const QRect& box, int gap) {
  return std::min(box.width(), box.height()) > 3 * gap ? box.adjusted(0, 0, -gap, -gap) : box;
}

/// A whole diffusion model has a row for each of its parts.
LayerGrid groupsOf(const Examination& model, const TensorIds& tensors) {
  const std::optional<DiffusionModel>& diffusion = model.diffusion;
  if (!diffusion || diffusion->parts.size() < 2 || tensors.size() != model.checkpoint->tensors.size())
    return restrictedTo(model.roles.grid(), tensors);
  LayerGrid grid;
  for (const Part& part : diffusion->parts) {
    std::vector<int>& items = grid.outside.emplace_back(LayerGrid::Row{nounOfRole(part.role)}).cells[0];
    std::ranges::transform(part.tensors, std::back_inserter(items), positionOf);
  }
  return grid;
}

bool hasOneDType(const ByteTreemap::Contents& contents) {
  constexpr double kNearlyAll = 0.99;
  std::map<std::string_view, double> bytes;
  for (const ByteTreemap::Role& role : contents.roles)
    for (const ByteTreemap::Part& part : role.parts) bytes[part.dtype] += part.bytes;
  return std::ranges::any_of(bytes,
                             [&](const auto& each) { return each.second >= kNearlyAll * contents.bytes; });
}

/// Null if the model has none. The boxes of a diffusion model are its parts, and not roles.
std::shared_ptr<const diagram::Diagram> diagramForRoles(const Examination& model, const Work& work) {
  if (model.diffusion) return nullptr;
  auto drawn = std::make_shared<const diagram::Diagram>(diagram::diagramOf(model, work));
  return drawn->stacks.empty() ? nullptr : drawn;
}

/// What tells roles apart is in the middle of their names, so parts go from the front. A short last part,
/// such as "k", keeps the one before it.
QString shortened(QString name, const QFontMetrics& metrics, int width) {
  constexpr qsizetype kShortestAlone = 4;
  const auto isTooLong = [&] { return metrics.horizontalAdvance(name) > width; };
  if (isTooLong()) name.remove(".weight");
  while (isTooLong() && name.section('.', 1).size() >= kShortestAlone &&
         !name.section('.', 1).startsWith("lora_"))
    name = name.section('.', 1);
  return metrics.elidedText(name, Qt::ElideMiddle, width);
}

}  // namespace

ByteTreemap::ByteTreemap() : TileMap(tr("Where the bytes go")) {
  setMinimumHeight(13 * fontMetrics().height());
}

ByteTreemap::Contents ByteTreemap::contentsOf(const Examination& model, const TensorIds& tensors,
                                              const Work& work) {
  std::vector<Role> roles;
  std::set<std::tuple<int, int, int64_t, int64_t>> shared;
  const auto add = [&](const std::string& name, const LayerGrid::Row& row, std::string_view stack = {}) {
    Role role{qt(printable(name, 200)), qt(printable(unwrapped(stack), 40)).section('.', 0, 0)};
    for (const auto& [layer, items] : row.cells) {
      for (const int item : items) {
        const TensorInfo& tensor = model.tensor(TensorId(item));
        const bool isTied =
            tensor.storage &&
            !shared.emplace(tensor.file, *tensor.storage, tensor.sourceOffset, tensor.bytes).second;
        if (tensor.bytes <= 0 || isTied) continue;
        role.bytes +=
            role.parts.emplace_back(Part{item, static_cast<double>(tensor.bytes), tensor.dtypeName()}).bytes;
      }
    }
    std::ranges::stable_sort(role.parts, std::greater(), &Part::bytes);

    if (!role.parts.empty()) roles.push_back(std::move(role));
  };
  const LayerGrid grid = groupsOf(model, tensors);
  for (const LayerGrid::Row& row : grid.outside) add(row.role, row);
  for (const LayerGrid::Stack& stack : grid.stacks)
    for (const LayerGrid::Row& row : stack.rows)
      add(fmt::format("{}{}{}", stack.prefix, row.role.empty() ? "*" : "*.", row.role), row,
          grid.stacks.size() > 1 ? stack.prefix : std::string());
  std::ranges::stable_sort(roles, std::greater(), &Role::bytes);
  Contents contents{model.checkpoint, std::move(roles),
                    static_cast<double>(model.checkpoint->totalsOf(tensors).bytes)};
  if (hasOneDType(contents)) contents.diagram = diagramForRoles(model, work);
  return contents;
}

void ByteTreemap::display(Contents contents, const DTypeColours& colours) {
  checkpoint_ = std::move(contents.checkpoint);
  roles_ = std::move(contents.roles);
  bytes_ = contents.bytes;
  diagram_ = std::move(contents.diagram);
  colours_ = colours;
  laidSize_ = {};
  redraw();
}

void ByteTreemap::clear() {
  roles_.clear();
  bytes_ = 0;
  laidSize_ = {};
  checkpoint_.reset();
  diagram_.reset();
}

/// A page is resized several times as it appears, and dividing among many tensors takes long.
const std::vector<ByteTreemap::Role>& ByteTreemap::laidRoles() const {
  if (std::exchange(laidSize_, size()) != size()) {
    divide(rect(), roles_);
    for (Role& role : roles_) divide(parted(role.rect, 2), role.parts);
  }
  return roles_;
}

QRect ByteTreemap::rectOf(int tensor) const {
  for (const Role& role : laidRoles())
    if (const auto part = std::ranges::find(role.parts, tensor, &Part::tensor); part != role.parts.end())
      return part->rect;
  return {};
}

QColor ByteTreemap::colourOf(const Part& part) const {
  return diagram_ ? diagram::colourOf(diagram_->parts[TensorId(part.tensor)], palette())
                  : colours_.of(part.dtype, palette());
}

QString ByteTreemap::shareText(double bytes) const {
  return qt(rounded(100 * bytes / bytes_, 3)) + '%';
}

std::optional<TileMap::Tile> ByteTreemap::tileAt(QPoint point) const {
  const auto holds = [&](const auto& piece) { return !piece.rect.isEmpty() && piece.rect.contains(point); };
  const auto role = std::ranges::find_if(laidRoles(), holds);
  if (role == roles_.end()) return std::nullopt;
  const auto part = std::ranges::find_if(role->parts, holds);
  if (part == role->parts.end()) return std::nullopt;
  const TensorInfo& tensor = checkpoint_->tensors[part->tensor];
  return Tile{
      part->rect, part->tensor,
      qt(fmt::format("{}\n{} {}, {}, ", printable(tensor.name, 300), printable(tensor.dtypeName(), 20),
                     bracketed(tensor.shape), humanBytes(tensor.bytes))) +
          shareText(part->bytes)};
}

void ByteTreemap::draw(QPainter& painter, const QRect& dirty) const {
  for (const Role& role : laidRoles()) {
    if (role.rect.isEmpty() || !role.rect.intersects(dirty)) continue;
    // Neighbours mostly have one dtype.
    for (auto first = role.parts.begin(); first != role.parts.end();) {
      const QColor colour = colourOf(*first);
      const QColor edge = theme::blend(colour, palette().base().color(), 0.35);
      for (const std::string_view dtype = first->dtype; first != role.parts.end() && first->dtype == dtype;
           ++first) {
        if (first->rect.isEmpty()) continue;
        const QRect inside = parted(first->rect, 1);
        if (inside != first->rect) painter.fillRect(first->rect, edge);
        painter.fillRect(inside, colour);
      }
    }
    drawName(painter, role);
  }
}

void ByteTreemap::drawName(QPainter& painter, const Role& role) const {
  const QFontMetrics metrics = fontMetrics();
  const QRect room = role.rect.adjusted(3, 3, -5, -5);
  if (room.width() < 9 * metrics.averageCharWidth() || room.height() < metrics.height() + 2) return;
  QString text = shortened(role.name, metrics, room.width() - 8);
  // A shortened name no longer says which stack it is of.
  const QString second = (shareText(role.bytes) + ' ' + (text == role.name ? "" : role.stack)).trimmed();
  if (room.height() > 2 * metrics.height() + 4)
    text += '\n' + metrics.elidedText(second, Qt::ElideRight, room.width() - 8);
  const QRect plate(room.topLeft(), metrics.size(0, text) + QSize(8, 2));
  painter.fillRect(plate, QColor(0, 0, 0, 120));
  painter.setPen(Qt::white);
  painter.drawText(plate.adjusted(4, 1, 0, 0), 0, text);
}

}  // namespace loupe
