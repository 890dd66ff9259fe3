#include "views/pages/compare/metadata_diff.h"

#include <QFontDatabase>
#include <QTextBlock>
#include <algorithm>
#include <numeric>

#include "model/answers/compare/settings/metadata_differences.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "views/pages/compare/evidence_places.h"
#include "views/parts/pages/banner.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"

namespace loupe {

MetadataDiff::MetadataDiff(const LiveComparison& live, JobQueue& jobs)
    : live_(live), keys_(new ListTable(tr("Differing Keys"), {tr("Key"), "A", "B"})), diffing_(jobs) {
  setOrientation(Qt::Vertical);
  changes_->setObjectName("changes");
  changes_->setAccessibleName(tr("What was lost or changed"));
  lines_->setObjectName("changedLines");
  lines_->setAccessibleName(tr("Changed lines"));
  auto* texts = new QWidget;
  auto* row = new QHBoxLayout(texts);
  row->setContentsMargins({});
  row->setSpacing(1);
  for (QPlainTextEdit* text : {changes_, lines_}) {
    text->setReadOnly(true);
    text->setFrameShape(QFrame::NoFrame);
    text->document()->setDocumentMargin(theme::kSpacing);
    row->addWidget(text, 1);
  }

  describing_->setToolTip(tr("These keys have no say in the verdict"));
  auto* list = new QWidget;
  QVBoxLayout* column = flushColumn(list);
  column->addWidget(keys_, 1);
  addControlRow(column)->addWidget(describing_);
  addWidget(list);
  connect(describing_, &QCheckBox::toggled, this, &MetadataDiff::listKeys);
  addWidget(texts);
  setSizes({4500, 5500});
  connect(keys_, &ListTable::sortingChanged, this, &MetadataDiff::listKeys);
  connect(&live, &LiveComparison::paired, this, &MetadataDiff::listKeys);
  // The tints depend on whether the two turn out to be relatives.
  connect(&live, &LiveComparison::finished, this, &MetadataDiff::showCurrentKey);
  connect(keys_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          &MetadataDiff::showCurrentKey);
}

void MetadataDiff::selectKeyOfVerdict() {
  const auto named = std::ranges::find_if(
      order_, [&](int key) { return isKeyOfVerdict(live_.comparison(), differences_[key]); });
  if (named != order_.end()) keys_->selectRow(static_cast<int>(named - order_.begin()));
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
  listChanges();
  showCurrentKey();
}

void MetadataDiff::listChanges() {
  changes_->clear();
  for (const Change& change : live_.comparison().sideFiles.changes)
    changes_->appendPlainText(asSentence(qt(change.finding.message)) + "\n");
  listUnchecked();
  changes_->moveCursor(QTextCursor::Start);
  changes_->setHidden(changes_->document()->isEmpty());
}

void MetadataDiff::listUnchecked() {
  constexpr int kMostItems = 200;
  int shown = 0;
  for (const auto& [name, outcome] : live_.comparison().sideFiles.ledger.items()) {
    if (outcome.standing != Standing::Unchecked) continue;
    if (shown == 0) changes_->appendPlainText(tr("Not checked:"));
    if (++shown > kMostItems) return changes_->appendPlainText(tr("and more, which the exported JSON lists"));
    changes_->appendPlainText(qt(fmt::format("{} ({})", printable(name, 200), outcome.reason)));
  }
}

QColor MetadataDiff::tintOfLine(char sign) const {
  // What a relative has dropped is no loss, so it is not red.
  const bool isOfRelatives = live_.comparison().isRelationKnown();
  const Tone ofA = isOfRelatives ? Tone::Neutral : Tone::Faulty;
  const Tone ofB = isOfRelatives ? Tone::Related : Tone::Sound;
  return theme::blend(palette().color(QPalette::Base), colourOf(sign == '+' ? ofB : ofA, palette()), 0.2);
}

void MetadataDiff::showCurrentKey() {
  const int row = keys_->currentIndex().row();
  constexpr int64_t kMostEntries = 1000;
  diffing_.abandon();
  lines_->clear();
  lines_->setFont(row < 0 ? font() : QFontDatabase::systemFont(QFontDatabase::FixedFont));
  if (row < 0) return;
  diffing_.start(
      [key = differences_[order_[row]]](const Work& /*work*/) { return diffLines(key, kMostEntries); },
      [this](const std::vector<DiffLine>& lines) {
        QTextCursor cursor(lines_->document());
        cursor.beginEditBlock();
        for (const DiffLine& line : lines) {
          QTextCharFormat format;
          if (line.sign != ' ') format.setBackground(tintOfLine(line.sign));
          cursor.insertText(QString("%1 %2\n").arg(QChar(line.sign), qt(line.text)), format);
        }
        cursor.endEditBlock();
        lines_->moveCursor(QTextCursor::Start);
      });
}

}  // namespace loupe
