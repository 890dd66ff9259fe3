#pragma once

#include <QComboBox>
#include <QWidget>

#include "model/answers/analysis/plane.h"

class QGridLayout;

namespace loupe {

/// Chooses a plane: an axis for the rows, one for the columns, and a position along each of the others.
class PlaneBar : public QWidget {
  Q_OBJECT

public:
  PlaneBar();

  /// Keeps the plane if the shape is the same as before, so that stepping through layers compares like with
  /// like.
  void setShape(const Shape& shape);
  void setPlane(const Plane& plane);
  void transpose();
  const Plane& plane() const { return plane_; }

signals:
  void changed();

private:
  void chooseAxis(std::optional<size_t>& chosen, std::optional<size_t>& other, const QVariant& axis);
  void rebuild();
  void addSlider(QGridLayout& grid, size_t axis);

  Plane plane_;
  QComboBox* rows_ = new QComboBox;
  QComboBox* columns_ = new QComboBox;
  QWidget* sliders_ = nullptr;
};

}  // namespace loupe
