#include "views/file/overview.h"

#include <algorithm>
#include <filesystem>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/theme.h"

namespace loupe {
namespace {

constexpr size_t kLongestList = 200;
constexpr size_t kLargestTensors = 5;
constexpr size_t kLongestText = 120;

/// Builds the page. All text passes through `escaped`, so nothing from a file can become markup.
class Page {
public:
  struct Row {
    std::vector<std::string> cells;
    /// Drawn as a bar after the cells.
    std::optional<double> share;
  };

  explicit Page(const QPalette& palette) : faint_(theme::faintText(palette).name()) {}

  const QString& html() const { return html_; }

  /// The first `textColumns` are aligned left, and the others right.
  void table(std::string_view title, const std::vector<std::string>& headings, size_t textColumns,
             const std::vector<Row>& rows) {
    if (rows.empty()) return;
    html_ +=
        QString("<p style='margin:0 0 4px 0'><b>%1</b></p><table cellspacing='0' style='margin-bottom:22px'>")
            .arg(escaped(title));
    if (!headings.empty()) addRow({headings}, textColumns, headings.size());
    for (const Row& row : std::span(rows).first(std::min(rows.size(), kLongestList))) {
      addRow(row, textColumns, headings.empty() && row.cells.size() > 1 ? 1 : 0);
    }
    if (rows.size() > kLongestList) addRow({{concat("and ", rows.size() - kLongestList, " more")}}, 1, 1);
    html_ += "</table>";
  }

private:
  static QString escaped(std::string_view text) { return qt(text).toHtmlEscaped(); }

  void addRow(const Row& row, size_t textColumns, size_t faintColumns) {
    html_ += "<tr>";
    for (size_t column = 0; column < row.cells.size(); ++column) {
      html_ += QString("<td align='%1' style='padding:2px 20px 2px 0; white-space:pre; %2'>%3</td>")
                   .arg(column < textColumns ? "left" : "right",
                        column < faintColumns ? "color:" + faint_ : "", escaped(row.cells[column]));
    }
    if (row.share)
      html_ += QString("<td valign='middle'><img src='bar' height='9' width='%1'></td>")
                   .arg(1 + qRound(*row.share * 200));
    html_ += "</tr>";
  }

  QString faint_;
  QString html_;
};

double shareOf(int64_t part, int64_t whole) {
  return whole > 0 ? std::min(static_cast<double>(part) / whole, 1.0) : 0;
}

std::string bitsPerValue(const Totals& totals) {
  return totals.parameters > 0 ? rounded(8.0 * totals.bytes / totals.parameters, 3) : "";
}

std::vector<Page::Row> identityRows(const Checkpoint& checkpoint) {
  std::vector<Page::Row> rows{{{"Format", checkpoint.formatText()}}};
  for (const auto& [caption, key] :
       {std::pair{"Name", "general.name"}, {"Architecture", "general.architecture"}}) {
    if (const MetadataValue* value = checkpoint.findMetadata(key))
      rows.push_back({{caption, summaryText(*value, kLongestText)}});
  }
  return rows;
}

std::vector<Page::Row> dtypeRows(const Checkpoint& checkpoint, std::span<const int> tensors,
                                 int64_t allBytes) {
  std::map<std::string_view, std::vector<int>> byDType;
  for (const int number : tensors) byDType[checkpoint.tensors[number].dtypeName()].push_back(number);
  std::vector<Page::Row> rows;
  for (const auto& [dtype, numbers] : byDType) {
    const Totals totals = checkpoint.totalsOf(numbers);
    rows.push_back({{printable(dtype, kLongestText), groupDigits(totals.tensors),
                     humanCount(totals.parameters), bitsPerValue(totals), humanBytes(totals.bytes)},
                    shareOf(totals.bytes, allBytes)});
  }
  std::ranges::stable_sort(rows, std::greater(), &Page::Row::share);
  return rows;
}

std::vector<Page::Row> largestRows(const Checkpoint& checkpoint, std::span<const int> tensors,
                                   int64_t allBytes) {
  std::vector<int> largest(tensors.begin(), tensors.end());
  std::ranges::stable_sort(largest, std::greater(),
                           [&](int number) { return checkpoint.tensors[number].bytes; });
  std::vector<Page::Row> rows;
  for (const int number : std::span(largest).first(std::min(largest.size(), kLargestTensors))) {
    const TensorInfo& tensor = checkpoint.tensors[number];
    rows.push_back({{printable(tensor.name, 60), printable(tensor.dtypeName(), 20), bracketed(tensor.shape),
                     humanBytes(tensor.bytes)},
                    shareOf(tensor.bytes, allBytes)});
  }
  return rows;
}

std::vector<Page::Row> fileRows(const Checkpoint& checkpoint) {
  std::vector<Page::Row> rows;
  for (const CheckpointFile& file : checkpoint.files) {
    rows.push_back({{printable(std::filesystem::path(file.path).filename().string()), groupDigits(file.bytes),
                     file.dataOffset > 0 ? groupDigits(file.dataOffset) : ""}});
  }
  return rows;
}

}  // namespace

Overview::Overview(QWidget* parent) : QTextBrowser(parent) {
  setFrameShape(QFrame::NoFrame);
  setLineWrapMode(NoWrap);
  document()->setDocumentMargin(theme::kMargin + 4);
}

void Overview::display(const Checkpoint& checkpoint, std::span<const int> tensors) {
  const bool isWhole = tensors.size() == checkpoint.tensors.size();
  const Totals totals = checkpoint.totalsOf(tensors);
  std::vector<Page::Row> summary = isWhole ? identityRows(checkpoint) : std::vector<Page::Row>();
  summary.push_back({{"Tensors", groupDigits(totals.tensors)}});
  summary.push_back({{"Parameters", groupDigits(totals.parameters)}});
  if (totals.parameters > 0) {
    summary.push_back(
        {{"Size", concat(humanBytes(totals.bytes), ", ", bitsPerValue(totals), " bits a parameter")}});
  }

  Page page(palette());
  page.table("Summary", {}, 2, summary);
  page.table("Types", {"dtype", "tensors", "parameters", "bits", "size"}, 1,
             dtypeRows(checkpoint, tensors, totals.bytes));
  page.table("Largest tensors", {"name", "dtype", "shape", "size"}, 3,
             largestRows(checkpoint, tensors, totals.bytes));
  if (isWhole) {
    page.table("Files", {"name", "bytes", checkpoint.files.front().dataOffset > 0 ? "data from" : ""}, 1,
               fileRows(checkpoint));
    std::vector<Page::Row> globals;
    for (const std::string& global : checkpoint.pickleGlobals)
      globals.push_back({{printable(global, kLongestText)}});
    page.table("Pickle globals (none was imported or called)", {}, 1, globals);
  }
  QImage bar(1, 1, QImage::Format_RGB32);
  bar.fill(theme::accent(palette()));
  document()->addResource(QTextDocument::ImageResource, QUrl("bar"), bar);
  setHtml(page.html());
}

}  // namespace loupe
