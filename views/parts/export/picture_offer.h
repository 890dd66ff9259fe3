#pragma once

#include <QList>
#include <iosfwd>

class QImage;
class QWidget;

namespace loupe {

/// Offers a PNG of the parts under a caption, while all are visible. Each inner list is a column. A part that
/// scrolls is taken whole.
void offerPicture(QWidget* owner, const QString& name, const QList<QList<QWidget*>>& columns);

void writePng(const QImage& image, std::ostream& out);

}  // namespace loupe
