#include "views/views/diagram/scene.h"

#include <QFontMetricsF>
#include <QObject>
#include <algorithm>

#include "model/answers/compare/results/places.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/views/diagram/block_layout.h"

namespace loupe::diagram {
namespace {

constexpr double kFrameLeft = 18;
constexpr double kBesideStream = kStreamX + 16;
constexpr double kPadding = 10;
/// Lists of boxes wrap here, and nothing is narrower.
constexpr double kUsualWidth = 640;
/// A longer list of unconnected modules has a frame, which starts closed.
constexpr size_t kMostLooseBoxes = 8;

class SceneLayout {
public:
  SceneLayout(const Diagram& diagram, const OpenSections& open, const Fonts& fonts)
      : diagram_(diagram), open_(open), fonts_(fonts), lineHeight_(QFontMetricsF(fonts.plain).height()) {}

  Scene run() {
    for (const Stack& stack : diagram_.stacks) addStack(stack);
    addTies();
    scene_.size = {right_ + kPadding + 2, y_};
    for (Frame& frame : scene_.frames) {
      frame.rect.setRight(right_ + kPadding);
      frame.header.setRight(right_ + kPadding);
    }
    return std::move(scene_);
  }

private:
  void addStack(const Stack& stack) {
    if (diagram_.stacks.size() > 1) addTitle(stack);
    if (stack.kinds.size() > 1) addStrip(stack);
    streamEnd_.reset();
    addBlocks(stack.inputs);
    for (size_t kind = 0; kind < stack.kinds.size(); ++kind) addKind(stack, kind);
    addBlocks(stack.outputs);
    addOuterModules(stack.outputs);
    y_ += kPadding;
  }

  void addTitle(const Stack& stack) {
    y_ += lineHeight_ + (y_ > 0 ? kPadding : 0);
    const QString title = qt(stack.title);
    scene_.labels.push_back({{kFrameLeft, y_}, title, Label::Kind::Title});
    const double after = kFrameLeft + QFontMetricsF(fonts_.bold).horizontalAdvance(title) + kPadding;
    if (!stack.prefix.empty()) scene_.labels.push_back({{after, y_}, qt(printable(stack.prefix, 70)) + '*'});
    y_ += kPadding;
  }

  void addStrip(const Stack& stack) {
    constexpr double kWidestCell = 28;
    std::map<int, size_t> kindsByLayer;
    for (size_t kind = 0; kind < stack.kinds.size(); ++kind)
      for (const int layer : stack.kinds[kind].layers) kindsByLayer[layer] = kind;
    const double step =
        std::min((kUsualWidth - kFrameLeft) / static_cast<double>(kindsByLayer.size()), kWidestCell);
    for (double left = kFrameLeft; const auto& [layer, kind] : kindsByLayer) {
      scene_.strip.push_back({{left, y_, step, lineHeight_ + 2}, layer, kind, scene_.frames.size() + kind});
      left += step;
    }
    y_ += lineHeight_ + 2 + kPadding;
  }

  /// Draws the stream on to that height.
  void extendStream(double y, Wire::Kind kind = Wire::Kind::Stream, bool hasArrow = false) {
    if (streamEnd_) {
      QPainterPath path({kStreamX, *streamEnd_});
      path.lineTo(kStreamX, y);
      scene_.wires.push_back({path, kind, hasArrow});
    }
    streamEnd_ = y;
  }

  void addLabelOnStream(const Line& line, double baseline) {
    const Label::Kind kind = line.fault.empty() ? Label::Kind::Width : Label::Kind::Fault;
    scene_.labels.push_back({{kStreamX + 7, baseline}, textOf(line), kind});
  }

  void addOnStream(const Block& block) {
    const auto kindOf = [](const Line& line) {
      return line.fault.empty() ? Wire::Kind::Stream : Wire::Kind::Fault;
    };
    for (const Line& line : block.lines) {
      if (line.from != kStream) continue;
      y_ += line.fault.empty() ? 0 : lineHeight_;
      if (!line.fault.empty()) addLabelOnStream(line, y_ - 5);
      extendStream(y_, kindOf(line), true);
    }
    PlacedBox box = measuredBox(block.boxes.front(), *diagram_.checkpoint, fonts_);
    box.rect.moveTopLeft({kStreamBoxLeft, y_});
    streamEnd_ = box.rect.bottom();
    y_ = box.rect.bottom() + lineHeight_ + 6;
    scene_.boxes.push_back(std::move(box));
    const Line& out = block.lines.back();
    addLabelOnStream(out, y_ - 8);
    extendStream(y_ - 6, kindOf(out));
  }

  void addBlocks(const Section& section) {
    for (const Block& block : section.blocks) {
      if (block.isOnStream) {
        addOnStream(block);
        continue;
      }
      extendStream(y_);
      const QRectF room = addBranch(scene_, block, y_, *diagram_.checkpoint, fonts_);
      right_ = std::max(right_, room.right());
      y_ = room.bottom() + kPadding + 4;
      extendStream(y_ - 6);
    }
  }

  void addLooseBoxes(const Section& section, double left) {
    double x = left;
    double bottom = y_;
    for (const Box& box : section.unconnected) {
      PlacedBox placed = measuredBox(box, *diagram_.checkpoint, fonts_);
      if (x > left && x + placed.rect.width() > right_) {
        x = left;
        y_ = bottom + 6;
      }
      placed.rect.moveTopLeft({x, y_});
      x = placed.rect.right() + 6;
      right_ = std::max(right_, placed.rect.right());
      bottom = std::max(bottom, placed.rect.bottom());
      scene_.boxes.push_back(std::move(placed));
    }
    y_ = bottom + kPadding;
  }

  void addLooseList(const Section& section, double left) {
    if (section.unconnected.empty()) return;
    y_ += lineHeight_;
    scene_.labels.push_back({{left, y_ - 5}, QObject::tr("Not connected, since their wiring is not known")});
    addLooseBoxes(section, left);
  }

  /// Returns its number. Its contents follow, and then `endFrame`.
  size_t startFrame(const Section& section, const QString& title, const QString& remark) {
    const QRectF header(kFrameLeft, y_, 0, lineHeight_ + 12);
    scene_.frames.push_back({&section, header, header, title, remark, open_.contains(&section)});
    y_ = header.bottom() + (open_.contains(&section) ? 2 : 0);
    return scene_.frames.size() - 1;
  }

  void endFrame(size_t frame) {
    scene_.frames[frame].rect.setBottom(y_);
    y_ += kPadding;
  }

  void addKind(const Stack& stack, size_t number) {
    const LayerKind& kind = stack.kinds[number];
    const QString what =
        kind.title.empty() ? QObject::tr("a layer whose wiring is not known") : qt(kind.title);
    QString layers = qt(layersText("layers", {kind.layers.begin(), kind.layers.end()}));
    if (!kind.distinction.empty()) layers += ", " + qt(kind.distinction);
    extendStream(y_);
    const size_t frame = startFrame(kind, QString("%1 × %2").arg(kind.layers.size()).arg(what), layers);
    if (stack.kinds.size() > 1) scene_.frames[frame].kind = number;
    if (open_.contains(&kind)) {
      addBlocks(kind);
      addLooseList(kind, kBesideStream);
    }
    extendStream(y_, kind.blocks.empty() ? Wire::Kind::UnknownStream : Wire::Kind::Stream);
    endFrame(frame);
    y_ += 4;
  }

  void addOuterModules(const Section& section) {
    if (section.unconnected.size() <= kMostLooseBoxes) return addLooseList(section, kStreamBoxLeft);
    const size_t frame = startFrame(section, qt(plural(std::ssize(section.unconnected), "other module")),
                                    QObject::tr("not connected, since their wiring is not known"));
    if (open_.contains(&section)) addLooseBoxes(section, kStreamBoxLeft);
    endFrame(frame);
  }

  /// A bracket in the margin joins the boxes that have one weight.
  void addTies() {
    constexpr double kTieX = 7;
    QPainterPath path;
    std::optional<double> last;
    for (const PlacedBox& each : scene_.boxes) {
      if (!each.box->sharesEmbedding) continue;
      const double y = each.rect.center().y();
      path.moveTo(kTieX, last.value_or(y));
      path.lineTo(kTieX, y);
      path.lineTo(each.rect.left(), y);
      last = y;
    }
    if (last) scene_.wires.push_back({path, Wire::Kind::Tie});
  }

  const Diagram& diagram_;
  const OpenSections& open_;
  const Fonts& fonts_;
  double lineHeight_;
  Scene scene_;
  double y_ = 2;
  double right_ = kUsualWidth;
  /// How far the stream has been drawn. Nothing before a stack's first box.
  std::optional<double> streamEnd_;
};

}  // namespace

Fonts::Fonts(const QFont& base) : plain(base), bold(base), small(base) {
  // Hinted letters would change their widths with the zoom.
  for (QFont* font : {&plain, &bold, &small}) font->setHintingPreference(QFont::PreferNoHinting);
  const int pixels = QFontInfo(base).pixelSize();
  plain.setPixelSize(pixels);
  bold.setPixelSize(pixels);
  bold.setBold(true);
  small.setPixelSize(pixels * 7 / 8);
}

OpenSections sectionsToOpen(const Diagram& diagram) {
  constexpr size_t kMostOpen = 4;
  OpenSections faulty;
  for (const Section* section : diagram.sections())
    if (section->hasFault() && faulty.size() < kMostOpen) faulty.insert(section);
  if (!faulty.empty()) return faulty;

  // Layers that differ only in a detail show it in their titles or once opened.
  OpenSections open;
  for (const Stack& stack : diagram.stacks) {
    std::map<std::string_view, const LayerKind*> commonestByTitle;
    for (const LayerKind& kind : stack.kinds) {
      std::string_view title = kind.title;
      if (title.starts_with("sliding ")) title.remove_prefix(title.find(' ') + 1);
      const LayerKind*& commonest = commonestByTitle[title];
      if (!commonest || kind.layers.size() > commonest->layers.size()) commonest = &kind;
    }
    for (const auto& [title, kind] : commonestByTitle) open.insert(kind);
  }
  return open.size() <= kMostOpen ? open : OpenSections();
}

Scene layOut(const Diagram& diagram, const OpenSections& open, const Fonts& fonts) {
  return SceneLayout(diagram, open, fonts).run();
}

}  // namespace loupe::diagram
