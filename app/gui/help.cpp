#include "app/gui/help.h"

#include <QMessageBox>

namespace loupe {

void showKeys(QWidget* parent) {
  constexpr auto kKeys = std::to_array<std::pair<const char*, const char*>>({
      {"Ctrl+O, Ctrl+Shift+O", "Open files, open a folder"},
      {"F5, Ctrl+W", "Reload or close the selected file"},
      {"Ctrl+F", "Filter the tree; Enter goes to the first match"},
      {"Ctrl+L", "List names flat, or group them at dots"},
      {"Up, Down", "Step through the tree; the tab stays put"},
      {"Ctrl+1 to Ctrl+7", "Choose a tab"},
      {"Ctrl+R", "Scan all values of the selected file"},
      {"Wheel, +, −", "Zoom the slice"},
      {"Drag", "Pan the slice, or zoom the histogram"},
      {"Double-click", "Go to the cell under the pointer, or unzoom the histogram"},
      {"F, Ctrl+0", "Fit the slice, or show a pixel a cell"},
      {"T", "Transpose the slice"},
      {"Ctrl+G", "Go to an index in Values"},
      {"Ctrl+C", "Copy the selected cells or name"},
      {"Ctrl+D", "Compare the two selected files or tensors"},
      {"F3, F4", "Go to the next difference, or the next marked one"},
      {"Ctrl+E", "Swap the sides"},
      {"Ctrl+.", "Cancel running work"},
  });
  QString table = "<table cellpadding='3'>";
  for (const auto& [keys, meaning] : kKeys) {
    table += QString("<tr style='white-space:pre'><td><b>%1</b>  </td><td>%2</td></tr>").arg(keys, meaning);
  }
  QMessageBox(QMessageBox::NoIcon, QObject::tr("Keys"), table + "</table>", QMessageBox::Close, parent)
      .exec();
}

void showAbout(QWidget* parent) {
  QMessageBox::about(
      parent, QObject::tr("About Tensorloupe"),
      QObject::tr("<h3>Tensorloupe " LOUPE_VERSION "</h3>"
                  "<p>Looks inside GGUF, safetensors and PyTorch checkpoints. It never writes to one, "
                  "and never runs anything in one.</p>"
                  "<p>Free software under the GNU General Public License, version 3. "
                  "The IQ codebooks are ggml's.</p>"));
}

}  // namespace loupe
