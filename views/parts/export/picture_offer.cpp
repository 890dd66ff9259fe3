#include "views/parts/export/picture_offer.h"

#include <QBuffer>
#include <QImageWriter>
#include <QPainter>
#include <ostream>

#include "model/answers/export/output_file.h"
#include "model/base/tensor/error.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

using PartColumns = QList<QList<QWidget*>>;

constexpr double kMostPixels = 64e6;

struct Placed {
  QWidget* part;
  QRect rect;
};

std::vector<Placed> laidOut(const PartColumns& columns, int top) {
  std::vector<Placed> placed;
  for (int left = theme::kMargin; const QList<QWidget*>& column : columns) {
    QRect whole(left, top, 0, 0);
    for (QWidget* part : column)
      whole |= placed.emplace_back(Placed{part, {QPoint(left, whole.bottom() + 1), part->size()}}).rect;
    left = whole.right() + theme::kMargin;
  }
  return placed;
}

QImage pictureOf(const QWidget& owner, const PartColumns& columns) {
  const int captionHeight = owner.fontMetrics().height() + 2 * theme::kMargin;
  const std::vector<Placed> placed = laidOut(columns, captionHeight);
  QRect whole(0, 0, 1, 1);
  for (const Placed& each : placed) whole |= each.rect.adjusted(0, 0, theme::kMargin, theme::kMargin);
  const QSize pixels = whole.size() * owner.devicePixelRatioF();
  if (static_cast<double>(pixels.width()) * pixels.height() > kMostPixels)
    throw Error("the picture would have more than 64 million pixels; select a group, or use the filter");

  QImage image(pixels, QImage::Format_RGB32);
  image.setDevicePixelRatio(owner.devicePixelRatioF());
  image.fill(owner.palette().base().color());
  QPainter painter(&image);
  for (const auto& [part, rect] : placed) part->render(&painter, rect.topLeft(), {}, QWidget::DrawChildren);
  QFont bold = owner.font();
  bold.setBold(true);
  painter.setFont(bold);
  painter.setPen(owner.palette().text().color());
  const QRect room(theme::kMargin, 0, whole.width() - 2 * theme::kMargin, captionHeight);
  painter.drawText(
      room, Qt::AlignVCenter | Qt::TextSingleLine,
      painter.fontMetrics().elidedText(topicsAround(owner).join("  ·  "), Qt::ElideLeft, room.width()));
  painter.end();
  return image;
}

}  // namespace

void writePng(const QImage& image, std::ostream& out) {
  QBuffer png;
  QImageWriter writer(&png, "PNG");
  writer.setText("Software", kPictureSoftware);
  if (!writer.write(image)) throw Error("the picture cannot be encoded");
  out.write(png.data().constData(), png.size());
}

void offerPicture(QWidget* owner, const QString& name, const PartColumns& columns) {
  const auto prepare = [=]() -> ExportFormats {
    return {{"png", [image = pictureOf(*owner, columns)](std::ostream& out, const Work& /*work*/) {
               writePng(image, out);
             }}};
  };
  new ExportOffer(owner, {QObject::tr("Picture"), name}, prepare, [=] {
    return std::ranges::all_of(columns, [](const QList<QWidget*>& column) {
      return std::ranges::all_of(column, &QWidget::isVisible);
    });
  });
}

}  // namespace loupe
