#include <QDir>
#include <QTest>
#include <numeric>
#include <sstream>

#include "model/answers/analysis/plane.h"
#include "model/answers/export/csv.h"
#include "model/answers/export/npy.h"
#include "model/answers/export/output_file.h"
#include "model/base/tensor/error.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"

namespace loupe::test {

class ExportTest : public QObject {
  Q_OBJECT

private:
  /// Counts from 0 in row-major order, as I16.
  TensorPtr counting(const Shape& shape) {
    std::vector<int16_t> values(elementCount(shape));
    std::iota(values.begin(), values.end(), 0);
    const std::string path =
        folder_.write(bracketed(shape), safetensorsFile({{"t", "I16", shape, bytesOf(values)}}));
    return openTensor(openCheckpoint(path).tensors.front());
  }

  Folder folder_;

private slots:
  void aPlaneIsWrittenAsItIsShown_data() {
    QTest::addColumn<QString>("plane");
    QTest::addColumn<QString>("csv");
    QTest::addColumn<QString>("layout");
    QTest::newRow("usual") << "1,0,rows,columns" << "6,7;8,9;10,11;" << "False, 'shape': (3,2,)";
    QTest::newRow("transposed") << "columns,0,rows,-1" << "1,7;3,9;5,11;" << "True, 'shape': (3,2,)";
    QTest::newRow("one column") << "0,columns,Rows,1" << "1;3;5;" << "True, 'shape': (3,1,)";
    QTest::newRow("line") << "0,0,columns,1" << "1;3;5;" << "False, 'shape': (3,)";
  }

  void aPlaneIsWrittenAsItIsShown() {
    QFETCH(QString, plane);
    QFETCH(QString, csv);
    QFETCH(QString, layout);
    const TensorPtr tensor = counting({2, 1, 3, 2});
    const Plane cut = Plane::parse(plane.toStdString(), tensor->shape());
    QCOMPARE(Plane::parse(cut.text(), tensor->shape()), cut);
    std::ostringstream text;
    writeCsv(*tensor, cut.slice(), text, {}, cut.isTransposed());
    QCOMPARE(QString::fromStdString(text.str()).replace("\r\n", ";"), csv);
    std::ostringstream npy;
    writeNpy(*tensor, cut.slice(), npy, {}, cut.isTransposed());
    QVERIFY(npy.str().find("'<i2', 'fortran_order': " + layout.toStdString()) != std::string::npos);
  }

  void aPlaneMustSuitTheShape() {
    for (const char* text :
         {"", "rows,0", "columns", "columns,columns", "columns,5", "columns,:", "columns,0,0"})
      QVERIFY2(!errorOf([&] { Plane::parse(text, {2, 3}); }).isEmpty(), text);
  }

  void noCellIsAFormula() {
    for (const std::string text : {"=1+1", "+1", "-a", "@x", " =1", "-1+1", "-inf"})
      QCOMPARE(inertCell(text), "'" + text);
    for (const std::string text : {"-1.5e-3", "a=1", ""}) QCOMPARE(inertCell(text), text);
    QCOMPARE(csvCell("=\"a\",b"), "\"'=\"\"a\"\",b\"");
  }

  void aFileAppearsWholeOrNotAtAll() {
    const Folder folder;
    const auto writeTable = [](const std::string& path, const std::function<void(std::ostream&)>& write) {
      writeOutputFile(path, exportKindOf("csv"), {}, write);
    };
    const std::string path = folder.write(std::string(250, 'n') + ".csv", "before");
    QCOMPARE(errorOf([&] {
               writeTable(path, [](std::ostream& out) {
                 out << std::string(100'000, 'x');
                 throw Error("halfway");
               });
             }),
             "halfway");
    QCOMPARE(readFile(path), "before");
    const auto write = [](std::ostream& out) { out << "after"; };
    writeTable(path, write);
    QCOMPARE(readFile(path), "after");
    QCOMPARE(QDir(folder.path().c_str()).entryList(QDir::Files).size(), 1);
    if (kIsWindows)
      QCOMPARE(errorOf([&] { writeTable("NUL", write); }), "");
    else
      QVERIFY(errorOf([&] { writeTable("/dev/full", write); }).contains("no space"));
    QVERIFY(errorOf([&] { writeTable(folder.path("absent/a"), write); }).contains("no such file"));
    QVERIFY(errorOf([&] {
              writeTable(folder.write("m.safetensors.index.json", "{}"), write);
            }).contains("never overwritten"));
  }

  void eachKindKnowsOnlyItsOwn() {
    const std::string ours = std::string("\x89PNG tEXtSoftware") + '\0' + "Tensorloupe";
    QVERIFY(exportKindOf("png").recognises("a.png", ours));
    QVERIFY(!exportKindOf("png").recognises("a.png", "\x89PNG of a holiday"));
    QVERIFY(exportKindOf("json").recognises("a.json", R"({"schema":1,"headline":"Identical"})"));
    QVERIFY(!exportKindOf("json").recognises("config.json", R"({"model_type":"llama"})"));
    QVERIFY(!exportKindOf("csv").recognises("a.csv", safetensorsFile({{"a"}})));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ExportTest)
#include "export_test.moc"
