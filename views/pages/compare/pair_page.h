#pragma once

#include "model/live/session/live_comparison.h"
#include "views/pages/tensor/value_page.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// The right side of a comparison: the selected pair in the views of a single tensor, and then the views of
/// all pairs.
class PairPage : public ValuePage {
  Q_OBJECT

public:
  /// The further views are the layer map, the metadata, the rules, the prompts and the outputs.
  PairPage(Session& session, const LiveComparison& live, const std::array<QWidget*, 5>& further);

  void display(std::optional<int> number);
  /// Brings the heading up to date with the measures.
  void describe(const Pair& pair);
  /// What the heading says while the Outputs tab is in front.
  void setOutputsHeading(QList<TextLine::Fact> title, QList<TextLine::Fact> measures);
  void setDifferingKeys(size_t count);
  /// The two tabs that need a tokenizer.
  void offerPrompts(bool areOffered);

private:
  PairPage(Session& session, const LiveComparison& live, const std::array<QWidget*, 5>& further,
           QWidget* heading);

  QWidget* makeSideButtons();

  void chooseSide(Side wanted);
  void offerSides();
  void presentPair(int number);
  TensorAxes axesOf(const Pair& pair) const;

  Session& session_;
  const LiveComparison& live_;
  TextLine* name_ = new TextLine;
  TextLine* measures_ = new TextLine;
  QList<TextLine::Fact> outputsTitle_;
  QList<TextLine::Fact> outputsMeasures_;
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
