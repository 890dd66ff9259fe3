#pragma once

#include "views/pages/view.h"

class QLabel;

namespace loupe {

class ByteStrip;
class ByteTreemap;
class Legend;

/// What a checkpoint, or a group of its tensors, is made of.
class Overview : public FileView {
  Q_OBJECT

public:
  explicit Overview(QWidget* parent = nullptr);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void follow() override;
  void suspend() override;

private:
  QLabel* errors_;
  QLabel* types_;
  ByteTreemap* treemap_;
  /// Holds what is of the whole checkpoint, and so is hidden for a group.
  QWidget* filePart_;
  ByteStrip* strip_;
  Legend* stripLegend_;
  QLabel* facts_;
  const LiveHealth* health_ = nullptr;
};

}  // namespace loupe
