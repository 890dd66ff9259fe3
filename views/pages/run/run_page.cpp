#include "views/pages/run/run_page.h"

#include <QAction>
#include <QHeaderView>
#include <algorithm>

#include "model/answers/series/log_jumps.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/pages/run/run_views.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {
namespace {

enum RunColumn : uint8_t { kMostChangeColumn, kNameColumn };

/// NaN counts as the most of all.
double mostChangeOf(const Series::Track& track) {
  double most = 0;
  for (const auto& values : track.values)
    if (values) most = std::max(most, values->nan > 0 ? HUGE_VAL : values->change.value_or(0));
  return most;
}

TableModel::Cell cellOfTrack(const Series& series, int tensor, int column) {
  const Series::Track& track = series.tensors[tensor];
  const bool isTrouble = series.trouble && series.trouble->tensor == tensor;
  if (column == kNameColumn)
    return {qt(printable(track.name, 300)), isTrouble ? QVariant::fromValue(Severity::Error) : QVariant()};
  const bool hasNan =
      std::ranges::any_of(track.values, [](const auto& values) { return values && values->nan > 0; });
  return {hasNan ? "NaN" : qt(rounded(mostChangeOf(track), 3))};
}

}  // namespace

RunPage::RunPage(JobQueue& jobs, std::string folder)
    : live_(jobs, std::move(folder)),
      table_(new ListTable(
          tr("Tensors"),
          {tr("Change\nThe most from one step to the next, as a relative RMSE"), tr("Tensor")})),
      views_(new RunViews(jobs)) {
  QVBoxLayout* column = flushColumn(this);
  fillBanner();
  column->addWidget(banner_);
  column->addWidget(new Divider(makeList(), views_, Qt::Horizontal, 0.3, "run/listShare"), 1);
  setFocusProxy(table_);
  setParts(*table_, *views_);
  setTopic(*this, title());

  connect(&live_, &LiveSeries::changed, this, &RunPage::refresh);
  connect(views_, &RunViews::stepClicked, this, &RunPage::openStep);
  connect(history_, &History::wanted, this, [this](const Location& location) {
    if (!rowOf(location.tensor)) filter_->clear();
    if (const auto row = rowOf(location.tensor)) table_->selectRow(*row);
  });
  refreshHeading();
}

QString RunPage::title() const {
  return qt(printable(Path(folder()).filename().string(), 60));
}

void RunPage::fillBanner() {
  facts_->setObjectName("facts");
  QAction* open = addAction(tr("Open the Troubled Step"), this, [this] {
    if (const auto& trouble = live_.series()->trouble) openStep(trouble->step, trouble->tensor);
  });
  open->setToolTip(tr("Compare that step with the one before it"));
  openTrouble_ = buttonFor(open);
  openTrouble_->setObjectName("openTrouble");
  openTrouble_->setAutoRaise(false);
  banner_->addButton(openTrouble_);
  banner_->addLine(facts_);
}

QWidget* RunPage::makeList() {
  auto* pane = new QWidget;
  QVBoxLayout* column = flushColumn(pane);
  QHBoxLayout* controls = addControlRow(column);
  history_->addButtons(controls);
  controls->addWidget(filter_, 1);
  column->addWidget(table_, 1);
  table_->setTextElideMode(Qt::ElideLeft);
  connect(filter_, &QLineEdit::textChanged, this, &RunPage::listTensors);
  connect(filter_, &FilterBox::firstMatchWanted, this, [this] {
    table_->selectRow(0);
    table_->setFocus();
  });
  connect(filter_, &FilterBox::dismissed, table_, qOverload<>(&QWidget::setFocus));
  connect(table_, &ListTable::sortingChanged, this, &RunPage::listTensors);
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this](const QModelIndex& index) { follow(index.row()); });
  for (const auto signal : {&ListTable::clicked, &ListTable::activated})
    connect(table_, signal, this, [this] { views_->showView(View::Values); });
  return pane;
}

void RunPage::refresh() {
  refreshHeading();
  const Series* series = live_.series().get();
  if (series && !current_ && !series->tensors.empty())
    current_ = series->tensors[series->trouble.value_or(Series::Trouble()).tensor].name;
  listTensors();
}

void RunPage::refreshHeading() {
  const Series* series = live_.series().get();
  const auto& failure = live_.failure();
  openTrouble_->setVisible(series && series->trouble);
  TextLine& advice = banner_->reasons();
  advice.setText(series ? qt(adviceOn(*series)) : QString());
  advice.setHidden(advice.text().isEmpty());
  QList<TextLine::Fact> facts{{tr("Run"), title()}};
  if (failure)
    facts.append({{},
                  tr("%1 F5 scans again.")
                      .arg(asSentence(failure->cancelled ? tr("the scan was cancelled") : failure->message)),
                  true});
  if (!series) {
    banner_->display(Tone::Neutral, failure ? tr("Not scanned") : tr("Scanning the run…"));
    return facts_->setFacts(facts);
  }
  banner_->display(series->trouble ? Tone::Faulty : Tone::Neutral, qt(series->headline()));
  if (!series->steps.empty())
    facts.append(
        {{}, tr("steps %1 to %2").arg(series->steps.front().number).arg(series->steps.back().number)});
  if (const auto gone = std::ranges::count_if(series->steps, &Series::Step::isGone); gone > 0)
    facts.append({{}, tr("%1 deleted since").arg(gone)});
  for (const std::string& remark : series->remarks()) facts.append({{}, qt(remark)});
  if (!failure) facts.append({tr("new steps are added as they come")});
  facts_->setFacts(facts);
}

void RunPage::listTensors() {
  const std::shared_ptr<const Series> series = live_.series();
  if (!series) return;
  const QStringList words = filter_->text().split(' ', Qt::SkipEmptyParts);
  std::vector<int> tensors;
  std::vector<double> changes;
  for (const Series::Track& track : series->tensors) {
    const auto matches = [name = qt(printable(track.name))](const QString& word) {
      return name.contains(word, Qt::CaseInsensitive);
    };
    if (std::ranges::all_of(words, matches)) tensors.push_back(static_cast<int>(changes.size()));
    changes.push_back(mostChangeOf(track));
  }
  rows_ = tensors;
  const Sorting sorting = table_->sorting();
  if (sorting.column == kMostChangeColumn)
    std::ranges::stable_sort(rows_, {}, [&](int tensor) { return changes[tensor]; });
  if (sorting.column == kNameColumn)
    std::ranges::stable_sort(rows_, naturalLess,
                             [&](int tensor) { return std::string_view(series->tensors[tensor].name); });
  if (sorting.column >= 0 && sorting.order == Qt::DescendingOrder) std::ranges::reverse(rows_);

  views_->display(series, std::move(tensors));
  table_->setRows(std::ssize(rows_), [series, rows = rows_](int row, int column) {
    return cellOfTrack(*series, rows[row], column);
  });
  const auto row = rowOf(current_);
  if (!row) return views_->showTensor(std::nullopt);
  table_->setCurrentIndex(table_->model()->index(*row, kNameColumn));
  table_->doItemsLayout();
  table_->scrollTo(table_->currentIndex(), QAbstractItemView::PositionAtCenter);
}

std::optional<int> RunPage::rowOf(const std::optional<std::string>& name) const {
  const auto found =
      std::ranges::find_if(rows_, [&](int tensor) { return live_.series()->tensors[tensor].name == name; });
  return found == rows_.end() ? std::nullopt : std::optional(static_cast<int>(found - rows_.begin()));
}

void RunPage::follow(int row) {
  if (row < 0) return;
  current_ = live_.series()->tensors[rows_[row]].name;
  history_->visit({.tensor = current_});
  views_->showTensor(rows_[row]);
}

void RunPage::openStep(int step, int tensor) {
  const std::shared_ptr<const Series> series = live_.series();
  if (series->tensors.empty()) return;
  const Series::Track& track = series->tensors[tensor];
  if (const auto row = rowOf(track.name)) table_->selectRow(*row);
  std::vector<std::string> paths;
  if (step > 0 && !series->steps[step - 1].isGone) paths.push_back(series->steps[step - 1].model);
  if (!series->steps[step].isGone) paths.push_back(series->steps[step].model);
  if (paths.empty() || series->steps[step].isGone)
    return facts_->setFacts(
        {{{}, tr("Step %1 has been deleted, so it cannot be opened").arg(series->steps[step].number), true}});
  emit openingWanted(paths, {.tensor = track.values[step] ? std::optional(track.name) : std::nullopt});
}

void RunPage::goTo(const Location& location) {
  if (location.tensor) {
    if (!rowOf(location.tensor)) filter_->clear();
    const auto row = rowOf(location.tensor);
    if (!row) throw Error("there is no tensor '{}' in the run", printable(*location.tensor));
    table_->selectRow(*row);
    views_->showView(View::Values);
  }
  if (location.view == View::Overview) views_->showView(View::Overview);
}

std::optional<Location> RunPage::location() const {
  return Location{.tensor = current_, .view = views_->currentView()};
}

void RunPage::showTab(size_t position) {
  views_->showTab(position);
  table_->setFocus();
}

QStringList RunPage::tabTitles() const {
  return views_->tabTitles();
}

}  // namespace loupe
