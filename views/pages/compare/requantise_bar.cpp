#include "views/pages/compare/requantise_bar.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>

#include "model/live/items/qt_text.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

namespace {

constexpr std::array kFinerTypes{DType::Q8_0, DType::Q6_K, DType::Q5_K, DType::F16};

}  // namespace

RequantiseBar::RequantiseBar(const LiveComparison& live)
    : live_(live), copy_(addAction(tr("Copy Flags"), this, [this] {
        QGuiApplication::clipboard()->setText(qt(flags().text));
        copy_->setText(tr("Copied"));
      })) {
  for (const DType type : kFinerTypes) type_->addItem(qt(traitsOf(type).name));
  cost_->setObjectName("addedSize");
  type_->setObjectName("finerType");
  copy_->setToolTip(tr("Copy the flags that make llama-quantize keep the selected tensors in this type"));
  QHBoxLayout* row = addControlRow(flushColumn(this));
  row->setContentsMargins(6, 4, 6, 0);
  addCaptioned(row, tr("Keep as"), type_,
               tr("A finer type for the selected tensors, for the next run of llama-quantize"));
  row->addWidget(cost_, 1);
  row->addWidget(buttonFor(copy_));
  connect(type_, &QComboBox::currentIndexChanged, this, &RequantiseBar::describe);
  setPairs({});
}

void RequantiseBar::setPairs(std::vector<int> pairs) {
  pairs_ = std::move(pairs);
  setHidden(quantiseFlagsFor(live_.comparison(), pairs_, DType::F16).text.empty());
  describe();
}

QuantiseFlags RequantiseBar::flags() const {
  return quantiseFlagsFor(live_.comparison(), pairs_, kFinerTypes[type_->currentIndex()]);
}

void RequantiseBar::describe() {
  const auto [text, addedBytes] = flags();
  copy_->setEnabled(!text.empty());
  copy_->setText(tr("Copy Flags"));
  cost_->setText(text.empty() ? tr("no finer") : QString("+%1").arg(qt(humanBytes(addedBytes))));
}

}  // namespace loupe
