#include "views/views/shapes/shapes_view.h"

#include <QBoxLayout>

#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"
#include "views/views/shapes/shape_map.h"

namespace loupe {
namespace {

using Facts = QList<TextLine::Fact>;

Facts statedSizes(const Settings& given) {
  Facts facts;
  for (const auto& [size, caption] : {std::pair{Size::Layers, "layers"},
                                      {Size::Hidden, "hidden"},
                                      {Size::FeedForward, "feed-forward"},
                                      {Size::Heads, "heads"},
                                      {Size::KeyValueHeads, "KV heads"},
                                      {Size::KeySize, "head size"},
                                      {Size::Experts, "experts"}}) {
    // For an unknown family, a size that is only implied may not exist at all.
    const bool isSure = given.family().isKnown() || size < Size::KeyValueHeads;
    if (const auto stated = given.size(size); stated && isSure)
      facts.append({caption, qt(groupDigits(stated->value))});
  }
  if (!facts.isEmpty()) facts.prepend({{}, given.isGguf() ? "Metadata" : "config.json"});
  return facts;
}

Facts vocabularySizes(const Examination& model) {
  Facts facts;
  if (const auto& tokenizer = model.tokenizer) facts.append({"tokenizer", qt(groupDigits(tokenizer->size))});
  if (const auto stated = model.settings.size(Size::Vocabulary))
    facts.append({model.settings.isGguf() ? "metadata" : "config", qt(groupDigits(stated->value))});
  for (const auto& [number, caption] : {std::pair{model.embedding, "embedding"}, {model.output, "output"}}) {
    if (!number) continue;
    const TensorInfo& tensor = model.tensor(*number);
    const bool isShort = std::ranges::any_of(model.findings, [&](const Finding& finding) {
      return finding.code == codes::kVocabMismatch && finding.tensor == tensor.name;
    });
    facts.append({caption, qt(groupDigits(tensor.shape[0])), isShort});
  }
  if (model.embedding && !model.output)
    facts.append(TextLine::Fact{
        "output",
        std::ranges::count(model.findings, codes::kTiedWeights, &Finding::code) > 0 ? "tied" : "not stored"});
  if (!facts.isEmpty()) facts.prepend({{}, "Vocabulary"});
  return facts;
}

}  // namespace

ShapesView::ShapesView() {
  auto* legend = new Legend;
  map_ = new ShapeMap(*legend);
  colouring_->setObjectName("colouring");
  colouring_->addItems(
      {tr("Shape"), "dtype", tr("Size"), tr("Std"), tr("Largest magnitude"), tr("Share of zeros")});
  auto* order = new QComboBox;
  order->setObjectName("order");
  order->addItems({tr("PyTorch's shape"), tr("ggml's ne")});
  remember(order, "shapes/order");
  remember(colouring_, "shapes/colouring", static_cast<int>(ShapeMap::Colouring::Std));
  sizes_->setObjectName("sizes");
  vocabulary_->setObjectName("vocabulary");

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  addCaptioned(controls, tr("Colour by"), colouring_,
               tr("What the colours of the cells show. A statistic starts a scan of all values"));
  addCaptioned(controls, tr("Order"), order, tr("The order of the axes in the labels"));
  controls->addStretch();
  column->addWidget(mapOverLegend(map_, legend), 1);
  auto* notes = new QVBoxLayout;
  notes->setContentsMargins(theme::kMargin, 0, theme::kMargin, 6);
  notes->setSpacing(3);
  for (TextLine* line : {sizes_, vocabulary_}) notes->addWidget(line);
  column->addLayout(notes);

  connect(colouring_, &QComboBox::currentIndexChanged, this, [this](int colouring) {
    if (health_ && colouring > static_cast<int>(ShapeMap::Colouring::Size)) health_->scan();
    follow();
  });
  connect(order, &QComboBox::currentIndexChanged, this, [this](int index) { map_->setShowsNe(index == 1); });
  connect(map_, &TileMap::itemClicked, this, [this](int tensor) {
    const bool isOfValues = colouring_->currentIndex() > static_cast<int>(ShapeMap::Colouring::Size);
    emit locationWanted({.view = isOfValues ? View::Slice : View::Shapes, .tensorId = TensorId(tensor)});
  });
}

void ShapesView::display(LiveHealth& health, const TensorIds& tensors) {
  health_ = &health;
  for (const auto& [line, facts] : {std::pair{sizes_, statedSizes(health.examination()->settings)},
                                    {vocabulary_, vocabularySizes(*health.examination())}}) {
    line->setFacts(facts);
    line->setVisible(!facts.isEmpty());
  }
  map_->display(health, tensors);
  follow();
}

void ShapesView::follow() {
  map_->colourBy(static_cast<ShapeMap::Colouring>(colouring_->currentIndex()), colouring_->currentText());
}

void ShapesView::suspend() {
  health_ = nullptr;
  map_->clear();
}

}  // namespace loupe
