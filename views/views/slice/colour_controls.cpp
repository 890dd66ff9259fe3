#include "views/views/slice/colour_controls.h"

#include <QAction>
#include <cmath>

#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"

namespace loupe {
namespace {

enum RangeKind : uint8_t { kBulk, kExtremes, kCustom };

}  // namespace

ColourControls::ColourControls() {
  map_->setObjectName("colourMap");
  map_->addItems({tr("Automatic"), tr("Diverging"), tr("Viridis"), tr("Grey"), tr("Magnitude")});
  rangeKind_->setObjectName("colourRange");
  rangeKind_->addItems({tr("±3 std"), tr("Full"), tr("Custom")});
  remember(map_, "slice/colours");
  remember(rangeKind_, "slice/range", kCustom);
  explain(low_, tr("Low end"), tr("The value at the low end of the colours"));
  explain(high_, tr("High end"), tr("The value at the high end of the colours"));

  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  explain(map_, tr("Colours"),
          tr("The colours. Automatic is diverging for values of both signs, and else viridis"));
  explain(rangeKind_, tr("Range"),
          tr("What the colours span: about three standard deviations of what is in view, or its extremes"));
  auto* magnitude = new QAction(tr("Magnitude"), this);
  magnitude->setCheckable(true);
  magnitude->setShortcut(Qt::Key_M);
  magnitude->setToolTip(tr("Colour by size, whatever the sign"));
  constexpr int kMagnitude = static_cast<int>(ColourMap::Magnitude);
  connect(magnitude, &QAction::triggered, this, [this](bool isOn) {
    if (isOn) signedMap_ = map_->currentIndex();
    map_->setCurrentIndex(isOn ? kMagnitude : signedMap_);
  });
  connect(map_, &QComboBox::currentIndexChanged, magnitude,
          [magnitude](int map) { magnitude->setChecked(map == kMagnitude); });
  row->addWidget(map_);
  row->addWidget(buttonFor(magnitude));
  row->addWidget(rangeKind_);
  for (QLineEdit* bound : {low_, high_}) {
    bound->setFixedWidth(fontMetrics().horizontalAdvance("-0.0000000"));
    row->addWidget(bound);
    bound->hide();
    connect(bound, &QLineEdit::textEdited, this, &ColourControls::changed);
    connect(rangeKind_, &QComboBox::currentIndexChanged, bound,
            [this, bound] { bound->setVisible(isCustom()); });
    connect(this, &ColourControls::changed, bound, [this, bound] {
      QPalette colours = palette();
      if (!choice().range) colours.setColor(QPalette::Text, theme::severityColour(Severity::Error, colours));
      bound->setPalette(colours);
    });
  }
  for (QComboBox* box : {map_, rangeKind_})
    connect(box, &QComboBox::currentIndexChanged, this, &ColourControls::changed);
}

bool ColourControls::isCustom() const {
  return rangeKind_->currentIndex() == kCustom;
}

ColourChoice ColourControls::choice() const {
  ColourChoice choice{static_cast<ColourMap>(map_->currentIndex()), rangeKind_->currentIndex() == kExtremes};
  bool lowIsNumber = false;
  bool highIsNumber = false;
  const Interval range{low_->text().toDouble(&lowIsNumber), high_->text().toDouble(&highIsNumber)};
  const bool usable = lowIsNumber && highIsNumber && std::isfinite(range.low) && std::isfinite(range.high) &&
                      range.low < range.high;
  if (isCustom() && usable) choice.range = range;
  return choice;
}

void ColourControls::setCustomRange(Interval range) {
  writeBounds(range);
  rangeKind_->setCurrentIndex(kCustom);
  emit changed();
}

void ColourControls::setShownRange(Interval range) {
  if (!isCustom()) writeBounds(range);
}

void ColourControls::writeBounds(Interval range) {
  low_->setText(numberWithin(range.low, range, 1000));
  high_->setText(numberWithin(range.high, range, 1000));
}

}  // namespace loupe
