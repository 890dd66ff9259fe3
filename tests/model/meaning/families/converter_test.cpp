#include <QDataStream>
#include <QMap>
#include <QTest>
#include <algorithm>
#include <set>

#include "model/answers/compare/judge/verdict.h"
#include "model/meaning/families/family_files.h"
#include "tests/support/conversions.h"

namespace loupe::test {

/// Holds the built-in families against what llama.cpp's converter wrote for tests/data/make_families.py.
class ConverterTest : public QObject {
  Q_OBJECT

  Folder folder_;
  /// Each is "ARCHITECTURE/CASE", a folder that holds `source` and `converted.gguf`.
  std::set<QString> fixtures_;

  static QMap<QByteArray, QByteArray> archivedFiles() {
    const QByteArray packed = QByteArray::fromStdString(readFile(fixturePath("families/conversions.z")));
    QDataStream stream(qUncompress(packed));
    QMap<QByteArray, QByteArray> files;
    stream >> files;
    return files;
  }

  static QString architectureOf(const QString& fixture) { return fixture.section('/', 0, 0); }

  bool hasFixture(const std::string& architecture) const {
    return std::ranges::any_of(
        fixtures_, [&](const QString& fixture) { return architectureOf(fixture) == architecture.c_str(); });
  }

private slots:
  void initTestCase() {
    // A family file of the user's would rank above the built-in one.
    qputenv("XDG_DATA_HOME", folder_.path("no-families").c_str());
    for (const auto& [path, bytes] : archivedFiles().toStdMap()) {
      folder_.write(path.toStdString(), bytes.toStdString());
      fixtures_.insert(QString(path).section('/', 0, 1));
    }
    QVERIFY(!fixtures_.empty());
  }

  void rulesAloneFindTheConversionFaithful_data() {
    QTest::addColumn<QString>("fixture");
    for (const QString& fixture : fixtures_) QTest::newRow(qPrintable(fixture)) << fixture;
  }

  void rulesAloneFindTheConversionFaithful() {
    QFETCH(const QString, fixture);
    const std::string source = folder_.path(fixture.toStdString() + "/source");
    const std::string converted = folder_.path(fixture.toStdString() + "/converted.gguf");

    for (const auto& [a, b] : {std::pair(source, converted), std::pair(converted, source)}) {
      const Comparison comparison = compareFiles(a, b, {.unpacks = true, .infers = false});
      const Verdict verdict = verdictOf(comparison);
      QVERIFY2(verdict.kind == Verdict::Kind::Faithful, verdict.headline().c_str());
      QCOMPARE(QString::fromStdString(comparison.family), architectureOf(fixture));
    }
  }

  void everyLanguageModelFamilyHasAFixture() {
    QStringList untested;
    for (const FamilyFile& file : familyFiles()) {
      const bool isForDiffusion = !file.clues().empty();
      if (isForDiffusion) continue;
      for (const std::string& architecture : file.architectures())
        if (!hasFixture(architecture)) untested << QString::fromStdString(architecture);
    }
    QCOMPARE(untested.join(' '), "");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ConverterTest)
#include "converter_test.moc"
