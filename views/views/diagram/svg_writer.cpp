#include "views/views/diagram/svg_writer.h"

#include <QPaintEngine>
#include <QPainter>
#include <QPainterPath>
#include <QXmlStreamWriter>

#include "model/answers/export/output_file.h"
#include "model/base/tensor/error.h"

namespace loupe {
namespace {

QString svgNumber(double value) {
  // The usual six digits would lose the fractions of a pixel far down a long diagram.
  constexpr int kDigits = 8;
  return QString::number(value, 'g', kDigits);
}

QString svgNumbers(const QList<double>& values) {
  QStringList texts;
  for (const double value : values) texts << svgNumber(value);
  return texts.join(' ');
}

QString svgPathData(const QPainterPath& path) {
  QStringList words;
  QPointF start;
  for (int i = 0; i < path.elementCount(); ++i) {
    const QPainterPath::Element element = path.elementAt(i);
    if (element.isMoveTo()) {
      words << "M";
      start = element;
    }
    if (element.isLineTo()) words << "L";
    if (element.isCurveTo()) words << "C";
    words << svgNumbers({element.x, element.y});
    // Qt joins the ends of an outline that returns to its start. SVG has to be told.
    const bool endsOutline = i + 1 == path.elementCount() || path.elementAt(i + 1).isMoveTo();
    if (endsOutline && start == element) words << "Z";
  }
  return words.join(' ');
}

QString svgCap(Qt::PenCapStyle cap) {
  switch (cap) {
    case Qt::RoundCap: return "round";
    case Qt::SquareCap: return "square";
    default: return "butt";
  }
}

QString svgJoin(Qt::PenJoinStyle join) {
  switch (join) {
    case Qt::RoundJoin: return "round";
    case Qt::BevelJoin: return "bevel";
    default: return "miter";
  }
}

/// Writes an element for each shape and each run of text. QPaintEngine turns rectangles, ellipses and lines
/// into the paths and polygons that arrive here.
class SvgEngine : public QPaintEngine {
public:
  explicit SvgEngine(QXmlStreamWriter& xml) : QPaintEngine(AllFeatures), xml_(xml) {}

  bool begin(QPaintDevice* /*device*/) override { return true; }
  bool end() override { return true; }
  Type type() const override { return User; }
  /// Each element takes all of its style from the painter, so there is nothing to keep.
  void updateState(const QPaintEngineState& /*state*/) override {}

  void drawPath(const QPainterPath& path) override { writeShape(path, painter()->brush()); }

  using QPaintEngine::drawPolygon;
  void drawPolygon(const QPointF* points, int count, PolygonDrawMode mode) override {
    QPainterPath path;
    path.addPolygon(QList<QPointF>(points, points + count));
    if (mode == PolylineMode) return writeShape(path, Qt::NoBrush);
    path.closeSubpath();
    path.setFillRule(mode == OddEvenMode ? Qt::OddEvenFill : Qt::WindingFill);
    drawPath(path);
  }

  void drawTextItem(const QPointF& start, const QTextItem& item) override {
    const QFontInfo font(item.font());
    startElement("text");
    xml_.writeAttribute("x", svgNumber(start.x()));
    xml_.writeAttribute("y", svgNumber(start.y()));
    xml_.writeAttribute("font-family", QString("'%1', sans-serif").arg(font.family()));
    xml_.writeAttribute("font-size", svgNumber(font.pixelSize()));
    xml_.writeAttribute("font-weight", svgNumber(item.font().weight()));
    xml_.writeAttribute("xml:space", "preserve");
    writeColour("fill", painter()->pen().color());
    xml_.writeCharacters(item.text());
    xml_.writeEndElement();
  }

  void drawPixmap(const QRectF& /*target*/, const QPixmap& /*pixmap*/, const QRectF& /*source*/) override {
    expect(false, "a drawing without images");
  }

private:
  void writeShape(const QPainterPath& path, const QBrush& brush) {
    startElement("path");
    xml_.writeAttribute("d", svgPathData(path));
    if (brush.style() == Qt::NoBrush) {
      xml_.writeAttribute("fill", "none");
    } else {
      writeColour("fill", brush.color());
      xml_.writeAttribute("fill-rule", path.fillRule() == Qt::OddEvenFill ? "evenodd" : "nonzero");
    }
    if (painter()->pen().style() != Qt::NoPen) writeStroke(painter()->pen());
    if (!painter()->testRenderHint(QPainter::Antialiasing))
      xml_.writeAttribute("shape-rendering", "crispEdges");
    xml_.writeEndElement();
  }

  /// Opens an element that has the painter's clip and transform.
  void startElement(const QString& name) {
    const QString clip = painter()->hasClipping() ? writeClip() : QString();
    xml_.writeStartElement(name);
    if (!clip.isEmpty()) xml_.writeAttribute("clip-path", QString("url(#%1)").arg(clip));
    const QTransform matrix = painter()->combinedTransform();
    if (matrix.isIdentity()) return;
    const QString entries =
        svgNumbers({matrix.m11(), matrix.m12(), matrix.m21(), matrix.m22(), matrix.dx(), matrix.dy()});
    xml_.writeAttribute("transform", QString("matrix(%1)").arg(entries));
  }

  /// QPainter clips a text that is too large for its rectangle. Returns the clip's id.
  QString writeClip() {
    QString id = QString("clip%1").arg(++clips_);
    xml_.writeStartElement("clipPath");
    xml_.writeAttribute("id", id);
    xml_.writeEmptyElement("path");
    xml_.writeAttribute("d", svgPathData(painter()->clipPath()));
    xml_.writeEndElement();
    return id;
  }

  void writeStroke(const QPen& pen) {
    writeColour("stroke", pen.color());
    xml_.writeAttribute("stroke-width", svgNumber(pen.widthF()));
    xml_.writeAttribute("stroke-linecap", svgCap(pen.capStyle()));
    xml_.writeAttribute("stroke-linejoin", svgJoin(pen.joinStyle()));
    if (pen.style() == Qt::SolidLine) return;
    // Qt measures dashes in widths of the pen.
    QList<double> dashes = pen.dashPattern();
    for (double& dash : dashes) dash *= pen.widthF();
    xml_.writeAttribute("stroke-dasharray", svgNumbers(dashes));
  }

  void writeColour(const QString& property, const QColor& colour) {
    xml_.writeAttribute(property, colour.name());
    const double opacity = colour.alphaF() * painter()->opacity();
    if (opacity < 1) xml_.writeAttribute(property + "-opacity", svgNumber(opacity));
  }

  QXmlStreamWriter& xml_;
  int clips_ = 0;
};

class SvgDevice : public QPaintDevice {
public:
  SvgDevice(QSize size, SvgEngine& engine) : size_(size), engine_(engine) {}

  QPaintEngine* paintEngine() const override { return &engine_; }

protected:
  int metric(PaintDeviceMetric which) const override {
    constexpr int kSvgPixelsPerInch = 96;
    switch (which) {
      case PdmWidth: return size_.width();
      case PdmHeight: return size_.height();
      case PdmDpiX:
      case PdmDpiY: return kSvgPixelsPerInch;
      case PdmDevicePixelRatio: return 1;
      default: return QPaintDevice::metric(which);
    }
  }

private:
  QSize size_;
  SvgEngine& engine_;
};

}  // namespace

QByteArray paintedAsSvg(QSizeF size, const QString& title, const std::function<void(QPainter&)>& paint) {
  QByteArray file;
  QXmlStreamWriter xml(&file);
  xml.setAutoFormatting(true);
  xml.writeStartDocument();
  xml.writeStartElement("svg");
  xml.writeDefaultNamespace("http://www.w3.org/2000/svg");
  xml.writeAttribute("width", svgNumber(size.width()));
  xml.writeAttribute("height", svgNumber(size.height()));
  xml.writeAttribute("viewBox", svgNumbers({0, 0, size.width(), size.height()}));
  xml.writeTextElement("title", title);
  // A later export replaces only a file that has this mark.
  xml.writeTextElement("desc", kPictureSoftware);

  SvgEngine engine(xml);
  SvgDevice device(size.toSize(), engine);
  QPainter painter(&device);
  paint(painter);
  painter.end();
  xml.writeEndDocument();
  return file;
}

}  // namespace loupe
