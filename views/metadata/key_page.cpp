#include "views/metadata/key_page.h"

#include <QFontDatabase>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QStackedWidget>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/list_table.h"
#include "views/common/text_line.h"
#include "views/common/theme.h"

namespace loupe {
namespace {

/// Laying out more would stall the window.
constexpr size_t kLongestShownText = 200'000;
constexpr size_t kLongestItem = 300;

/// Keeps line breaks and tabs, and escapes every other control character.
QString printableLines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(line, '\t')) parts.push_back(printable(part));
    lines.push_back(joined(parts, "\t"));
  }
  return qt(joined(lines, "\n"));
}

}  // namespace

KeyPage::KeyPage(JobQueue& jobs, QWidget* parent)
    : QWidget(parent),
      key_(new TextLine),
      type_(new TextLine),
      text_(new QPlainTextEdit),
      query_(new QLineEdit),
      items_(new ListTable({tr("Index"), tr("Value")})),
      stack_(new QStackedWidget),
      searching_(jobs, tr("Searching")) {
  text_->setReadOnly(true);
  text_->setFrameShape(QFrame::NoFrame);
  text_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  text_->document()->setDocumentMargin(theme::kMargin);
  query_->setPlaceholderText(tr("Search the items, or type an index"));
  query_->setObjectName("query");
  query_->setClearButtonEnabled(true);

  auto* arrayPart = new QWidget;
  QVBoxLayout* arrayColumn = flushColumn(arrayPart);
  addControlRow(arrayColumn)->addWidget(query_);
  arrayColumn->addWidget(items_, 1);
  stack_->addWidget(text_);
  stack_->addWidget(arrayPart);
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(headingColumn({key_, type_}));
  column->addWidget(stack_, 1);
  connect(query_, &QLineEdit::textChanged, this, &KeyPage::search);
}

void KeyPage::display(const MetadataEntry& entry) {
  suspend();
  key_->setText(qt(printable(entry.key, 2000)));
  typeName_ = qt(printable(entry.type, 200));
  const auto* array = std::get_if<MetadataArrayPtr>(&entry.value);
  stack_->setCurrentIndex(array ? 1 : 0);
  if (array) {
    query_->clear();
    array_ = *array;
    return listItems(std::nullopt);
  }
  QList<TextLine::Fact> facts{{typeName_}};
  if (const auto* text = std::get_if<std::string>(&entry.value)) {
    facts.append({qt(plural(std::ssize(*text), "byte"))});
    if (text->size() > kLongestShownText)
      facts.append({{}, tr("only the start is shown; tensorloupe-cli info --full prints all"), true});
    text_->setPlainText(printableLines(std::string_view(*text).substr(0, kLongestShownText)));
  } else {
    text_->setPlainText(qt(summaryText(entry.value, kLongestItem)));
  }
  type_->setFacts(facts);
}

void KeyPage::suspend() {
  searching_.abandon();
  items_->setRows(0, {});
  array_.reset();
}

void KeyPage::search() {
  searching_.abandon();
  if (!array_) return;
  if (query_->text().isEmpty()) return listItems(std::nullopt);
  searching_.start(
      [array = array_, query = lowerCase(query_->text().toStdString())](const Work& work) {
        const int wantedPosition = parseNumber<int>(query).value_or(-1);
        std::vector<int> positions;
        if (wantedPosition >= 0 && wantedPosition < array->size()) positions.push_back(wantedPosition);
        for (int i = 0; i < array->size(); ++i) {
          work.throwIfStopped();
          if (i != wantedPosition &&
              lowerCase(summaryText(array->at(i), kLongestItem)).find(query) != std::string::npos)
            positions.push_back(i);
        }
        return positions;
      },
      [this](std::vector<int> positions) { listItems(std::move(positions)); });
}

void KeyPage::listItems(std::optional<std::vector<int>> positions) {
  const int64_t count = positions ? std::ssize(*positions) : array_->size();
  type_->setFacts(
      {{typeName_}, {qt((positions ? groupDigits(count) + " of " : "") + plural(array_->size(), "item"))}});
  items_->setRows(count, [this, positions = std::move(positions)](int row, int column) -> TableModel::Cell {
    const int position = positions ? (*positions)[row] : row;
    return {column == 0 ? QString::number(position) : qt(summaryText(array_->at(position), kLongestItem))};
  });
  items_->setColumnWidth(0, fontMetrics().horizontalAdvance("0000000000"));
}

}  // namespace loupe
