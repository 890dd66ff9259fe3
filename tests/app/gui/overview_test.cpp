#include <QComboBox>
#include <QScrollArea>
#include <QTest>
#include <QTreeView>
#include <cmath>

#include "model/base/text/text.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"
#include "views/pages/file/byte_strip.h"
#include "views/pages/file/byte_treemap.h"
#include "views/views/shapes/shape_map.h"

namespace loupe::test {

class OverviewTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }
  static int numberOf(WindowDriver& ui, const char* name) {
    return positionOf(documentOf(ui).checkpoint->findTensor(name).value_or(TensorId(-1)));
  }

private slots:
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

  void aCutFileShowsTheSizeThatItHas() {
    const Folder folder;
    const std::string bytes = safetensorsFile({{"w", "U8", {900}, std::string(900, 1)}});
    for (const size_t length : {bytes.size(), size_t{500}}) {
      const WindowDriver ui({folder.write(fmt::format("{}.safetensors", length), bytes.substr(0, length))});
      QCOMPARE(ui.richText("facts").contains("as its header says"), length == bytes.size());
      const QModelIndex size = ui.find<QTreeView>().model()->index(0, static_cast<int>(SortKey::Size));
      QCOMPARE(size.data(Qt::EditRole).toString(), length == bytes.size() ? "900" : "500");
    }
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

QTEST_MAIN(loupe::test::OverviewTest)
#include "overview_test.moc"
