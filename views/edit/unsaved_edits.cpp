#include "views/edit/unsaved_edits.h"

#include <QMessageBox>
#include <QPushButton>
#include "model/items/qt_text.h"
#include "model/session/session.h"

namespace loupe {

bool mayDropEdits(QWidget* parent, const Session& session, const std::vector<int>& documents) {
  QStringList titles;
  for (const int id : documents)
    if (const Document* document = session.find(id); document && document->hasUnsavedEdits())
      titles << qt(session.titleOf(*document));
  if (titles.isEmpty()) return true;
  QMessageBox box(
      QMessageBox::Question, QObject::tr("Unsaved Changes"),
      QObject::tr("The changes to %1 have not been saved. Go on without them?").arg(titles.join(", ")),
      QMessageBox::Discard | QMessageBox::Cancel, parent);
  box.setTextFormat(Qt::PlainText);
  box.button(QMessageBox::Discard)->setText(QObject::tr("Discard the Changes"));
  box.setDefaultButton(QMessageBox::Cancel);
  return box.exec() == QMessageBox::Discard;
}

}  // namespace loupe
