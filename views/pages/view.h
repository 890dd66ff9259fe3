#pragma once

#include <QWidget>

#include "model/session/cached_tensor.h"
#include "model/session/location.h"

namespace loupe {

/// What the tabs of one tensor share.
struct TensorState {
  CachedTensor subject;
  Plane plane;
  /// Of `scanned()`. Null until they have been computed.
  std::shared_ptr<const Statistics> statistics;
  /// In a comparison, the subject is A, and these are B and B - A.
  CachedTensor partner;
  CachedTensor difference;

  const CachedTensor& scanned() const { return difference ? difference : subject; }
};

/// A view of a tensor.
class TensorView : public QWidget {
public:
  using QWidget::QWidget;

  /// If not, it is displayed even for a tensor whose values cannot be read, with an empty state.
  virtual bool needsValues() const { return true; }
  /// Called when the view comes to the front, and whenever the state changes while it is there.
  virtual void display(const TensorState& state) = 0;
  /// Stops the view's work and lets go of the tensor.
  virtual void suspend() = 0;
  /// Where the user has gone in this view, if anywhere, so that the next can start there.
  virtual std::optional<Index> visitedIndex() const { return std::nullopt; }
  /// The same, even if it was not the user who went there.
  virtual std::optional<Index> currentIndex() const { return visitedIndex(); }
  /// The index lies in the plane on display.
  virtual void goTo(const Index& /*index*/) {}
};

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
