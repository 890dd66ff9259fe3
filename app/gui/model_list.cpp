#include "app/gui/model_list.h"

#include <QDir>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

#include "app/gui/request.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/roles.h"
#include "model/reading/remote/address.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/cell_delegate.h"

namespace loupe {
namespace {

enum Column : uint8_t { kName, kSize };
constexpr int kPathRole = Qt::UserRole + 100;
constexpr int kFolderRole = kPathRole + 1;

/// Draws a model's name as a link, over its folder.
class LinkDelegate : public CellDelegate {
public:
  using CellDelegate::CellDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const int folder = folderAt(index).isEmpty() ? 0 : option.fontMetrics.height();
    return CellDelegate::sizeHint(option, index) + QSize(0, folder + (index.parent().isValid() ? 3 : 12));
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QString folder = folderAt(index);
    if (folder.isEmpty()) return CellDelegate::paint(painter, option, index);
    const bool isSelected = option.state.testFlag(QStyle::State_Selected);
    if (isSelected) painter->fillRect(option.rect, option.palette.highlight());
    QStyleOptionViewItem firstLine = option;
    firstLine.rect.adjust(0, 0, 0, -option.fontMetrics.height());
    CellDelegate::paint(painter, firstLine, index);
    if (index.column() != kName) return;
    const QRect room = option.rect.adjusted(3, 0, -3, -4);
    painter->setPen(isSelected ? option.palette.highlightedText().color() : theme::faintText(option.palette));
    painter->drawText(room, Qt::AlignBottom,
                      option.fontMetrics.elidedText(folder, Qt::ElideLeft, room.width()));
  }

protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    CellDelegate::initStyleOption(option, index);
    if (!index.data(kPathRole).isValid()) return;
    option->palette.setColor(QPalette::Text, theme::link(option->palette));
    option->font.setUnderline(option->state.testFlag(QStyle::State_MouseOver));
  }

private:
  static QString folderAt(const QModelIndex& index) {
    return index.siblingAtColumn(kName).data(kFolderRole).toString();
  }
};

void emphasise(QTreeWidgetItem& row, int column, roles::Emphasis emphasis) {
  row.setData(column, roles::kEmphasis, static_cast<int>(emphasis));
}

/// Empty for a heading.
QString pathAt(const QTreeWidgetItem* row) {
  return row ? row->data(kName, kPathRole).toString() : QString();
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
  setColumnCount(2);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(kName, QHeaderView::Stretch);
  setColumnWidth(kSize, fontMetrics().horizontalAdvance("0000.0 MiB"));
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
  for (const QString& title : {tr("Recent"), tr("Hugging Face"), tr("Ollama")}) {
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
  setFilter({});

  new CopyOffer(this, [this] {
    const QString path = pathAt(currentItem());
    return path.isEmpty() ? Copies() : Copies{{tr("Path"), qt(printable(path.toStdString()))}};
  });
  connect(this, &QTreeWidget::itemClicked, this, &ModelList::open);
  connect(this, &QTreeWidget::itemEntered, this, [this](QTreeWidgetItem* row) {
    viewport()->setCursor(pathAt(row).isEmpty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
  });
  connect(this, &QTreeWidget::viewportEntered, viewport(), &QWidget::unsetCursor);
}

void ModelList::setModels(Section section, const std::vector<StoredModel>& models) {
  qDeleteAll(topLevelItem(section)->takeChildren());
  for (const StoredModel& model : models) addRow(section, model);
  setFilter(filter_);
}

void ModelList::addRow(Section section, const StoredModel& model) {
  const QString absence = isAddress(model.path) ? tr("online") : tr("missing");
  auto* row =
      new QTreeWidgetItem(topLevelItem(section),
                          {qt(printable(model.name)), model.bytes ? qt(humanBytes(*model.bytes)) : absence});
  row->setData(kName, kPathRole, pathArgument(model.path));
  row->setData(kName, kFolderRole, folderText(model));
  row->setTextAlignment(kSize, Qt::AlignRight | Qt::AlignVCenter);
  emphasise(*row, kSize, roles::Emphasis::Faint);
  for (const int column : {kName, kSize}) row->setToolTip(column, plainToolTip(qt(printable(model.path))));
}

void ModelList::setFilter(const QString& text) {
  filter_ = text;
  const QStringList words = filterWords(text);
  const QString path = withHomeSpeltOut(text);
  const bool isPath = Path(path.toStdString()).hasRoot() || isAddress(path.trimmed().toStdString());
  bool anyMatches = false;
  for (const Section section : {kRecent, kHub, kOllama}) {
    QTreeWidgetItem& heading = *topLevelItem(section);
    bool sectionMatches = false;
    for (int number = 0; number < heading.childCount(); ++number) {
      QTreeWidgetItem& row = *heading.child(number);
      const QString searched =
          heading.text(kName) + ' ' + row.text(kName) + ' ' + row.data(kName, kFolderRole).toString();
      const bool matches = !isPath && hasAll(searched, words);
      row.setHidden(!matches);
      sectionMatches = sectionMatches || matches;
    }
    heading.setHidden(!sectionMatches);
    anyMatches = anyMatches || sectionMatches;
  }

  typedPath_->setText(kName, tr("Open %1").arg(qt(printable(path.toStdString()))));
  typedPath_->setData(kName, kPathRole, path);
  typedPath_->setHidden(!isPath);
  noMatch_->setHidden(anyMatches || isPath || words.isEmpty());
  // In an empty list, nothing would show that it has the keyboard.
  setFocusPolicy(anyMatches || isPath ? Qt::StrongFocus : Qt::NoFocus);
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
  if (const QString path = pathAt(row); !path.isEmpty()) emit wanted({{path}});
}

void ModelList::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) return open(currentItem());
  if (!currentItem() || (key != Qt::Key_Up && key != Qt::Key_Down)) return QTreeWidget::keyPressEvent(event);
  // Headings are stepped over.
  const auto next = [&](QTreeWidgetItem* row) { return key == Qt::Key_Up ? itemAbove(row) : itemBelow(row); };
  QTreeWidgetItem* row = next(currentItem());
  while (row && pathAt(row).isEmpty()) row = next(row);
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

}  // namespace loupe
