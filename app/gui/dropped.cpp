#include "app/gui/dropped.h"

#include <QMimeData>
#include <QUrl>

#include "model/reading/remote/address.h"

namespace loupe {

QStringList locationsIn(const QMimeData& data) {
  // As a URL, an organisation's name would lose its capitals.
  if (const QString text = data.text().trimmed();
      isAddress(withSchemeOfHub(text.toStdString())) && !text.contains('\n'))
    return {text};
  QStringList locations;
  for (const QUrl& url : data.urls())
    if (const QString text = url.toString(QUrl::FullyEncoded);
        url.isLocalFile() || isAddress(text.toStdString()))
      locations << text;
  return locations;
}

}  // namespace loupe
