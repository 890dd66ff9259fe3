#include "views/pages/compare/metadata_diff.h"

#include <QFontDatabase>
#include <QTextBlock>
#include <numeric>

#include "model/answers/compare/settings/metadata_differences.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {

MetadataDiff::MetadataDiff(const LiveComparison& live, JobQueue& jobs)
    : live_(live), keys_(new ListTable(tr("Differing Keys"), {tr("Key"), "A", "B"})), diffing_(jobs) {
  setOrientation(Qt::Vertical);
  lines_->setReadOnly(true);
  lines_->setAccessibleName(tr("Changed lines"));
  lines_->setFrameShape(QFrame::NoFrame);

  describing_->setToolTip(tr("These keys have no say in the verdict"));
  auto* list = new QWidget;
  QVBoxLayout* column = flushColumn(list);
  column->addWidget(keys_, 1);
  addControlRow(column)->addWidget(describing_);
  addWidget(list);
  connect(describing_, &QCheckBox::toggled, this, &MetadataDiff::listKeys);
  addWidget(lines_);
  setSizes({5500, 4500});
  connect(keys_, &ListTable::sortingChanged, this, &MetadataDiff::listKeys);
  connect(&live, &LiveComparison::paired, this, &MetadataDiff::listKeys);
  connect(keys_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this](const QModelIndex& index) { showKey(index.isValid() ? order_[index.row()] : -1); });
}

void MetadataDiff::listKeys() {
  const Comparison& comparison = live_.comparison();
  differences_ = comparison.checkpoints[kA] ? comparison.differingKeys() : std::vector<MetadataDifference>();
  const auto folded = comparison.checkpoints[kA] ? comparison.describingKeys() : differences_;
  describing_->setText(
      qt(comparison.checkpoints[kA] && comparison.crossesFormats()
             ? fmt::format("Show {} that only one format has", plural(std::ssize(folded), "more key"))
             : fmt::format("Show {}, such as names, that only describe the files",
                           plural(std::ssize(folded), "more key"))));
  describing_->setVisible(!folded.empty());
  if (describing_->isChecked()) differences_.insert(differences_.end(), folded.begin(), folded.end());
  const auto textAt = [keys = differences_, checkpoints = live_.comparison().checkpoints](int row, int column,
                                                                                          size_t longest) {
    if (column == 0) return qt(printable(keys[row].label(), longest));
    const auto& value = keys[row].values[column - 1];
    return value ? qt(explainedText(*checkpoints[column - 1], keys[row].key, *value, longest)) : "—";
  };
  const TableModel::CellAt cellAt = [textAt = std::make_shared<decltype(textAt)>(textAt)](int key,
                                                                                          int column) {
    return TableModel::Cell{.text = (*textAt)(key, column, 80),
                            .whole = [=] { return (*textAt)(key, column, kLongestWholeText); }};
  };
  order_.resize(differences_.size());
  std::iota(order_.begin(), order_.end(), 0);
  sortRows(order_, cellAt, keys_->sorting());
  keys_->setRows(std::ssize(order_),
                 [cellAt, order = order_](int row, int column) { return cellAt(order[row], column); });
  lines_->setPlaceholderText(
      differences_.empty() ? tr("No setting differs")
                           : tr("Select a key to see how it differs. A dash means that a side lacks it."));
  showKey(-1);
}

void MetadataDiff::listUnchecked() {
  constexpr int kMostItems = 200;
  int shown = 0;
  for (const auto& [name, outcome] : live_.comparison().sideFiles.ledger.items()) {
    if (outcome.standing != Standing::Unchecked) continue;
    if (shown == 0) lines_->appendPlainText(tr("Not checked:"));
    if (++shown > kMostItems) return lines_->appendPlainText(tr("and more, which the exported JSON lists"));
    lines_->appendPlainText(qt(fmt::format("{} ({})", printable(name, 200), outcome.reason)));
  }
}

void MetadataDiff::showKey(int row) {
  constexpr int64_t kMostEntries = 1000;
  diffing_.abandon();
  lines_->clear();
  lines_->setFont(row < 0 ? font() : QFontDatabase::systemFont(QFontDatabase::FixedFont));
  if (row < 0) {
    for (const Change& change : live_.comparison().sideFiles.changes)
      lines_->appendPlainText(asSentence(qt(change.finding.message)) + "\n");
    listUnchecked();
    lines_->moveCursor(QTextCursor::Start);
    return;
  }
  diffing_.start([key = differences_[row]](const Work& /*work*/) { return diffLines(key, kMostEntries); },
                 [this](const std::vector<DiffLine>& lines) {
                   QTextCursor cursor(lines_->document());
                   cursor.beginEditBlock();
                   for (const DiffLine& line : lines) {
                     QTextCharFormat format;
                     const QColor tint = line.sign == '+' ? Qt::green : Qt::red;
                     if (line.sign != ' ')
                       format.setBackground(theme::blend(palette().color(QPalette::Base), tint, 0.18));
                     cursor.insertText(QString("%1 %2\n").arg(QChar(line.sign), qt(line.text)), format);
                   }
                   cursor.endEditBlock();
                 });
}

}  // namespace loupe
