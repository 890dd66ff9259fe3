#include "views/pages/mix/mix_page.h"

#include <QAction>
#include <algorithm>

#include "model/answers/compare/results/places.h"
#include "model/answers/mix/mix_text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/reading_order.h"
#include "views/pages/mix/share_chart.h"
#include "views/pages/mix/share_map.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {
namespace {

enum MixColumn : uint8_t { kMixTensor, kMixShare, kMixLeftover, kMixRemark };

TableModel::Cell cellOfMix(const TensorMix& tensor, size_t parent, int column) {
  const auto numberCell = [](const std::string& text, double value) {
    return TableModel::Cell{.text = qt(text), .whole = [value] { return QString::number(value, 'g', 8); }};
  };
  const bool isExplained = tensor.kind == TensorMix::Kind::Explained;
  if (column == kMixTensor)
    return {.text = qt(withoutWeightEnding(unwrapped(tensor.side.label()))),
            .whole = [label = qt(tensor.side.label())] { return label; }};
  if (column == kMixRemark)
    return {qt(remarkOn(tensor)), isExplained ? QVariant() : QVariant::fromValue(Severity::Warning),
            roles::Emphasis::Faint};
  if (tensor.kind == TensorMix::Kind::NotChecked) return {};
  if (column == kMixLeftover) return numberCell(percentText(tensor.fit.leftover()), tensor.fit.leftover());
  if (tensor.areParentsTooAlike) return {};
  return numberCell(shareText(tensor.fit.shares[parent]), tensor.fit.shares[parent]);
}

}  // namespace

MixPage::MixPage(Session& session, std::vector<int> documents)
    : session_(session),
      live_(session, std::move(documents)),
      resume_(buttonFor(addAction(tr("Resume"), &live_, &LiveMix::fitAgain))),
      table_(new ListTable(
          tr("Shares"),
          {tr("Tensor"), tr("Share\nHow much of the tensor comes from the chosen parent"),
           tr("Left over\nWhat the best mix of the parents does not explain, as a relative RMSE"),
           tr("Notes")})),
      chart_(new ShareChart) {
  auto* legend = new Legend;
  map_ = new ShareMap(*legend);
  offerPicture(chart_, tr("Shares by Layer"), {{chart_}});
  auto* pictures = new Divider(chart_, mapOverLegend(map_, legend), Qt::Vertical, 0.36, "mix/chartShare");
  QVBoxLayout* column = flushColumn(this);
  column->addWidget(banner_);
  column->addLayout(makeControls());
  column->addWidget(new Divider(table_, pictures, Qt::Horizontal, 0.38, "mix/tableShare"), 1);
  setFocusProxy(table_);
  setParts(*table_, *pictures);

  connect(&live_, &LiveMix::changed, this, &MixPage::offerChoices);
  connect(&session, &Session::becameStale, this, &MixPage::refreshHeading);
  connect(target_, &QComboBox::activated, this, [this] { live_.setTarget(target_->currentData().toInt()); });
  connect(parent_, &QComboBox::activated, this, &MixPage::redisplay);
  connect(table_, &ListTable::sortingChanged, this, &MixPage::refreshTable);
  connect(map_, &TileMap::itemClicked, this, &MixPage::selectTensor);
  offerChoices();
}

QLayout* MixPage::makeControls() {
  target_->setObjectName("target");
  parent_->setObjectName("parent");
  for (QComboBox* choice : {target_, parent_}) {
    choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    choice->setMinimumContentsLength(22);
  }
  auto* row = new QHBoxLayout;
  row->setContentsMargins(theme::kMargin, 6, theme::kMargin, 6);
  row->setSpacing(6);
  addCaptioned(row, tr("Explain"), target_, tr("The model that may be a mix of the others"));
  addCaptioned(row, tr("Show the share of"), parent_, tr("The parent whose share is listed and drawn"));
  row->addStretch();
  row->addWidget(resume_);
  return row;
}

QString MixPage::nameOf(int document) const {
  const Document* found = session_.find(document);
  return found ? qt(session_.titleOf(*found)) : QString();
}

QString MixPage::title() const {
  return tr("%1 as a mix").arg(nameOf(live_.documents().front()));
}

std::vector<std::string> MixPage::namesOfParents() const {
  std::vector<std::string> names;
  for (const int id : std::span(live_.documents()).subspan(1)) names.push_back(nameOf(id).toStdString());
  return names;
}

void MixPage::offerChoices() {
  const QVariant shownParent = parent_->currentData();
  target_->clear();
  parent_->clear();
  for (const int id : live_.documents()) {
    target_->addItem(nameOf(id), id);
    if (id != live_.documents().front()) parent_->addItem(nameOf(id), id);
  }
  parent_->setCurrentIndex(std::max(parent_->findData(shownParent), 0));
  setTopic(*this, title());
  redisplay();
}

void MixPage::redisplay() {
  const std::shared_ptr<const Mix>& mix = live_.mix();
  chart_->display(mix ? *mix : Mix(), parent_->currentIndex(), parent_->currentText());
  map_->display(mix, parent_->currentIndex(), parent_->currentText());
  refreshTable();
  refreshHeading();
}

void MixPage::refreshHeading() {
  const JobFailure failure = live_.failure().value_or(JobFailure());
  const MixWords words = live_.mix() ? wordsFor(*live_.mix(), namesOfParents()) : MixWords();
  resume_->setVisible(failure.cancelled);
  banner_->reasons().setText(qt(words.details));
  for (const int id : live_.documents())
    if (const Document* document = session_.find(id); document && !document->staleness.isEmpty())
      return banner_->display(Tone::Doubtful, tr("%1 has changed on disk; F5 reloads it").arg(nameOf(id)));
  if (failure.cancelled)
    return banner_->display(Tone::Neutral, tr("Cancelled before every tensor was fitted"));
  if (live_.failure()) return banner_->display(Tone::Faulty, asSentence(failure.message));
  if (!live_.mix()) return banner_->display(Tone::Neutral, tr("Fitting each tensor…"));
  const bool isExplained =
      !live_.mix()->shares.empty() && live_.mix()->countOf(TensorMix::Kind::Unexplained) == 0;
  banner_->display(isExplained ? Tone::Related : Tone::Neutral, qt(words.title));
}

void MixPage::refreshTable() {
  const auto cellAt = [mix = live_.mix(), parent = parent_->currentIndex()](int tensor, int column) {
    return cellOfMix(mix->tensors[tensor], parent, column);
  };
  rows_ = live_.mix() ? readingOrderOf(tensorsOfMix(*live_.mix())) : std::vector<int>();
  if (table_->sorting().column >= 0) sortRows(rows_, cellAt, table_->sorting());
  table_->setRows(std::ssize(rows_),
                  [rows = rows_, cellAt](int row, int column) { return cellAt(rows[row], column); });
}

void MixPage::selectTensor(int tensor) {
  table_->selectRow(static_cast<int>(std::ranges::find(rows_, tensor) - rows_.begin()));
}

void MixPage::goTo(const Location& location) {
  if (location.tensor || location.view)
    throw Error("a mix has no views of tensors; compare two of its models");
}

}  // namespace loupe
