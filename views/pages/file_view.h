#pragma once

#include <QWidget>
#include <optional>
#include <vector>

#include "model/tensor/shape.h"
#include "views/pages/view_name.h"

namespace loupe {

class LiveHealth;

/// Where a click leads.
struct Destination {
  int tensor = 0;
  /// Without one, the tensor's tab stays put.
  std::optional<View> view;
  std::optional<Index> index;
};

/// A view of a checkpoint that has been examined, or of a group of its tensors.
class FileView : public QWidget {
  Q_OBJECT

public:
  using QWidget::QWidget;

  /// Called when the view comes to the front. The health lasts until `suspend`.
  virtual void display(LiveHealth& health, const std::vector<int>& tensors) = 0;
  /// Called when the health changes while the view is in front.
  virtual void follow() {}
  /// Stops the view's work and lets go of the checkpoint.
  virtual void suspend() = 0;

signals:
  void tensorWanted(const Destination& destination);
};

}  // namespace loupe
