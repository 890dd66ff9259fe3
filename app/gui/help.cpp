#include "app/gui/help.h"

#include <QDialogButtonBox>
#include <QGridLayout>
#include <QLabel>
#include <QMessageBox>

#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"

namespace loupe {

namespace {

struct KeyGroup {
  const char* title;
  std::vector<std::pair<const char*, const char*>> keys;
};

Html tableOf(const std::vector<KeyGroup>& groups, const QPalette& palette) {
  std::vector<Html::Row> rows;
  for (const KeyGroup& group : groups) {
    if (!rows.empty()) rows.push_back({" "});
    rows.push_back({Html(group.title).bold()});
    for (const auto& [keys, meaning] : group.keys)
      rows.push_back({Html(keys).coloured(theme::link(palette)), meaning});
  }
  return Html::table({}, 2, rows, palette);
}

}  // namespace

void showKeys(QWidget* parent) {
  const std::vector<KeyGroup> left{{"Files",
                                    {{"Ctrl+O, Ctrl+Shift+O", "open files, or a folder"},
                                     {"Ctrl+U, Ctrl+V", "open an address, or what is copied"},
                                     {"Ctrl+Enter", "allow a download"},
                                     {"Ctrl+T", "start page"},
                                     {"F5, Ctrl+W", "reload, close"},
                                     {"Ctrl+R", "scan all values"},
                                     {"Ctrl+.", "cancel running work"},
                                     {"Ctrl+N, F11, Ctrl+Q", "new window, full screen, quit"}}},
                                   {"Moving about",
                                    {{"Ctrl+F", "filter; Enter goes to the first match"},
                                     {"Up, Down", "step through the tree; the tab stays put"},
                                     {"Alt+Left, Alt+Right", "back, forward"},
                                     {"Ctrl+1 to Ctrl+9", "choose a view"},
                                     {"F6", "between the tree and the view"},
                                     {"Ctrl+Tab", "between the files and the comparisons"},
                                     {"Ctrl+], Ctrl+[", "enlarge or shrink this pane"},
                                     {"Ctrl+L", "flat list"},
                                     {"F1, ?", "these shortcuts"}}},
                                   {"Copying and exporting",
                                    {{"Ctrl+C", "the name, the row or the values"},
                                     {"Ctrl+Shift+C", "the command that reopens this view"},
                                     {"Ctrl+S", "export"},
                                     {"Menu, Shift+F10", "context menu, with sorting and columns"}}}};
  const std::vector<KeyGroup> right{{"Slice and values",
                                     {{"Wheel, +, -", "zoom"},
                                      {"Drag, arrows", "pan"},
                                      {"Double-click, Enter", "zoom to a cell"},
                                      {"F, Ctrl+0", "fit the view, one pixel for each cell"},
                                      {"T, M", "transpose, colour by magnitude"},
                                      {"Ctrl+G", "go to an index, in Values"}}},
                                    {"Histogram, maps and text",
                                     {{"Arrows", "move among the bins, cells or bars"},
                                      {"Drag, Shift+arrows", "mark a range of bins"},
                                      {"Enter", "zoom to the range, or open the cell"},
                                      {"Double-click, Esc", "undo the histogram's zoom"},
                                      {"F3, Shift+F3", "next or previous match in a text"}}},
                                    {"Comparing",
                                     {{"Ctrl+click, Ctrl+Space", "select a second file or tensor"},
                                      {"Ctrl+D", "compare the two"},
                                      {"F3, F4", "next difference, next problem"},
                                      {"V, Shift+V", "flip between A and B, or show B − A or all three"},
                                      {"Ctrl+E", "swap the sides"}}},
                                    {"Editing",
                                     {{"F2, Del", "edit or rename; delete or drop"},
                                      {"Ctrl+Z, Ctrl+Shift+Z", "undo, redo"},
                                      {"Ctrl+Shift+S", "save a copy"}}}};

  auto* sheet = new QDialog(parent);
  sheet->setWindowTitle(QObject::tr("Keyboard Shortcuts"));
  sheet->setAttribute(Qt::WA_DeleteOnClose);
  auto* grid = new QGridLayout(sheet);
  grid->setContentsMargins(QMargins() + 2 * theme::kMargin);
  grid->setHorizontalSpacing(2 * theme::kMargin);
  for (int column = 0; const auto& groups : {left, right}) {
    QLabel* table = richLabel();
    table->setWordWrap(false);
    table->setText(tableOf(groups, sheet->palette()).markup());
    grid->addWidget(table, 0, column++, Qt::AlignTop);
  }
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, sheet, &QDialog::close);
  grid->addWidget(buttons, 0, 1, Qt::AlignBottom);
  sheet->open();
}

void showAbout(QWidget* parent) {
  QMessageBox::about(
      parent, QObject::tr("About Tensorloupe"),
      QObject::tr("<h3>Tensorloupe " LOUPE_VERSION "</h3>"
                  "<p>Looks inside GGUF, safetensors, PyTorch, NumPy and ONNX files. It never changes one "
                  "unless you choose to overwrite it, and never runs code that a file holds.</p>"
                  "<p>Free software under the GNU General Public License, version 3. "
                  "The IQ codebooks are ggml's.</p>"));
}

}  // namespace loupe
