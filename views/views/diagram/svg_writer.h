#pragma once

#include <QByteArray>
#include <QSizeF>
#include <QString>
#include <functional>

class QPainter;

namespace loupe {

/// What `paint` paints, as an SVG file. This is our own, since Qt SVG is not in every build of Qt that we
/// use. It knows shapes and text in plain colours, but no images, gradients or cosmetic pens.
QByteArray paintedAsSvg(QSizeF size, const QString& title, const std::function<void(QPainter&)>& paint);

}  // namespace loupe
