#include "views/views/metadata/key_page.h"

#include <QBoxLayout>

#include <QPushButton>
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/tokenizer/chat_settings.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/search_table.h"

namespace loupe {
namespace {

/// Laying out more would stall the window.
constexpr size_t kLongestShownText = 200'000;
constexpr size_t kLongestItem = 300;

SearchTable::Items itemsOf(const CheckpointPtr& checkpoint, const std::string& key,
                           const MetadataArrayPtr& array) {
  const auto textAt = [=](int item, size_t longest = kLongestItem) {
    return explainedText(*checkpoint, key, array->at(item), longest);
  };
  return {array->size(), "item",
          [=](int item, int column) {
            if (column == 0) return TableModel::Cell{QString::number(item)};
            return TableModel::Cell{.text = qt(textAt(item)),
                                    .whole = [=] { return qt(textAt(item, kLongestWholeText)); }};
          },
          [=](int item) { return std::vector{textAt(item)}; }};
}

}  // namespace

KeyPage::KeyPage(JobQueue& jobs)
    : items_(new SearchTable(jobs, tr("Items"), {tr("Index"), tr("Value")},
                             tr("Search the items, or type an index"))) {
  stack_->addWidget(text_);
  stack_->addWidget(items_);
  QVBoxLayout* column = flushColumn(this);
  auto* edit = new QPushButton(tr("Edit…"));
  edit->setToolTip(tr("Change this value, for a copy of the model (F2)"));
  auto* heading = new QHBoxLayout;
  heading->setContentsMargins(0, 0, theme::kMargin, 0);
  heading->addLayout(headingColumn({key_, type_}), 1);
  heading->addWidget(edit);
  column->addLayout(heading);
  connect(edit, &QPushButton::clicked, this, [this] { emit editWanted(items_->currentItem()); });
  connect(items_, &SearchTable::itemActivated, this, &KeyPage::editWanted);
  column->addWidget(stack_, 1);
}

void KeyPage::display(const CheckpointPtr& checkpoint, const MetadataEntry& entry) {
  key_->setText(qt(printable(entry.key, 2000)));
  setTopic(*this, key_->text());
  QList<TextLine::Fact> facts{{qt(printable(entry.type, 200))}};
  const auto* array = std::get_if<MetadataArrayPtr>(&entry.value);
  stack_->setCurrentIndex(array ? 1 : 0);
  if (array) {
    items_->clearQuery();
    items_->setItems(itemsOf(checkpoint, entry.key, *array));
  } else if (const auto* text = std::get_if<std::string>(&entry.value)) {
    facts.append({qt(plural(std::ssize(*text), "byte"))});
    if (text->size() > kLongestShownText)
      facts.append({{}, tr("only the start is shown; tensorloupe-cli info --full prints all"), true});
    text_->display(std::string_view(*text).substr(0, kLongestShownText), holdsChatTemplate(entry.key));
  } else {
    text_->display(explainedText(*checkpoint, entry.key, entry.value, kLongestItem));
  }
  type_->setFacts(facts);
}

void KeyPage::suspend() {
  items_->setItems({});
}

}  // namespace loupe
