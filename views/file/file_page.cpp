#include "views/file/file_page.h"

#include <QHeaderView>
#include <QTabBar>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/list_table.h"
#include "views/common/state_pane.h"
#include "views/common/text_line.h"
#include "views/file/overview.h"
#include "views/timing/timing_view.h"

namespace loupe {
namespace {

constexpr int kFindingsTab = 2;
constexpr size_t kMostWrappedFindings = 300;

}  // namespace

FilePage::FilePage(JobQueue& jobs, QWidget* parent)
    : TabbedPage({View::Overview, View::Metadata, View::Findings, View::Timing}, parent),
      title_(new TextLine),
      path_(new TextLine),
      overview_(new Overview),
      metadata_(new ListTable({tr("Key"), tr("Type"), tr("Value")})),
      findings_(new ListTable({tr("Finding"), tr("Detail")})),
      timing_(new TimingView(jobs)),
      stack_(new QStackedWidget),
      pane_(new StatePane(stack_)) {
  metadata_->setObjectName("metadata");
  findings_->setObjectName("findings");
  findings_->setWordWrap(true);
  for (QWidget* view : std::initializer_list<QWidget*>{overview_, metadata_, findings_, timing_})
    stack_->addWidget(view);
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(headingColumn({title_, path_}));
  column->addWidget(tabs());
  column->addWidget(pane_, 1);

  connect(this, &TabbedPage::viewChanged, this, &FilePage::refresh);
  connect(timing_, &TimingView::tensorActivated, this, &FilePage::tensorActivated);
  connect(metadata_, &ListTable::activated, this,
          [this](const QModelIndex& index) { emit keyActivated(index.row()); });
  connect(findings_, &ListTable::activated, this, [this](const QModelIndex& index) {
    const auto& name = findingGroups_[index.row()].first().tensor;
    if (const auto tensor = name ? checkpoint_->findTensor(*name) : std::nullopt)
      emit tensorActivated(*tensor);
  });
}

void FilePage::display(const QString& title, std::shared_ptr<const Checkpoint> checkpoint,
                       std::vector<int> tensors) {
  suspend();
  checkpoint_ = std::move(checkpoint);
  tensors_ = std::move(tensors);
  findingGroups_ = groupFindings(checkpoint_->findings);
  title_->setText(title);
  path_->setHint(qt(printable(checkpoint_->path)));
  const QString count =
      findingGroups_.empty() ? "" : QString(" (%1)").arg(qt(groupDigits(std::ssize(checkpoint_->findings))));
  tabs()->setTabText(kFindingsTab, titleOf(View::Findings) + count);
  refresh();
}

void FilePage::suspend() {
  timing_->suspend();
  metadata_->setRows(0, {});
  findings_->setRows(0, {});
  checkpoint_.reset();
}

void FilePage::refresh() {
  if (!checkpoint_) return;
  timing_->suspend();
  stack_->setCurrentIndex(tabs()->currentIndex());
  pane_->showContent();
  switch (currentView()) {
    case View::Metadata: return listMetadata();
    case View::Findings: return listFindings();
    case View::Timing: return timing_->display(checkpoint_, tensors_);
    default: return overview_->display(*checkpoint_, tensors_);
  }
}

void FilePage::listMetadata() {
  if (checkpoint_->metadata.empty())
    return pane_->showMessage({tr("No metadata"), tr("This file holds only tensors")});
  metadata_->setRows(std::ssize(checkpoint_->metadata), [this](int row, int column) -> TableModel::Cell {
    const MetadataEntry& entry = checkpoint_->metadata[row];
    return {qt(column == 2 ? summaryText(entry.value, 200)
                           : printable(column == 0 ? entry.key : entry.type, 200))};
  });
}

void FilePage::listFindings() {
  if (findingGroups_.empty())
    return pane_->showMessage({tr("No findings"), tr("The headers are sound, and the file is whole")});
  const bool wraps = findingGroups_.size() <= kMostWrappedFindings;
  findings_->verticalHeader()->setSectionResizeMode(wraps ? QHeaderView::ResizeToContents
                                                          : QHeaderView::Fixed);
  findings_->setRows(std::ssize(findingGroups_), [this](int row, int column) -> TableModel::Cell {
    const FindingGroup& group = findingGroups_[row];
    if (column > 0) return {qt(findingText(group.first()))};
    return {qt(group.first().code.name), static_cast<int>(group.first().code.severity)};
  });
}

}  // namespace loupe
