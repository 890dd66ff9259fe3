#pragma once

#include "model/live/session/live_comparison.h"
#include "views/pages/tensor/value_page.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// The selected pair of a comparison, in the views of a single tensor.
class PairPage : public ValuePage {
  Q_OBJECT

public:
  PairPage(Session& session, const LiveComparison& live);

  void display(std::optional<int> number);
  /// Brings the heading up to date with the measures.
  void describe(const Pair& pair);

private:
  PairPage(Session& session, const LiveComparison& live, QWidget* heading);

  QWidget* makeSideButtons();

  void chooseSide(Side wanted);
  void offerSides();
  void presentPair(int number);
  TensorAxes axesOf(const Pair& pair) const;

  Session& session_;
  const LiveComparison& live_;
  TextLine* name_ = new TextLine;
  TextLine* measures_ = new TextLine;
  /// In no QButtonGroup, since the Tab key would then reach just one of them.
  std::map<Side, QToolButton*> sideButtons_;
  QToolButton* extraRows_;
  Side side_ = Side::Difference;
  std::optional<int> number_;
  /// Whether A and B are shown alone, each in its own shape.
  bool areUnlike_ = false;
  /// The side that has rows which the other lacks, and the first of them.
  std::optional<std::pair<Side, int64_t>> extra_;
};

}  // namespace loupe
