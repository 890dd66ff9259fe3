#include "views/pages/compare/requantise_bar.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>

#include "model/base/text/sizes.h"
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
  copy_->setToolTip(tr("Copy the flags that make llama-quantize keep those tensors in finer types"));
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* row = addControlRow(column);
  row->setContentsMargins(6, 4, 6, 0);
  addCaptioned(row, tr("Requantise as"), type_,
               tr("A finer type for the selected tensors, for the next run of llama-quantize"));
  budget_->setObjectName("budget");
  budget_->setPlaceholderText(tr("2 MiB"));
  addCaptioned(
      row, tr("or spend"), budget_,
      tr("In place of the selection, choose the tensors and types that gain most from this many more bytes"));
  QHBoxLayout* result = addControlRow(column);
  result->setContentsMargins(6, 4, 6, 0);
  result->addWidget(cost_, 1);
  result->addWidget(buttonFor(copy_));
  connect(budget_, &QLineEdit::textChanged, this, &RequantiseBar::describe);
  for (const auto signal : {&LiveComparison::paired, &LiveComparison::finished})
    connect(&live, signal, this, &RequantiseBar::describe);
  connect(type_, &QComboBox::currentIndexChanged, this, &RequantiseBar::describe);
  setPairs({});
}

void RequantiseBar::setPairs(std::vector<int> pairs) {
  pairs_ = std::move(pairs);
  describe();
}

QuantiseFlags RequantiseBar::flags() const {
  const Comparison& comparison = live_.comparison();
  if (!hasBudget()) return quantiseFlagsFor(comparison, pairs_, kFinerTypes[type_->currentIndex()]);
  const std::optional<int64_t> budget = parseLargeBytes(budget_->text().toStdString());
  return budget && live_.verdict() ? quantiseFlagsWithin(comparison, *budget) : QuantiseFlags();
}

void RequantiseBar::describe() {
  const CheckpointPtr& copy = live_.comparison().checkpoints[live_.comparison().converted()];
  const auto isQuantised = [](const TensorInfo& tensor) { return traitsOf(tensor.dtype).hasBlocks(); };
  // What a relative differs by is not what quantising cost.
  setVisible(copy && copy->isGguf() && std::ranges::any_of(copy->tensors, isQuantised) &&
             !live_.comparison().isRelationKnown());

  const auto [text, addedBytes, tensors] = flags();
  type_->setEnabled(!hasBudget());
  copy_->setEnabled(!text.empty());
  copy_->setText(tr("Copy Flags"));
  if (!text.empty())
    cost_->setText(qt(fmt::format("+{} for {}", humanBytes(addedBytes), plural(tensors, "tensor"))));
  else if (!hasBudget() && pairs_.empty())
    cost_->setHint(tr("Select the tensors to improve"));
  else if (!hasBudget())
    cost_->setHint(tr("Already %1 or better").arg(type_->currentText()));
  else if (!parseLargeBytes(budget_->text().toStdString()))
    cost_->setHint(tr("Give a size, such as 2 MiB"));
  else
    cost_->setHint(live_.verdict() ? tr("Too little to improve any tensor") : tr("Waiting for the errors"));
}

}  // namespace loupe
