#include "views/pages/compare/imatrix_choice.h"

#include <QAction>
#include <QFileDialog>

#include "model/live/items/qt_text.h"

namespace loupe {

void describeImatrixChoice(QAction& action, bool isInUse) {
  action.setText(isInUse ? QObject::tr("Remove Imatrix") : QObject::tr("Imatrix…"));
  action.setIconText(action.text());
  action.setToolTip(QObject::tr("Weight the errors by an importance matrix from llama-imatrix"));
}

std::optional<std::string> askForImatrix(QWidget* parent, const std::string& modelPath) {
  const QString path =
      QFileDialog::getOpenFileName(parent, QObject::tr("Choose an Imatrix"), QFileInfo(qt(modelPath)).path(),
                                   QObject::tr("Imatrix files (*.gguf *.dat *imatrix*);;All files (*)"));
  return path.isEmpty() ? std::nullopt : std::optional(path.toStdString());
}

}  // namespace loupe
