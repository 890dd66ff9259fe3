#pragma once

#include <QTextBrowser>
#include <span>

#include "model/tensor/checkpoint.h"

namespace loupe {

/// What a checkpoint, or a group of its tensors, is made of.
class Overview : public QTextBrowser {
  Q_OBJECT

public:
  explicit Overview(QWidget* parent = nullptr);

  void display(const Checkpoint& checkpoint, std::span<const int> tensors);
};

}  // namespace loupe
