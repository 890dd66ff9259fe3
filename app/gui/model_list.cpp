#include "app/gui/model_list.h"

#include <QDir>
#include <QKeyEvent>

#include "app/gui/request.h"
#include "app/gui/samples.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/roles.h"
#include "model/reading/remote/address.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/cell_delegate.h"

namespace loupe {
namespace {

enum Column : uint8_t { kName, kSize, kFolder };
constexpr int kPathsRole = Qt::UserRole + 100;

class LinkDelegate : public CellDelegate {
public:
  using CellDelegate::CellDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return CellDelegate::sizeHint(option, index) + QSize(0, index.parent().isValid() ? 3 : 20);
  }

protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    CellDelegate::initStyleOption(option, index);
    if (index.column() != kName || !index.data(kPathsRole).isValid()) return;
    option->palette.setColor(QPalette::Text, theme::link(option->palette));
    option->font.setUnderline(option->state.testFlag(QStyle::State_MouseOver));
  }
};

void emphasise(QTreeWidgetItem& row, int column, roles::Emphasis emphasis) {
  row.setData(column, roles::kEmphasis, static_cast<int>(emphasis));
}

QStringList pathsOf(const QTreeWidgetItem* row) {
  return row ? row->data(kName, kPathsRole).toStringList() : QStringList();
}

/// Within a store, the folders say nothing that the name does not.
QString folderText(const StoredModel& model) {
  const QFileInfo file(qt(printable(model.path)));
  if (qt(printable(model.name)) != file.fileName()) return {};
  const QString folder = file.path();
  return (folder + '/').startsWith(QDir::homePath() + '/') ? '~' + folder.mid(QDir::homePath().size())
                                                           : folder;
}

}  // namespace

ModelList::ModelList() {
  setAccessibleName(tr("Models to open"));
  setColumnCount(3);
  setHeaderHidden(true);
  setItemDelegate(new LinkDelegate(this));
  setFrameShape(NoFrame);
  setIndentation(0);
  setItemsExpandable(false);
  setAllColumnsShowFocus(true);
  setTextElideMode(Qt::ElideMiddle);
  setVerticalScrollMode(ScrollPerPixel);
  setMouseTracking(true);
  viewport()->setAttribute(Qt::WA_Hover);
  for (const QString& title : {tr("Recent"), tr("Hugging Face"), tr("Ollama"), tr("Samples")}) {
    auto* heading = new QTreeWidgetItem(this, {title});
    heading->setFlags(Qt::ItemIsEnabled);
    heading->setTextAlignment(kName, Qt::AlignLeft | Qt::AlignBottom);
    heading->setExpanded(true);
    emphasise(*heading, kName, roles::Emphasis::Strong);
  }
  typedPath_ = new QTreeWidgetItem(this);
  typedPath_->setFirstColumnSpanned(true);
  typedPath_->setHidden(true);
  noMatch_ = new QTreeWidgetItem(this, {tr("No model matches")});
  noMatch_->setFlags(Qt::ItemIsEnabled);
  noMatch_->setHidden(true);
  emphasise(*noMatch_, kName, roles::Emphasis::Faint);
  for (const auto& [paths, remark, title] : Samples::offers()) {
    const bool isOne = paths.size() == 1;
    addRow(kSamples,
           {isOne ? paths.front().section(':', 1) : title,
            isOne ? qt(humanBytes(Samples::bytesOf(paths.front()))) : "", remark},
           paths);
  }

  new CopyOffer(this, [this] {
    const QStringList paths = pathsOf(currentItem());
    if (paths.size() != 1) return Copies();
    return Copies{{tr("Path"), qt(printable(paths.front().toStdString()))}};
  });
  connect(this, &QTreeWidget::itemClicked, this, &ModelList::open);
  connect(this, &QTreeWidget::itemEntered, this, [this](QTreeWidgetItem* row) {
    viewport()->setCursor(pathsOf(row).isEmpty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
  });
  connect(this, &QTreeWidget::viewportEntered, viewport(), &QWidget::unsetCursor);
}

void ModelList::setModels(Section section, const std::vector<StoredModel>& models, const QString& remark) {
  qDeleteAll(topLevelItem(section)->takeChildren());
  for (const StoredModel& model : models) {
    const QString absence = isAddress(model.path) ? tr("online") : tr("missing");
    addRow(
        section,
        {qt(printable(model.name)), model.bytes ? qt(humanBytes(*model.bytes)) : absence, folderText(model)},
        {pathArgument(model.path)});
  }
  if (models.empty()) {
    auto* row = new QTreeWidgetItem(topLevelItem(section), {remark});
    row->setFlags(Qt::ItemIsEnabled);
    row->setFirstColumnSpanned(true);
    emphasise(*row, kName, roles::Emphasis::Faint);
  }
  setFilter(filter_);
}

void ModelList::addRow(Section section, const QStringList& texts, const QStringList& paths) {
  auto* row = new QTreeWidgetItem(topLevelItem(section), texts);
  row->setData(kName, kPathsRole, paths);
  row->setText(kFolder, "     " + texts[kFolder]);
  row->setTextAlignment(kSize, Qt::AlignRight | Qt::AlignVCenter);
  for (const int column : {kSize, kFolder}) emphasise(*row, column, roles::Emphasis::Faint);
  for (const int column : {kName, kSize, kFolder})
    row->setToolTip(column,
                    section == kSamples ? "" : plainToolTip(qt(printable(paths.front().toStdString()))));
}

void ModelList::setFilter(const QString& text) {
  filter_ = text;
  const QStringList words = filterWords(text);
  const QString path = text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text;
  const bool isPath = path.startsWith('/') || isAddress(path.trimmed().toStdString());
  bool anyMatches = false;
  for (const Section section : {kRecent, kHub, kOllama, kSamples}) {
    QTreeWidgetItem& heading = *topLevelItem(section);
    bool sectionMatches = false;
    for (int number = 0; number < heading.childCount(); ++number) {
      QTreeWidgetItem& row = *heading.child(number);
      const QString searched = heading.text(kName) + ' ' + row.text(kName) + row.text(kFolder);
      const bool matches = !isPath && hasAll(searched, words);
      row.setHidden(!matches);
      sectionMatches = sectionMatches || matches;
    }
    heading.setHidden(!sectionMatches && !words.isEmpty());
    anyMatches = anyMatches || sectionMatches;
  }

  typedPath_->setText(kName, tr("Open %1").arg(qt(printable(path.toStdString()))));
  typedPath_->setData(kName, kPathsRole, QStringList{path});
  typedPath_->setHidden(!isPath);
  noMatch_->setHidden(anyMatches || isPath);
}

void ModelList::goToFirst(bool thenOpen) {
  QTreeWidgetItem* first = *QTreeWidgetItemIterator(
      this, QTreeWidgetItemIterator::Selectable | QTreeWidgetItemIterator::NotHidden);
  if (!first) return;
  setCurrentItem(first);
  setFocus();
  if (thenOpen) open(first);
}

void ModelList::open(const QTreeWidgetItem* row) {
  if (const QStringList paths = pathsOf(row); !paths.isEmpty()) emit wanted({paths, paths.size() == 2});
}

void ModelList::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) return open(currentItem());
  if (!currentItem() || (key != Qt::Key_Up && key != Qt::Key_Down)) return QTreeWidget::keyPressEvent(event);
  // Headings are stepped over.
  const auto next = [&](QTreeWidgetItem* row) { return key == Qt::Key_Up ? itemAbove(row) : itemBelow(row); };
  QTreeWidgetItem* row = next(currentItem());
  while (row && pathsOf(row).isEmpty()) row = next(row);
  if (row) return setCurrentItem(row);
  if (key == Qt::Key_Up) return scrollToTop();
  scrollToBottom();
}

void ModelList::focusInEvent(QFocusEvent* event) {
  // Qt would stop at the first heading.
  if (selectedItems().isEmpty() &&
      (event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason))
    goToFirst(false);
  QTreeWidget::focusInEvent(event);
}

void ModelList::resizeEvent(QResizeEvent* event) {
  QTreeWidget::resizeEvent(event);
  setColumnWidth(kName, viewport()->width() / 2);
  setColumnWidth(kSize, fontMetrics().horizontalAdvance("0000.0 MiB"));
}

}  // namespace loupe
