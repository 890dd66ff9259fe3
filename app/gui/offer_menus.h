#pragma once

#include <QList>

class QMenu;

class QWidget;

/// Puts what the widgets offer on menus.
namespace loupe {

class Exporter;
class ExportOffer;

/// Those of the widget and of all around it. Of two with one title, the nearer counts.
void addCopies(QMenu& menu, const QWidget& widget);

QList<ExportOffer*> exportsAround(const QWidget& widget);
QList<ExportOffer*> exportsWithin(const QWidget& page);
/// Those on display. Of two with one noun the outer counts, since its picture holds the inner's.
void addExports(QMenu& menu, QList<ExportOffer*> offers, Exporter& exporter);

}  // namespace loupe
