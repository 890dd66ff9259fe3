#pragma once

#include <QStringList>

class QMimeData;

namespace loupe {

/// The files and addresses in what was dropped or pasted, as a Request takes them.
QStringList locationsIn(const QMimeData& data);

}  // namespace loupe
