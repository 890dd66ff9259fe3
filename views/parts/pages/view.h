#pragma once

#include <QWidget>

#include "model/answers/health/tensor_axes.h"
#include "model/live/session/cached_tensor.h"
#include "model/live/session/location.h"

namespace loupe {

/// Which part of a pair is looked at.
enum class Side : uint8_t { A, B, Difference, All };

/// What the tabs of one tensor share.
struct TensorState {
  CachedTensor subject;
  Plane plane;
  /// Of `scanned()`. Null until they have been computed.
  std::shared_ptr<const Statistics> statistics;
  /// In a comparison, the subject is A, and these are B and B - A.
  CachedTensor partner;
  CachedTensor difference;

  /// Nothing outside a comparison. With no partner, it says which of the two the subject is.
  std::optional<Side> side;
  TensorAxes axes;
  /// Where the rows begin that the other side of a pair lacks.
  std::optional<int64_t> firstExtraRow;
  /// Gives the importance of each position along the last axis, for each expert in turn. It is for workers.
  std::function<std::vector<double>()> importance;

  const CachedTensor& scanned() const { return difference ? difference : subject; }
  /// For a view that shows just one tensor.
  const CachedTensor& shown() const {
    if (!partner || side == Side::A) return subject;
    return side == Side::B ? partner : difference;
  }
  bool showsDifference() const { return difference && shown() == difference; }
  /// "dim 0 (576), outputs: 9 heads × 64"
  QString titleOfAxis(size_t axis) const;
  /// Empty unless the index lies in a token's row.
  QString tokenAt(const Index& index) const;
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

/// The token's row of the embedding. Nothing if the model has none for it.
std::optional<Location> rowOfToken(const Examination& examined, int64_t token);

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
  /// Of a key, and with an index of one of its items. With no key, of a new one.
  void editWanted(const loupe::Location& location);
  void fixWanted(const loupe::Edits& fix);
};

}  // namespace loupe
