#pragma once

#include <QComboBox>

#include "views/parts/pages/view.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class ShapeMap;

/// The grid of shapes with its controls, and the sizes that the shapes should agree with.
class ShapesView : public FileView {
  Q_OBJECT

public:
  ShapesView();

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void follow() override;
  void suspend() override;

private:
  QComboBox* colouring_ = new QComboBox;
  TextLine* sizes_ = new TextLine;
  TextLine* vocabulary_ = new TextLine;
  ShapeMap* map_ = nullptr;
  LiveHealth* health_ = nullptr;
};

}  // namespace loupe
