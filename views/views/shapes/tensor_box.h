#pragma once

#include <QWidget>

#include "model/base/tensor/tensor_info.h"
#include "model/meaning/families/expected_shapes.h"

namespace loupe {

/// The one colour that an axis has in both orders. It goes by ggml's number, so that columns always look
/// alike.
QColor axisColour(size_t axis, size_t rank, const QPalette& palette);

/// A tensor drawn as a box, with each edge named in PyTorch's order and in ggml's.
class TensorBox : public QWidget {
  Q_OBJECT

public:
  TensorBox();

  /// `dimensions` has one for each axis. Those that the tensor's sizes do not bear out must be blank.
  void display(const TensorInfo& tensor, ExpectedShape dimensions);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  QStringList labelOf(size_t axis) const;
  int widthOf(const QStringList& label) const;
  void drawLabel(QPainter& painter, size_t axis, const QRectF& room, Qt::Alignment alignment) const;
  QRectF faceWithin(const QRectF& room) const;
  /// Names the axes that a box cannot show, and returns the height that they take.
  int drawOuterAxes(QPainter& painter) const;
  void drawFace(QPainter& painter, const QRectF& face) const;
  void drawDivisions(QPainter& painter, const QRectF& face) const;
  void drawMemoryOrder(QPainter& painter, const QRectF& face) const;

  Shape shape_;
  Strides strides_;
  int64_t blockValues_ = 1;
  ExpectedShape dimensions_;
};

}  // namespace loupe
