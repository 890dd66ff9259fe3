#pragma once

#include <memory>

#include "views/parts/pages/view.h"
#include "views/views/shapes/tensor_box.h"

class QLabel;

namespace loupe {

class LiveHealth;

/// One tensor's shape: in both orders, as a drawing, axis by axis, and with what has been found about it.
class TensorShapeView : public TensorView {
  Q_OBJECT

public:
  TensorShapeView();

  void setTensor(std::shared_ptr<const LiveHealth> health, TensorId tensor);
  bool needsValues() const override { return false; }
  void display(const TensorState& state) override;
  void suspend() override;

private:
  void fill();

  QLabel* orders_;
  TensorBox* box_ = new TensorBox;
  QLabel* axes_;
  std::shared_ptr<const LiveHealth> health_;
  TensorId tensor_{};
  QMetaObject::Connection following_;
};

}  // namespace loupe
