#include <QTest>
#include <QTreeView>
#include <cmath>

#include "app/gui/request.h"
#include "model/live/session/live_health.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class FindingsTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }

private slots:
  void aNanIsTwoClicksAway() {
    Weights weights = llamaWeights();
    weights.values["model.layers.2.mlp.up_proj.weight"][20 * 16 + 3] = NAN;
    const Folder folder;
    WindowDriver ui({writeLlama(folder, weights)});
    ui.clickButton("Scan All Values");
    QCOMPARE(ui.line("coverage"),
             "Every value of model.safetensors has been read, No checksum has been verified");
    ui.clickLink("model.layers.2.mlp.up_proj.weight");
    QCOMPARE(ui.line("name"), "model.layers.2.mlp.up_proj.weight");
    QCOMPARE(ui.line("readOut"), "[20, 3] = nan");
  }

  void aTransposedWeightIsTwoClicksAway() {
    Weights weights = llamaWeights();
    weights.shapes["model.layers.1.self_attn.v_proj.weight"] = {16, 8};
    const Folder folder;
    WindowDriver ui({writeLlama(folder, weights)});
    ui.clickButton("1 error");
    ui.clickLink("model.layers.1.self_attn.v_proj.weight");
    QCOMPARE(ui.richText("orders").section(" the same", 0, 0),
             "PyTorch's shape [16, 8] rows, then columns ggml's ne [8, 16, 1, 1]");
    QVERIFY2(ui.richText("axes").contains("16 shape[0] ne[1] 8 32 should be 8 = 2 KV heads × 4"),
             qPrintable(ui.richText("axes")));
  }

  void aFindingLeadsToTheWeightThoughTheCodesWereShown() {
    const Folder folder;
    std::string scales(128, 127);
    scales[41] = '\xFF';
    WindowDriver ui({folder.write(
        "m.safetensors", safetensorsFile({{"experts_blocks", "U8", {64, 2, 16}, std::string(2048, 0x21)},
                                          {"experts_scales", "U8", {64, 2}, scales}}))});
    ui.goTo({.tensor = "experts", .view = View::Slice, .rawCodes = true});
    ui.trigger("Scan All Values");
    ui.clickLink("experts");
    const Location location = ui.window().opener().currentRequest().value_or(Request()).location;
    QCOMPARE(location.index, "20,32");
    QVERIFY(!location.rawCodes);
  }

  void aFindingLeadsToItsOwnTensorAmongNamesakes() {
    const Folder folder;
    std::vector<float> values(64, 1);
    values[62] = NAN;
    WindowDriver ui({folder.write("m.gguf", ggufFile({}, {{"twin"}, {"twin", 0, {8, 8}, bytesOf(values)}}))});
    ui.trigger("Scan All Values");
    ui.clickLink("twin");
    QCOMPARE(ui.window().opener().currentRequest().value_or(Request()).location.index, "7,6");
  }

  void aGroupSaysThatTheFindingsAreTheFiles() {
    const Folder folder;
    WindowDriver ui({writeLlama(folder, llamaWeights())});
    ui.openTab("Findings");
    QVERIFY(!ui.line("coverage").contains("whole file"));
    ui.goTo({.group = "model.layers.1"});
    QVERIFY(ui.line("coverage").startsWith("These are of the whole file"));
  }

  void aScanFillsColumnsThatSort() {
    Weights weights{{{"a", {2}}, {"b", {2}}, {"c", {2}}},
                    {{"a", {{0, 5}}}, {"b", {{0, -9}}}, {"c", {{0, 7}, {1, NAN}}}}};
    const Folder folder;
    WindowDriver ui({folder.write("m", weights.safetensors())});
    auto& tree = ui.find<QTreeView>();
    QVERIFY(tree.isColumnHidden(static_cast<int>(SortKey::Std)));
    ui.clickButton("Scan All Values");
    QVERIFY(!tree.isColumnHidden(static_cast<int>(SortKey::Std)));
    tree.sortByColumn(static_cast<int>(SortKey::Std), Qt::DescendingOrder);
    const auto textOf = [](const QModelIndex& row) {
      QStringList cells;
      for (const SortKey key :
           {SortKey::Name, SortKey::Min, SortKey::Max, SortKey::Mean, SortKey::Std, SortKey::Nan})
        cells << row.siblingAtColumn(static_cast<int>(key)).data().toString();
      return cells.join('|');
    };
    const QModelIndex all = tree.model()->index(0, 0, tree.model()->index(0, 0));
    QCOMPARE(textOf(all), "Tensors (3)|-9|7|||1");
    QCOMPARE(textOf(tree.model()->index(0, 0, all)), "b|-9|1|-4|5|0");
    QCOMPARE(textOf(tree.model()->index(1, 0, all)), "a|1|5|3|2|0");
    QCOMPARE(textOf(tree.model()->index(2, 0, all)), "c|7|7|7|0|1");
  }

  void aCancelledScanSaysSoAndGoesOn() {
    const Folder folder;
    WindowDriver ui({writeLlama(folder, llamaWeights())});
    ui.openTab("Findings");
    LiveHealth& health = *documentOf(ui).health;
    health.scan();
    ui.trigger("Cancel Running Work");
    // The worker may have finished before the request reached it.
    QVERIFY(
        ui.line("coverage").startsWith(health.canScan() ? "The scan was cancelled after" : "Every value"));
    health.scan();
    ui.settle();
    QCOMPARE(ui.line("coverage"),
             "Every value of model.safetensors has been read, No checksum has been verified");
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::FindingsTest)
#include "findings_test.moc"
