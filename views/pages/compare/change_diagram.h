#pragma once

#include <unordered_map>

#include "model/live/session/live_comparison.h"
#include "views/views/diagram/diagram_view.h"

namespace loupe {

/// How A is built, coloured by how far B differs, with marks where B is built otherwise. It is drawn only
/// while it is shown.
class ChangeDiagram : public QWidget {
  Q_OBJECT

public:
  ChangeDiagram(const LiveComparison& live, JobQueue& jobs);

signals:
  void pairClicked(int pair);

protected:
  void showEvent(QShowEvent* event) override;

private:
  struct Drawn {
    std::shared_ptr<const diagram::Diagram> diagram;
    /// Pairs may be of the stored tensors and the diagram of the unpacked ones, so they meet by name.
    std::unordered_map<std::string_view, TensorId> idsByName;
  };

  void forget();
  void refresh();
  void findPairs();
  void listWhatOnlyBHas();
  const Pair* pairOf(TensorId tensor) const;
  diagram::Colouring colouringByChange() const;

  const LiveComparison& live_;
  DiagramView* view_ = new DiagramView(1.2);
  TextLine* remark_ = new TextLine;
  Drawn drawn_;
  /// For each of the diagram's tensors, the one of its pairs that differs most.
  PerTensor<std::optional<int>> pairs_;
  JobSlot drawing_;
};

}  // namespace loupe
