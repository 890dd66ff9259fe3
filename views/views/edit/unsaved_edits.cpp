#include "views/views/edit/unsaved_edits.h"

#include <QMessageBox>
#include <QPushButton>
#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"

namespace loupe {
namespace {

/// Discard, Cancel, or Apply to keep the edits.
int askAboutEdits(QWidget* parent, const Session& session, const std::vector<int>& documents, bool canKeep) {
  QStringList titles;
  for (const int id : documents)
    if (const Document* document = session.find(id); document && document->hasUnsavedEdits())
      titles << qt(session.titleOf(*document));
  if (titles.isEmpty()) return QMessageBox::Discard;
  QMessageBox box(QMessageBox::Question, QObject::tr("Unsaved Changes"),
                  QObject::tr("The changes to %1 have not been saved.").arg(titles.join(", ")),
                  QMessageBox::Discard | QMessageBox::Cancel, parent);
  box.setTextFormat(Qt::PlainText);
  box.button(QMessageBox::Discard)->setText(QObject::tr("Discard Them"));
  if (canKeep) box.addButton(QMessageBox::Apply)->setText(QObject::tr("Reload and Keep Them"));
  box.setDefaultButton(QMessageBox::Cancel);
  return box.exec();
}

}  // namespace

bool mayDropEdits(QWidget* parent, const Session& session, const std::vector<int>& documents) {
  return askAboutEdits(parent, session, documents, false) == QMessageBox::Discard;
}

void reloadAsking(QWidget* parent, Session& session, const std::vector<int>& documents) {
  const int answer = askAboutEdits(parent, session, documents, true);
  for (const int id : documents) {
    const Document* document = session.find(id);
    if (answer == QMessageBox::Apply && document && document->hasUnsavedEdits())
      session.reloadKeepingEdits(id);
    else if (answer == QMessageBox::Apply || answer == QMessageBox::Discard)
      session.reload(id);
  }
}

}  // namespace loupe
