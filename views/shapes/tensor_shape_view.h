#pragma once

#include <memory>

#include "views/pages/view.h"

class QLabel;

namespace loupe {

class LiveHealth;
class TensorBox;

/// One tensor's shape: in both orders, as a drawing, axis by axis, and with what has been found about it.
class TensorShapeView : public TensorView {
  Q_OBJECT

public:
  explicit TensorShapeView(QWidget* parent = nullptr);

  void setTensor(std::shared_ptr<const LiveHealth> health, TensorId tensor);
  bool needsValues() const override { return false; }
  void display(const TensorState& state) override;
  void suspend() override;

private:
  void fill();

  QLabel* orders_;
  TensorBox* box_;
  QLabel* axes_;
  std::shared_ptr<const LiveHealth> health_;
  TensorId tensor_{};
  QMetaObject::Connection following_;
};

}  // namespace loupe
