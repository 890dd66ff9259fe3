#include "app/gui/offer_menus.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

#include "app/gui/exporter.h"

namespace loupe {
namespace {

template <class Offer>
QList<Offer*> offersAround(const QWidget& widget) {
  QList<Offer*> offers;
  for (const QWidget* owner = &widget; owner; owner = owner->parentWidget())
    offers << owner->findChildren<Offer*>(Qt::FindDirectChildrenOnly);
  return offers;
}

}  // namespace

void addCopies(QMenu& menu, const QWidget& widget) {
  QStringList titles;
  for (const CopyOffer* offer : offersAround<CopyOffer>(widget)) {
    for (const Copy& copy : offer->copies()) {
      if (titles.contains(copy.title)) continue;
      titles << copy.title;
      menu.addAction(QMenu::tr("Copy %1").arg(copy.title), &menu,
                     [text = copy.text] { QGuiApplication::clipboard()->setText(text); });
    }
  }
}

QList<ExportOffer*> exportsAround(const QWidget& widget) {
  return offersAround<ExportOffer>(widget);
}

QList<ExportOffer*> exportsWithin(const QWidget& page) {
  return page.findChildren<ExportOffer*>();
}

void addExports(QMenu& menu, QList<ExportOffer*> offers, Exporter& exporter) {
  offers.removeIf(std::not_fn(&ExportOffer::isOffered));
  for (const ExportOffer* offer : std::as_const(offers)) {
    const bool isWithinAnother = std::ranges::any_of(offers, [&](const ExportOffer* other) {
      return other != offer && other->name().noun == offer->name().noun &&
             other->owner().isAncestorOf(&offer->owner());
    });
    if (isWithinAnother) continue;
    menu.addAction(QMenu::tr("Export %1…").arg(offer->name().noun), offer, [&exporter, offer] {
      // The view may have moved on while the menu was open.
      if (offer->isOffered()) exporter.start(*offer);
    });
  }
}

}  // namespace loupe
