#include "views/pages/tensor/plane_bar.h"

#include <QDoubleSpinBox>
#include <QSlider>
#include <cmath>

#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

PlaneBar::PlaneBar() {
  rows_->setObjectName("rowAxis");
  columns_->setObjectName("columnAxis");

  QHBoxLayout* row = addControlRow(flushColumn(this));
  row->setContentsMargins(theme::kMargin, 0, theme::kMargin, 6);
  addCaptioned(row, tr("Rows"), rows_, tr("The axis that runs down"));
  addCaptioned(row, tr("Columns"), columns_, tr("The axis that runs across"));
  row->addStretch();

  for (QComboBox* box : {rows_, columns_}) box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  connect(rows_, &QComboBox::activated, this,
          [this] { chooseAxis(plane_.rowAxis, plane_.columnAxis, rows_->currentData()); });
  connect(columns_, &QComboBox::activated, this,
          [this] { chooseAxis(plane_.columnAxis, plane_.rowAxis, columns_->currentData()); });
}

void PlaneBar::setShape(const Shape& shape) {
  if (shape == plane_.shape) return;
  plane_ = Plane::initial(shape);
  rebuild();
}

void PlaneBar::setPlane(const Plane& plane) {
  if (plane == plane_) return;
  plane_ = plane;
  rebuild();
  emit changed();
}

void PlaneBar::transpose() {
  if (plane_.rowAxis) chooseAxis(plane_.columnAxis, plane_.rowAxis, rows_->currentData());
}

void PlaneBar::chooseAxis(std::optional<size_t>& chosen, std::optional<size_t>& other, const QVariant& axis) {
  const std::optional<size_t> wanted = axis.isValid() ? std::optional(axis.toULongLong()) : std::nullopt;
  if (wanted == other) other = chosen;
  chosen = wanted;
  // The line's own axis was just chosen for the rows, so the columns need another.
  if (!plane_.columnAxis) plane_.columnAxis = plane_.rowAxis == 0 ? 1 : 0;
  rebuild();
  emit changed();
}

void PlaneBar::rebuild() {
  rows_->clear();
  columns_->clear();
  delete sliders_;
  sliders_ = new QWidget;
  auto* grid = new QGridLayout(sliders_);
  grid->setContentsMargins(theme::kMargin, 0, theme::kMargin, 6);
  for (size_t axis = 0; axis < plane_.shape.size(); ++axis) {
    for (QComboBox* box : {rows_, columns_})
      box->addItem(QString("dim %1 (%2)").arg(axis).arg(plane_.shape[axis]), qulonglong{axis});
    if (axis != plane_.rowAxis && axis != plane_.columnAxis && plane_.shape[axis] > 1) addSlider(*grid, axis);
  }
  rows_->addItem(tr("none: a line"));
  rows_->setCurrentIndex(static_cast<int>(plane_.rowAxis.value_or(plane_.shape.size())));
  columns_->setCurrentIndex(static_cast<int>(plane_.columnAxis.value_or(0)));
  layout()->addWidget(sliders_);
  sliders_->setVisible(grid->count() > 0);
}

void PlaneBar::addSlider(QGridLayout& grid, size_t axis) {
  constexpr int kSlidersPerRow = 2;
  constexpr int64_t kMostSliderSteps = 1 << 20;
  const int64_t last = plane_.shape[axis] - 1;
  const double positionsPerStep = static_cast<double>(last) / std::min(last, kMostSliderSteps);
  auto* slider = new QSlider(Qt::Horizontal);
  slider->setRange(0, static_cast<int>(std::min(last, kMostSliderSteps)));
  // QSpinBox stops at 2^31.
  auto* number = new QDoubleSpinBox;
  number->setDecimals(0);
  number->setRange(0, last);
  number->setValue(plane_.fixed[axis]);
  slider->setValue(static_cast<int>(plane_.fixed[axis] / positionsPerStep));

  connect(slider, &QSlider::valueChanged, number,
          [=](int step) { number->setValue(step * positionsPerStep); });
  connect(number, &QDoubleSpinBox::valueChanged, this, [=, this](double position) {
    const QSignalBlocker blocker(slider);
    slider->setValue(static_cast<int>(position / positionsPerStep));
    plane_.fixed[axis] = std::min<int64_t>(std::llround(position), last);
    emit changed();
  });

  for (QWidget* control : std::initializer_list<QWidget*>{slider, number})
    explain(control, tr("dim %1").arg(axis), tr("The position along dim %1").arg(axis));
  const int place = grid.count() / 3;
  for (int part = 0; QWidget * widget : std::initializer_list<QWidget*>{
                         new QLabel(QString("dim %1").arg(axis)), slider, number}) {
    grid.addWidget(widget, place / kSlidersPerRow, place % kSlidersPerRow * 3 + part++);
  }
}

}  // namespace loupe
