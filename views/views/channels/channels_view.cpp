#include "views/views/channels/channels_view.h"

#include <QAction>
#include <QHeaderView>

#include "model/live/items/qt_text.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"
#include "views/parts/widgets/search_table.h"
#include "views/views/channels/channel_chart.h"

namespace loupe {

namespace {

using ChannelColumn = ChannelTable::Column;

/// Of the plane's rows or columns. Empty unless they are the inputs.
std::vector<double> importanceAlong(const TensorState& state, Plane::Lines lines) {
  const Plane& plane = state.plane;
  const size_t last = plane.shape.size() - 1;
  if (!state.importance || plane.axisOf(lines) != last) return {};
  const bool isStack = plane.shape.size() == 3;
  const std::vector<double> all = state.importance();
  if (std::ssize(all) != plane.shape[last] * (isStack ? plane.shape[0] : 1) ||
      (isStack && (plane.rowAxis == 0 || plane.columnAxis == 0)))
    return {};
  const auto first = all.begin() + (isStack ? plane.fixed[0] : 0) * plane.shape[last];
  return {first, first + plane.shape[last]};
}

QList<TextLine::Fact> summaryOfChannels(const ChannelTable& table, bool ofDifference, std::string_view noun) {
  const int64_t count = std::ssize(*table.channels);
  QList<TextLine::Fact> facts{
      {{},
       qt(ofDifference ? fmt::format("{} of {} changed", groupDigits(table.nonZero), plural(count, noun))
                       : plural(count, noun))}};
  if (table.damaged > 0) facts.append({{}, qt(groupDigits(table.damaged) + " with NaN or Inf"), true});
  if (table.atMean > 0 && !ofDifference)
    facts.append({{}, qt(groupDigits(table.atMean) + fmt::format(" close to the average {}", noun))});
  if (table.nonZero < count && !ofDifference)
    facts.append({{}, qt(groupDigits(count - table.nonZero) + " all zero")});
  if (table.medianRms > 0) {
    facts.append({QObject::tr("median RMS"), qt(rounded(table.medianRms, 3))});
    const QString outliers = table.outliers > 0 ? qt(groupDigits(table.outliers)) : QObject::tr("none");
    facts.append(
        {{}, QObject::tr("%1 over %2 times the median").arg(outliers).arg(ChannelTable::kOutlierFactor)});
  }
  return facts;
}

}  // namespace

ChannelsView::ChannelsView(JobQueue& jobs)
    : showToken_(new QAction(tr("Show in Tokenizer"), this)),
      chart_(new ChannelChart),
      table_(
          new SearchTable(jobs, tr("Channels"), ChannelTable::headings(), tr("Type an index, or a token"))),
      measuring_(jobs, tr("Measuring the channels")),
      searching_(jobs) {
  axis_->setObjectName("channelAxis");
  axis_->addItems({tr("Rows"), tr("Columns")});
  axis_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  explain(axis_, tr("Channels"), tr("Whether to list the rows or the columns"));
  extraOnly_->setToolTip(tr("List just the rows that the other side lacks"));
  extraOnly_->setChecked(true);
  showToken_->setToolTip(tr("Go to this row's token in the Tokenizer tab"));
  summary_->setObjectName("channelSummary");
  // What a question is usually about comes before the edge of a narrow window.
  QHeaderView* header = table_->table().horizontalHeader();
  for (const ChannelColumn column :
       {ChannelTable::kShare, ChannelTable::kFromMean, ChannelTable::kImportance})
    header->moveSection(header->visualIndex(column), ChannelTable::kMean);
  table_->addControl(extraOnly_);
  QToolButton* tokenButton = buttonFor(showToken_);
  table_->addControl(tokenButton);
  connect(showToken_, &QAction::visibleChanged, tokenButton,
          [=, this] { tokenButton->setVisible(showToken_->isVisible()); });
  offerPicture(this, tr("Channels"), {{summary_, chart_}});

  auto* content = new QWidget;
  QVBoxLayout* parts = flushColumn(content);
  parts->addWidget(chart_, 1);
  parts->addWidget(table_, 2);
  pane_ = new StatePane(content);
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->setSpacing(12);
  controls->addWidget(axis_);
  controls->addWidget(summary_, 1);
  column->addWidget(pane_, 1);

  connect(axis_, &QComboBox::activated, this, [this] {
    isAxisChosen_ = true;
    measure();
  });
  connect(extraOnly_, &QCheckBox::toggled, this, &ChannelsView::list);
  connect(&table_->table(), &ListTable::sortingChanged, this, &ChannelsView::drawChart);
  connect(table_, &SearchTable::currentItemChanged, this, &ChannelsView::followCurrent);
  connect(table_, &SearchTable::itemActivated, this, &ChannelsView::showLargestIn);
  connect(chart_, &ChannelChart::channelClicked, table_, &SearchTable::goTo);
  connect(showToken_, &QAction::triggered, this,
          [this] { emit tokenWanted(table_->currentItem().value_or(0)); });
}

void ChannelsView::display(const TensorState& state) {
  const bool isSame = state_.subject && state.shown() == state_.shown() && state.plane == state_.plane &&
                      state.axes.tokenizer == state_.axes.tokenizer;
  state_ = state;
  for (int item = 0; const auto& [noun, axis] :
                     {std::pair(tr("Rows"), state.plane.rowAxis), {tr("Columns"), state.plane.columnAxis}}) {
    const QString meaning = axis ? qt(state.axes.meaningOf(*axis)).section(':', 0, 0) : "";
    axis_->setItemText(item++, meaning.isEmpty() ? noun : QString("%1: %2").arg(noun, meaning));
  }
  if (isSame) return;
  if (!isAxisChosen_)
    axis_->setCurrentIndex((state.importance && !state.axes.tokenizer) || state.plane.rows() == 1 ? 1 : 0);
  measure();
}

void ChannelsView::suspend() {
  measuring_.abandon();
  searching_.abandon();
  if (state_.subject) table_->setItems({});
  measured_.reset();
  wanted_.reset();
  state_ = {};
}

void ChannelsView::goTo(const Index& index) {
  if (!listsRows() && state_.plane.rows() > 1) {
    axis_->setCurrentIndex(0);
    measure();
  }
  const auto [row, column] = state_.plane.cellOf(index);
  wanted_ = static_cast<int>(listsRows() ? row : column);
  list();
}

void ChannelsView::measure() {
  measured_.reset();
  summary_->setFacts({});
  pane_->showWaiting(tr("Measuring…"));
  measuring_.start(
      [state = state_, lines = listsRows() ? Plane::Lines::Rows : Plane::Lines::Columns](const Work& work) {
        return std::make_shared<const ChannelTable>(ChannelTable::measure(
            state.shown(), state.plane, lines, state.axes, importanceAlong(state, lines), work));
      },
      [this](std::shared_ptr<const ChannelTable> measured) {
        measured_ = std::move(measured);
        summary_->setFacts(
            summaryOfChannels(*measured_, state_.showsDifference(), listsRows() ? "row" : "column"));
        pane_->showContent();
        sortAsUsual();
        list();
        drawChart();
      },
      [this](const JobFailure& failure) { pane_->showFailure(failure, [this] { measure(); }); });
}

void ChannelsView::sortAsUsual() {
  const Sorting chosen = table_->table().sorting();
  const bool isOwn =
      chosen.column != usualColumn_ || (chosen.column >= 0 && chosen.order != Qt::DescendingOrder);
  if (isOwn && (chosen.column < 0 || measured_->has(static_cast<ChannelColumn>(chosen.column)))) return;
  usualColumn_ = measured_->has(ChannelTable::kImportance) ? ChannelTable::kShare : ChannelTable::kRms;
  table_->table().horizontalHeader()->setSortIndicator(usualColumn_, Qt::DescendingOrder);
}

void ChannelsView::list() {
  if (!measured_) return;
  const auto measured = measured_;
  SearchTable::Items items{
      std::ssize(*measured->channels), listsRows() ? "row" : "column",
      [measured](int channel, int column) {
        return measured->cellAt(channel, static_cast<ChannelColumn>(column));
      },
      [measured](int channel) {
        return std::vector{measured->cellAt(channel, ChannelTable::kToken).wholeText().toStdString()};
      }};
  const bool hasExtra =
      state_.firstExtraRow && (listsRows() ? state_.plane.rowAxis : state_.plane.columnAxis) == 0;
  extraOnly_->setVisible(hasExtra);
  if (hasExtra && extraOnly_->isChecked())
    items.admits = [first = state_.firstExtraRow](int channel) { return channel >= first; };
  for (int column = 0; column <= ChannelTable::kNotFinite; ++column)
    table_->table().setColumnHidden(column, !measured->has(static_cast<ChannelColumn>(column)));
  table_->setItems(std::move(items));
  if (const auto channel = std::exchange(wanted_, std::nullopt)) table_->goTo(*channel);
  followCurrent();
}

void ChannelsView::drawChart() {
  if (!measured_) return;
  auto column =
      static_cast<ChannelColumn>(std::max<int>(table_->table().sorting().column, ChannelTable::kRms));
  if (!measured_->has(column)) column = ChannelTable::kRms;
  std::vector<double> values(measured_->channels->size());
  for (int64_t channel = 0; double& value : values) value = measured_->numberAt(channel++, column);
  const QString title = column != ChannelTable::kShare  ? ChannelTable::headings()[column].section('\n', 0, 0)
                        : measured_->importance.empty() ? tr("Share of the sum of squares, in %")
                                                        : tr("Share of the weighted sum of squares, in %");
  chart_->setValues(title, std::move(values));
}

void ChannelsView::followCurrent() {
  const std::optional<int> channel = table_->currentItem();
  const Tokenizer* tokenizer = measured_ ? measured_->tokenizer.get() : nullptr;
  chart_->setCurrent(channel);
  // A comparison has no Tokenizer tab.
  showToken_->setVisible(tokenizer != nullptr && !state_.side);
  showToken_->setEnabled(tokenizer != nullptr && channel && *channel < tokenizer->size);
}

void ChannelsView::showLargestIn(int channel) {
  Patch line = state_.plane.whole();
  (listsRows() ? line.rows : line.columns) = {.start = channel};
  searching_.start(
      [state = state_, line](const Work& work) {
        return findExtremeCell(state.shown().tensor(), state.plane, line, 0, work);
      },
      [this](const Cell& cell) { emit indexWanted(state_.plane.indexOf(cell.row, cell.column)); });
}

}  // namespace loupe
