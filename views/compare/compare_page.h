#pragma once

#include <QWidget>

#include "model/session/live_comparison.h"
#include "views/common/view_name.h"

class QTabWidget;
class QToolButton;

namespace loupe {

class PairPage;
class PairTable;
class TextLine;

/// Two checkpoints side by side: the headline, the pairs, and below them the map, a pair, the metadata or the
/// rules.
class ComparePage : public QWidget {
  Q_OBJECT

public:
  ComparePage(Session& session, std::array<LiveComparison::Source, 2> sources, QWidget* parent = nullptr);
  ~ComparePage() override;

  const LiveComparison& live() const { return live_; }
  /// As JSON if the name ends in .json, else as CSV.
  void exportTable(const QString& path);
  /// Throws an Error if no pair has such a tensor.
  void goTo(const std::optional<std::string>& tensor, std::optional<View> view);
  void showTab(size_t position);
  void focusFilter();

private:
  void refreshHeading();

  Session& session_;
  LiveComparison live_;
  TextLine* headline_;
  TextLine* names_;
  QToolButton* resume_;
  PairTable* table_;
  QTabWidget* details_;
  PairPage* pair_;
};

}  // namespace loupe
