#include "views/export/offers.h"

#include <QVariant>

namespace loupe {
namespace {

constexpr const char* kTopicProperty = "topic";

}  // namespace

ExportOffer::ExportOffer(QWidget* owner, ExportName name, std::function<ExportFormats()> prepare,
                         std::function<bool()> isPossible)
    : QObject(owner),
      name_(std::move(name)),
      prepare_(std::move(prepare)),
      isPossible_(std::move(isPossible)) {}

const QWidget& ExportOffer::owner() const {
  return *qobject_cast<QWidget*>(parent());
}

bool ExportOffer::isOffered() const {
  return owner().isVisible() && (!isPossible_ || isPossible_());
}

void setTopic(QWidget& page, const QString& topic) {
  page.setProperty(kTopicProperty, topic);
}

QStringList topicsAround(const QWidget& widget) {
  QStringList topics;
  for (const QWidget* page = &widget; page; page = page->parentWidget())
    topics.prepend(page->property(kTopicProperty).toString());
  topics.removeAll("");
  return topics;
}

}  // namespace loupe
