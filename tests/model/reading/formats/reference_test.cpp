// Against what torch, safetensors and gguf-py read from the same files.
#include <QTest>
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/base/json/json_writer.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class ReferenceTest : public QObject {
  Q_OBJECT

  const nlohmann::json expected_ = nlohmann::json::parse(readFile(fixturePath("expected.json")));

  static std::string valuesAsJson(const Tensor& tensor) {
    std::ostringstream text;
    JsonWriter(text).value(readExactly(tensor, wholeRegion(tensor.shape())));
    return nlohmann::json::parse(text.str()).dump();
  }

  static std::string metadataText(const Checkpoint& checkpoint, std::string_view key) {
    const MetadataValue* value = checkpoint.findMetadata(key);
    return value ? summaryText(*value, 30) : "absent";
  }

private slots:
  void tensorsAgreeOnEveryTarget_data() {
    QTest::addColumn<QString>("file");
    for (const auto& entry : expected_.items())
      QTest::newRow(entry.key().c_str()) << QString::fromStdString(entry.key());
  }

  void tensorsAgreeOnEveryTarget() {
    QFETCH(const QString, file);
    const nlohmann::json& tensors = expected_[file.toStdString()];
    const Checkpoint checkpoint = openCheckpoint(fixturePath(file.toStdString()));
    QCOMPARE(checkpoint.tensors.size(), tensors.size());
    QCOMPARE(countOf(checkpoint.findings, Severity::Note), std::ssize(checkpoint.findings));
    for (const TensorInfo& info : checkpoint.tensors) {
      QVERIFY2(tensors.contains(info.name), info.name.c_str());
      const nlohmann::json& wanted = tensors[info.name];
      QCOMPARE(info.dtypeName(), wanted["dtype"].get<std::string>());
      QCOMPARE(info.shape, wanted["shape"].get<Shape>());
      forEachVectorTarget([&](const char* target) {
        QVERIFY2(valuesAsJson(*tensorNamed(checkpoint, info.name)) == wanted["values"].dump(),
                 (info.name + " on " + target).c_str());
      });
    }
  }

  void readCallsGiveTheSameTensors() {
    for (const auto& [file, tensors] : expected_.items()) {
      const Checkpoint checkpoint = openCheckpoint(fixturePath(file), {}, localFiles(Io::ReadCalls));
      QCOMPARE(checkpoint.tensors.size(), tensors.size());
      for (const auto& [name, wanted] : tensors.items())
        QCOMPARE(valuesAsJson(*tensorNamed(checkpoint, name)), wanted["values"].dump());
    }
  }

  void ggufMetadataKeepsItsTypes() {
    const Checkpoint checkpoint = openCheckpoint(fixturePath("blocks.gguf"));
    QCOMPARE(metadataText(checkpoint, "test.u64"), "18446744073709551615");
    QCOMPARE(metadataText(checkpoint, "test.i8"), "-5");
    QCOMPARE(metadataText(checkpoint, "test.f32"), "0.1");
    QCOMPARE(metadataText(checkpoint, "test.bool"), "true");
    QCOMPARE(metadataText(checkpoint, "test.nested"), "[[1, 2], [3]]");
    QVERIFY(metadataText(checkpoint, "test.tokens").starts_with(R"(40 items: ["token0", "token1")"));
  }

  void plainPickledValuesAreMetadata() {
    const Checkpoint views = openCheckpoint(fixturePath("views.pt"));
    QCOMPARE(metadataText(views, "epoch"), "3");
    QCOMPARE(metadataText(views, "args.name"), "run");
    const Checkpoint exotic = openCheckpoint(fixturePath("exotic.pt"));
    QCOMPARE(metadataText(exotic, "step"), "9");
    QCOMPARE(metadataText(exotic, "args.lr"), "0.25");
    QVERIFY(exotic.pickleGlobals.contains("argparse.Namespace"));
  }

  void sharedStorageCountsOnce() {
    const Checkpoint checkpoint = openCheckpoint(fixturePath("views.pt"));
    QCOMPARE(checkpoint.sharersText(checkpoint.tensors.front()), "model.tied, model.transposed, model.part");
    const Totals totals = checkpoint.totalsOf(checkpoint.sharersOf(checkpoint.tensors.front()));
    QCOMPARE(totals.parameters, 24);
    QCOMPARE(totals.bytes, 96);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ReferenceTest)
#include "reference_test.moc"
