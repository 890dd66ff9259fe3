#pragma once

#include "model/session/live_comparison.h"
#include "views/tensor/value_page.h"
#include "views/widgets/text_line.h"

namespace loupe {

/// One pair in the views of a single tensor: A, B and B - A.
class PairPage : public ValuePage {
  Q_OBJECT

public:
  explicit PairPage(Session& session);

  void display(const LiveComparison& live, std::optional<int> number);
  /// Brings the heading up to date with the measures.
  void describe(const Pair& pair);

private:
  PairPage(Session& session, QWidget* heading);

  Session& session_;
  TextLine* measures_ = new TextLine;
};

}  // namespace loupe
