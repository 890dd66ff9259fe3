#pragma once

#include <QWidget>

#include "model/session/location.h"

namespace loupe {

class LiveHealth;

/// A view of a checkpoint that has been examined, or of a group of its tensors.
class FileView : public QWidget {
  Q_OBJECT

public:
  using QWidget::QWidget;

  /// Called when the view comes to the front. The health lasts until `suspend`.
  virtual void display(LiveHealth& health, const TensorIds& tensors) = 0;
  /// Called when the health changes while the view is in front.
  virtual void follow() {}
  /// Stops the view's work and lets go of the checkpoint.
  virtual void suspend() = 0;

signals:
  /// Without a view, the tensor's tab stays put.
  void locationWanted(const loupe::Location& location);
};

}  // namespace loupe
