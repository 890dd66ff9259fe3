#include "views/parts/export/offers.h"

#include <QHeaderView>
#include <QVariant>
#include <ostream>

#include "model/answers/export/csv.h"
#include "model/live/items/qt_text.h"

namespace loupe {
namespace {

constexpr const char* kTopicProperty = "topic";

}  // namespace

ExportOffer::ExportOffer(QWidget* owner, ExportName name, std::function<ExportFormats()> prepare,
                         std::function<bool()> isPossible)
    : QObject(owner),
      name_(std::move(name)),
      prepare_(std::move(prepare)),
      isPossible_(std::move(isPossible)) {}

const QWidget& ExportOffer::owner() const {
  return *qobject_cast<QWidget*>(parent());
}

bool ExportOffer::isOffered() const {
  return owner().isVisible() && (!isPossible_ || isPossible_());
}

void setTopic(QWidget& page, const QString& topic) {
  page.setProperty(kTopicProperty, topic);
}

QStringList topicsAround(const QWidget& widget) {
  QStringList topics;
  for (const QWidget* page = &widget; page; page = page->parentWidget())
    topics.prepend(page->property(kTopicProperty).toString());
  topics.removeAll("");
  return topics;
}

QString wholeText(const QModelIndex& cell) {
  const QVariant whole = cell.data(Qt::EditRole);
  return (whole.isValid() ? whole : cell.data()).toString();
}

std::vector<int> shownColumns(const QAbstractItemView& view) {
  if (const auto wanted = view.property(kWantedColumnsProperty).value<QList<int>>(); !wanted.isEmpty())
    return {wanted.begin(), wanted.end()};
  std::vector<int> columns;
  for (const QHeaderView* header : view.findChildren<QHeaderView*>()) {
    for (int column = 0; header->orientation() == Qt::Horizontal && column < header->count(); ++column)
      if (!header->isSectionHidden(column)) columns.push_back(column);
  }
  return columns;
}

QString currentRowText(const QAbstractItemView& view) {
  QStringList cells;
  for (const int column : shownColumns(view)) {
    const std::string text = wholeText(view.currentIndex().siblingAtColumn(column)).toStdString();
    // A spreadsheet takes the quotes off a pasted cell that starts with one.
    cells << qt(text.starts_with('"') ? csvCell(text) : inertCell(text));
  }
  return cells.join('\t');
}

void offerCellAndRow(QAbstractItemView* view) {
  new CopyOffer(view, [view]() -> Copies {
    if (!view->currentIndex().isValid()) return {};
    return {{QObject::tr("Cell"), wholeText(view->currentIndex())},
            {QObject::tr("Row"), currentRowText(*view)}};
  });
}

ExportFormat csvTable(QStringList headings, int rows, std::function<QString(int row, int column)> textAt) {
  return {"csv", [headings = std::move(headings), rows, textAt = std::move(textAt)](std::ostream& out,
                                                                                    const Work& work) {
            for (int row = -1; row < rows; ++row) {
              work.throwIfStopped();
              for (int column = 0; column < headings.size(); ++column) {
                out << csvCell((row < 0 ? headings[column] : textAt(row, column)).toStdString())
                    << (column + 1 < headings.size() ? "," : kCsvLineEnd);
              }
              work.report((row + 1.0) / std::max(rows, 1));
            }
          }};
}

}  // namespace loupe
