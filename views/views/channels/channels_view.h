#pragma once

#include <QCheckBox>
#include <QComboBox>

#include "model/live/items/channel_table.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class ChannelChart;
class SearchTable;

/// A plane's rows or columns as a table that sorts, under a chart of the column that it is sorted by.
class ChannelsView : public TensorView {
  Q_OBJECT

public:
  explicit ChannelsView(JobQueue& jobs);

  void display(const TensorState& state) override;
  void suspend() override;
  /// Selects its row.
  void goTo(const Index& index) override;

signals:
  void indexWanted(const loupe::Index& index);
  void tokenWanted(int64_t token);

private:
  bool listsRows() const { return axis_->currentIndex() == 0; }
  void measure();
  /// Puts the outliers first, unless the user has chosen another order.
  void sortAsUsual();
  void list();
  void drawChart();
  void followCurrent();
  void showLargestIn(int channel);

  QComboBox* axis_ = new QComboBox;
  QCheckBox* extraOnly_ = new QCheckBox(tr("Extra rows only"));
  QAction* showToken_;
  TextLine* summary_ = new TextLine;
  ChannelChart* chart_;
  SearchTable* table_;
  StatePane* pane_ = nullptr;
  TensorState state_;
  /// Null until they have been measured.
  std::shared_ptr<const ChannelTable> measured_;
  /// The channel to select once they have.
  std::optional<int> wanted_;
  /// Until the user chooses an axis, it follows what there is to see.
  bool isAxisChosen_ = false;
  int usualColumn_ = -1;
  JobSlot measuring_;
  JobSlot searching_;
};

}  // namespace loupe
