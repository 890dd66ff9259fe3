#pragma once

#include "views/pages/view.h"

class QComboBox;

namespace loupe {

class ShapeMap;
class TextLine;

/// The grid of shapes with its controls, and the sizes that the shapes should agree with.
class ShapesView : public FileView {
  Q_OBJECT

public:
  explicit ShapesView(QWidget* parent = nullptr);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void follow() override;
  void suspend() override;

private:
  QComboBox* colouring_;
  TextLine* sizes_;
  TextLine* vocabulary_;
  ShapeMap* map_ = nullptr;
  LiveHealth* health_ = nullptr;
};

}  // namespace loupe
