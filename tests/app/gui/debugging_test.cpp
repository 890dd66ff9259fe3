#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QTableView>
#include <QTest>
#include <QTextBrowser>
#include <QTreeView>
#include <cmath>

#include "model/base/text/text.h"
#include "model/live/session/live_health.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"
#include "views/pages/file/byte_strip.h"
#include "views/pages/file/byte_treemap.h"
#include "views/views/shapes/shape_map.h"

namespace loupe::test {

class DebuggingTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }
  static int numberOf(WindowDriver& ui, const char* name) {
    return positionOf(documentOf(ui).checkpoint->findTensor(name).value_or(TensorId(-1)));
  }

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

  void theOverviewLeadsToTensors() {
    const Folder folder;
    WindowDriver ui(
        {folder.write("m", Weights{{{"a.weight", {30, 100}}, {"b.weight", {10, 100}}}}.safetensors())});
    QCOMPARE(ui.line("identity"), "Model: 4,000 parameters, 32 bits a weight");
    auto& treemap = ui.find<ByteTreemap>();
    const QRect box = treemap.rectOf(1);
    QVERIFY(std::abs(1.0 * box.width() * box.height() / (treemap.width() * treemap.height()) - 0.25) < 0.02);
    ui.click(treemap, box.center());
    QCOMPARE(ui.line("name"), "b.weight");
    ui.goTo({.view = View::Overview});
    ui.settle();
    auto& strip = ui.find<ByteStrip>();
    ui.click(strip, strip.rect().center());
    QCOMPARE(ui.line("name"), "a.weight");
  }

  void theOddCellStandsOutInTheGrid() {
    Weights weights = llamaWeights();
    weights.shapes["model.layers.1.mlp.up_proj.weight"] = {16, 24};
    weights.values["model.layers.3.mlp.up_proj.weight"][0] = 100;
    const Folder folder;
    WindowDriver ui({writeLlama(folder, weights)});
    ui.openTab("Shapes");
    QCOMPARE(ui.line("vocabulary"), "Vocabulary, config 10, embedding 10, output 10");
    auto& map = ui.find<ShapeMap>();
    const auto cellOf = [&](int layer) {
      return map.rectOf(numberOf(ui, qPrintable(QString("model.layers.%1.mlp.up_proj.weight").arg(layer))));
    };
    // Above the label and inside the outline.
    const auto colourOf = [&](int layer) { return map.grab(cellOf(layer)).toImage().pixel(8, 3); };
    QVERIFY(colourOf(0) == colourOf(3) && colourOf(0) != colourOf(1));
    ui.find<QComboBox>("colouring").setCurrentText("Largest magnitude");
    ui.settle();
    QVERIFY(colourOf(0) == colourOf(1) && colourOf(0) != colourOf(3));
    ui.click(map, cellOf(3).center());
    QCOMPARE(ui.line("name"), "model.layers.3.mlp.up_proj.weight");
  }

  void aShapeShowsEvenWhereTheValuesCannot() {
    const std::string whole = ggufFile({}, {{"cut", 8, {64, 3}, std::string(204, 0)}});
    const Folder folder;
    WindowDriver ui({folder.write("m.gguf", whole.substr(0, whole.size() - 100))});
    ui.goTo({.tensor = "cut", .view = View::Shapes});
    ui.settle();
    QVERIFY(ui.richText("axes").contains("3 shape[0] ne[1] 64 68") &&
            ui.richText("axes").contains("A row is 2 blocks"));
    ui.openTab("Slice");
    QVERIFY(ui.message().startsWith("The values cannot be read"));
  }

  void anAdapterThatMostlyFitsFindsItsBaseAndListsMisfitsFirst() {
    Weights lora;
    for (const auto& [module, rows] :
         {std::pair("0.mlp.up_proj", 24), {"1.mlp.gate_proj", 24}, {"1.mlp.up_proj", 25}}) {
      lora.shapes[fmt::format("model.layers.{}.lora_A.weight", module)] = {2, 16};
      lora.shapes[fmt::format("model.layers.{}.lora_B.weight", module)] = {rows, 2};
    }
    const Folder folder;
    WindowDriver ui(
        {writeLlama(folder, llamaWeights()), folder.write("lora.safetensors", lora.safetensors())});
    ui.trigger("Compare Selected");
    QVERIFY(ui.line("names").contains("Adapter tab"));
    ui.trigger("Close");
    ui.openTab("Adapter");
    QCOMPARE(ui.cell(0, 0) + ' ' + ui.cell(1, 1), "model.layers.1.mlp.up_proj matched");
    QCOMPARE(ui.cell(0, 3), "");
    ui.find<QLineEdit>("query").setText("up .0.");
    ui.settle();
    QCOMPARE(ui.line("count"), "1 of 3 targets");
  }

  void aBaseThatLacksAShardIsNotCalledAMisfit() {
    const Folder folder;
    const Weights lora{{{"a.lora_A.weight", {1, 2}},
                        {"a.lora_B.weight", {2, 1}},
                        {"b.lora_A.weight", {1, 2}},
                        {"b.lora_B.weight", {2, 1}}}};
    const Weights shard{{{"a.weight", {2, 2}}}};
    WindowDriver ui({folder.write("lora.safetensors", lora.safetensors())});
    ui.goTo({.view = View::Adapter,
             .base = folder.write("base/m-00001-of-00002.safetensors", shard.safetensors())});
    ui.settle();
    QCOMPARE(ui.line("verdict"), "A part of the base is missing: 1 matched, 1 unmatched");
  }

  void aCutFileShowsTheSizeThatItHas() {
    const Folder folder;
    const std::string bytes = safetensorsFile({{"w", "U8", {900}, std::string(900, 1)}});
    for (const size_t length : {bytes.size(), size_t{500}}) {
      const WindowDriver ui({folder.write(fmt::format("{}.safetensors", length), bytes.substr(0, length))});
      QCOMPARE(ui.richText("facts").contains("full;"), length == bytes.size());
      const QModelIndex size = ui.find<QTreeView>().model()->index(0, static_cast<int>(SortKey::Size));
      QCOMPARE(size.data().toString(), length == bytes.size() ? "900 B" : "500 B");
    }
  }

  void aGroupSaysThatTheFindingsAreTheFiles() {
    const Folder folder;
    WindowDriver ui({writeLlama(folder, llamaWeights())});
    ui.openTab("Findings");
    QVERIFY(!ui.line("coverage").contains("whole file"));
    ui.goTo({.group = "model.layers.1"});
    QVERIFY(ui.line("coverage").startsWith("These are of the whole file"));
  }

  void theTreemapAndTheTableAgreeOnViews() {
    const WindowDriver ui({fixturePath("views.pt")});
    QVERIFY(ui.richText("types").contains("48 B 32%") && ui.richText("types").contains("Some are views"));
    const auto& treemap = ui.find<ByteTreemap>();
    QStringList descriptions;
    for (int tensor = 0; tensor < 7; ++tensor)
      descriptions << treemap.tileAt(treemap.rectOf(tensor).center()).value_or(TileMap::Tile()).description;
    QVERIFY(descriptions.join(' ').contains("48 B, 32%"));
  }

  void anAdapterIsFittedToAnOpenBase() {
    const Weights lora{{{"model.layers.0.mlp.up_proj.lora_A.weight", {2, 16}},
                        {"model.layers.0.mlp.up_proj.lora_B.weight", {25, 2}}}};
    const Folder folder;
    WindowDriver ui(
        {writeLlama(folder, llamaWeights()), folder.write("lora.safetensors", lora.safetensors())});
    ui.openTab("Adapter");
    for (QPushButton* button : ui.window().findChildren<QPushButton*>())
      if (button->menu()) emit button->menu()->aboutToShow();
    ui.trigger("llama");
    QCOMPARE(ui.line("verdict"), "It does not fit: 1 wrongly shaped");
    QCOMPARE(ui.cell(0, 1), "[24, 16], not [25, 16]");
    ui.trigger("Reload");
    QCOMPARE(ui.line("verdict"), "It does not fit: 1 wrongly shaped");
    ui.clickButton("1 error");
    QVERIFY(ui.find<QTextBrowser>().toPlainText().contains("adapter_shape"));
  }

  void theTokenizerIsOneTableWithASearch() {
    const Folder folder;
    folder.write("llama/tokenizer.json",
                 R"({"model": {"vocab": {"Ġcats": 0, "Ġcat": 1, "Ċ": 2}}, "decoder": {"type": "ByteLevel"},
                                             "added_tokens": [{"id": 3, "content": "<s>", "special": true}]})");
    WindowDriver ui({writeLlama(folder, llamaWeights())});
    ui.openTab("Tokenizer");
    QCOMPARE(ui.cell(2, 2), "\\n");
    ui.clickButton("Special only");
    QCOMPARE(ui.cell(0, 5), "PAD");
    QCOMPARE(ui.cell(1, 1) + ui.cell(1, 3), "<s>control");
    ui.clickButton("Special only");
    ui.type(ui.find<QLineEdit>("query"), " cat");
    QCOMPARE(ui.cell(0, 2) + ui.cell(1, 2), "␣cat␣cats");
    QCOMPARE(ui.line("count"), "2 of 4 tokens");
    QVERIFY(ui.find<QTableView>().isColumnHidden(4));

    folder.write("llama/tokenizer.json", R"({"model": {"vocab": [["▁cat", -1.5]]}})");
    ui.trigger("Reload");
    QVERIFY(!ui.find<QTableView>().isColumnHidden(4));
    QCOMPARE(ui.cell(0, 4), "-1.5");
  }

  void metadataIsMadeReadable() {
    const Folder folder;
    WindowDriver ui({folder.write("m.gguf", ggufFile({ggufString("general.file_type") + bytesOf(4, 15),
                                                      ggufString("settings") + bytesOf(8) +
                                                          ggufString(R"({"lr":1e-5,"LR":[],"s":"a,{"})")},
                                                     {}))});
    ui.openTab("Metadata");
    QCOMPARE(ui.cell(0, 2), "15 (Q4_K_M)");
    ui.select("settings");
    QCOMPARE(ui.find<QPlainTextEdit>().toPlainText(),
             "{\n  \"lr\": 1e-5,\n  \"LR\": [],\n  \"s\": \"a,{\"\n}");
    ui.type(ui.find<QLineEdit>("query"), "lr");
    QCOMPARE(ui.line("count"), "2 of 2");
    QCOMPARE(ui.find<QPlainTextEdit>().textCursor().blockNumber(), 2);
  }

  void layerNumbersStayInViewButOutOfPictures() {
    const Folder folder;
    std::vector<StoredTensor> tensors(200);
    for (size_t i = 0; i < tensors.size(); ++i)
      tensors[i].name = fmt::format("layers.{}.role{}", i % 2, i / 2);
    WindowDriver ui({folder.write("tall.safetensors", safetensorsFile(tensors))});
    ui.openTab("Shapes");
    auto& map = ui.find<GridMap>();
    const auto topOfView = [&] {
      return map.parentWidget()->grab({0, 0, 400, map.fontMetrics().height()}).toImage();
    };
    const QImage heading = topOfView();
    const QImage whole = map.grab().toImage();
    ui.find<QScrollArea>().ensureVisible(0, map.height() / 2);
    QVERIFY(map.y() < 0);
    QCOMPARE(topOfView(), heading);
    QCOMPARE(map.grab().toImage(), whole);
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::DebuggingTest)
#include "debugging_test.moc"
