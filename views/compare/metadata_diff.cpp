#include "views/compare/metadata_diff.h"

#include <QFontDatabase>
#include <QTextBlock>

#include "model/compare/metadata_differences.h"
#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "model/tokenizer/tokenizer.h"
#include "views/theme/theme.h"
#include "views/widgets/list_table.h"

namespace loupe {

MetadataDiff::MetadataDiff(const LiveComparison& live, JobQueue& jobs)
    : live_(live), keys_(new ListTable(tr("Differing Keys"), {tr("Key"), "A", "B"})), diffing_(jobs) {
  lines_->setReadOnly(true);
  lines_->setAccessibleName(tr("Changed lines"));
  lines_->setFrameShape(QFrame::NoFrame);
  lines_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  addWidget(keys_);
  addWidget(lines_);
  setSizes({5500, 4500});
  connect(&live, &LiveComparison::paired, this, &MetadataDiff::listKeys);
  connect(keys_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this](const QModelIndex& index) { showKey(index.row()); });
}

void MetadataDiff::listKeys() {
  differences_ = live_.comparison().differingKeys();
  const auto textAt = [keys = differences_, checkpoints = live_.comparison().checkpoints](int row, int column,
                                                                                          size_t longest) {
    if (column == 0) return qt(printable(keys[row].label(), longest));
    const auto& value = keys[row].values[column - 1];
    return value ? qt(explainedText(*checkpoints[column - 1], keys[row].key, *value, longest)) : "—";
  };
  keys_->setRows(
      std::ssize(differences_), [textAt = std::make_shared<decltype(textAt)>(textAt)](int row, int column) {
        return TableModel::Cell{.text = (*textAt)(row, column, 80),
                                .whole = [=] { return (*textAt)(row, column, kLongestWholeText); }};
      });
  lines_->setPlaceholderText(differences_.empty() ? tr("The metadata is the same")
                                                  : tr("Select a key to see how it differs. One with a dash "
                                                       "is on one side alone, and was not compared."));
  showKey(-1);
}

void MetadataDiff::showKey(int row) {
  constexpr int64_t kMostEntries = 1000;
  diffing_.abandon();
  lines_->clear();
  if (row < 0) return;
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
