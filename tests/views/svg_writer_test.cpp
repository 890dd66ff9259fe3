#include "views/views/diagram/svg_writer.h"

#include <QPainter>
#include <QPainterPath>
#include <QTest>
#include <QXmlStreamReader>

#include "model/answers/export/output_file.h"

namespace loupe::test {

/// The expected attributes follow the SVG 1.1 specification.
class SvgWriterTest : public QObject {
  Q_OBJECT

  /// The attributes by their names, and under "content" the text.
  using Element = QMap<QString, QString>;

  static QByteArray fileOf(const std::function<void(QPainter&)>& paint) {
    return paintedAsSvg({200, 100.5}, "A title", paint);
  }

  /// None, if the file is not well formed.
  static QList<Element> elementsIn(const QByteArray& file, const QString& name) {
    QList<Element> elements;
    QXmlStreamReader xml(file);
    while (!xml.atEnd()) {
      if (xml.readNext() != QXmlStreamReader::StartElement || xml.name() != name) continue;
      Element& element = elements.emplace_back();
      for (const QXmlStreamAttribute& attribute : xml.attributes())
        element[attribute.qualifiedName().toString()] = attribute.value().toString();
      element["content"] = xml.readElementText(QXmlStreamReader::SkipChildElements);
    }
    return xml.hasError() ? QList<Element>() : elements;
  }

private slots:
  void theFileHasItsSizeAndCountsAsAnExport() {
    const QByteArray file = fileOf([](QPainter& /*painter*/) {});
    QCOMPARE(elementsIn(file, "svg").value(0).value("viewBox"), "0 0 200 100.5");
    QCOMPARE(elementsIn(file, "title").value(0).value("content"), "A title");
    QVERIFY(exportKindOf("svg").recognises("diagram.svg", file.toStdString()));
  }

  void aFillKeepsItsColourAndPlace() {
    const QByteArray file = fileOf([](QPainter& painter) {
      painter.translate(5, 7);
      painter.scale(2, 3);
      painter.setOpacity(0.5);
      painter.fillRect(QRectF(1, 100000.25, 10, 20), QColor(255, 128, 0, 51));
    });
    const Element path = elementsIn(file, "path").value(0);
    QCOMPARE(path["d"], "M 1 100000.25 L 11 100000.25 L 11 100020.25 L 1 100020.25 L 1 100000.25 Z");
    QCOMPARE(path["transform"], "matrix(2 0 0 3 5 7)");
    QCOMPARE(path["fill"], "#ff8000");
    QCOMPARE(path["fill-opacity"].toFloat(), 0.5F * 51 / 255);
    QCOMPARE(path["shape-rendering"], "crispEdges");
    QVERIFY(!path.contains("stroke"));
  }

  void aStrokeKeepsItsPen() {
    const QByteArray file = fileOf([](QPainter& painter) {
      QPen pen(Qt::blue, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::BevelJoin);
      pen.setDashPattern({3, 2});
      painter.setPen(pen);
      QPainterPath curve({1, 2});
      curve.cubicTo(3, 4, 5, 9, 7, 8);
      painter.drawPath(curve);
    });
    const Element path = elementsIn(file, "path").value(0);
    QCOMPARE(path["d"], "M 1 2 C 3 4 5 9 7 8");
    QCOMPARE(path["fill"], "none");
    QCOMPARE(path["stroke"], "#0000ff");
    QCOMPARE(path["stroke-width"], "1.5");
    QCOMPARE(path["stroke-dasharray"], "4.5 3");
    QCOMPARE(path["stroke-linecap"], "round");
    QCOMPARE(path["stroke-linejoin"], "bevel");
  }

  void aPolygonIsFilledAndAPolylineIsNot() {
    const QByteArray file = fileOf([](QPainter& painter) {
      const QPolygonF corner({{0, 0}, {4, 0}, {4, 3}});
      painter.setBrush(Qt::red);
      painter.drawPolygon(corner);
      painter.drawPolyline(corner);
    });
    const QList<Element> paths = elementsIn(file, "path");
    QCOMPARE(paths.size(), 2);
    QCOMPARE(paths[0]["d"], "M 0 0 L 4 0 L 4 3 L 0 0 Z");
    QCOMPARE(paths[0]["fill"], "#ff0000");
    QCOMPARE(paths[1]["d"], "M 0 0 L 4 0 L 4 3");
    QCOMPARE(paths[1]["fill"], "none");
  }

  void aTextKeepsItsFontAndPlace() {
    const QByteArray file = fileOf([](QPainter& painter) {
      QFont font;
      font.setPixelSize(17);
      font.setBold(true);
      painter.setFont(font);
      painter.setPen(Qt::red);
      painter.drawText(QPointF(10, 20.5), "Norm");
    });
    const Element text = elementsIn(file, "text").value(0);
    QCOMPARE(text["x"], "10");
    QCOMPARE(text["y"], "20.5");
    QCOMPARE(text["font-size"], "17");
    QCOMPARE(text["font-weight"], "700");
    QCOMPARE(text["fill"], "#ff0000");
  }

  void aTextStaysText_data() {
    QTest::addColumn<QString>("painted");
    QTest::addColumn<QString>("read");
    const QString markup = "</text><b c=\"d\">&amp; ]]>";
    QTest::newRow("markup") << markup << markup;
    const QString scripts = "576 × 64  слой 层 😀";
    QTest::newRow("several scripts") << scripts << scripts;
    QTest::newRow("what XML forbids") << QString::fromUtf16(u"x\u0001y\uFFFFz") << "xyz";
  }

  void aTextStaysText() {
    QFETCH(QString, painted);
    QFETCH(QString, read);
    const QByteArray file = fileOf([&](QPainter& painter) { painter.drawText(QPointF(0, 20), painted); });
    QString joined;
    for (const Element& run : elementsIn(file, "text")) joined += run["content"];
    QCOMPARE(joined, read);
  }

  void aTextIsCutToItsRectangle() {
    const QByteArray file = fileOf([](QPainter& painter) {
      painter.drawText(QRectF(2, 3, 10, 40), Qt::AlignLeft, "Overlong");
      painter.drawText(QPointF(0, 80), "Free");
    });
    const QList<Element> texts = elementsIn(file, "text");
    QCOMPARE(texts.size(), 2);
    QCOMPARE(texts[0]["clip-path"], "url(#" + elementsIn(file, "clipPath").value(0).value("id") + ")");
    QCOMPARE(elementsIn(file, "path").value(0).value("d"), "M 2 3 L 12 3 L 12 43 L 2 43 L 2 3 Z");
    QVERIFY(!texts[1].contains("clip-path"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::SvgWriterTest)
#include "svg_writer_test.moc"
