#include <QImage>
#include <QTest>
#include <QXmlStreamReader>
#include <algorithm>

#include "app/gui/workspace.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"
#include "views/parts/pages/work_page.h"
#include "views/views/diagram/diagram_view.h"

namespace loupe::test {

class StructureTest : public QObject {
  Q_OBJECT

  Folder folder_;
  const std::string path_ = writeLlama(folder_, llamaWeights());

  static QRect rectOf(WindowDriver& ui, const char* name) {
    const Checkpoint& checkpoint = *ui.window().workspace().currentDocument()->checkpoint;
    return ui.find<DiagramCanvas>().rectOf(checkpoint.findTensor(name).value_or(TensorId()));
  }

  TensorId idOf(const char* name) const {
    return openModel(path_)->unpacked()->findTensor(name).value_or(TensorId());
  }

  static std::string openTensor(WindowDriver& ui) {
    return ui.window().workspace().page().location().value_or(Location()).tensor.value_or("");
  }

private slots:
  void aClickOpensTheTensor() {
    WindowDriver ui({path_});
    QVERIFY(ui.line("figures").contains("KV heads 2"));
    ui.click(ui.find<DiagramCanvas>(), rectOf(ui, "model.layers.3.mlp.up_proj.weight").center());
    QCOMPARE(openTensor(ui), "model.layers.0.mlp.up_proj.weight");
  }

  void noTwoBoxesOverlap() {
    WindowDriver ui({path_});
    const diagram::Scene& scene = ui.find<DiagramCanvas>().scene();
    QVERIFY(scene.boxes.size() > 10);
    for (const diagram::PlacedBox& one : scene.boxes) {
      QVERIFY(QRectF({}, scene.size).contains(one.rect));
      const auto touchesIt = [&](const diagram::PlacedBox& other) { return other.rect.intersects(one.rect); };
      QCOMPARE(std::ranges::count_if(scene.boxes, touchesIt), 1);
    }
  }

  void onlyTheLayerWithAFaultStartsOpen() {
    Weights weights = llamaWeights();
    std::ranges::reverse(weights.shapes.at("model.layers.2.mlp.up_proj.weight"));
    const Folder folder;
    WindowDriver ui({writeLlama(folder, weights)});
    const diagram::Scene& scene = ui.find<DiagramCanvas>().scene();
    QCOMPARE(std::ranges::count(scene.wires, diagram::Wire::Kind::Fault, &diagram::Wire::kind), 2);
    QVERIFY(rectOf(ui, "model.layers.0.mlp.up_proj.weight").isEmpty());
    ui.click(ui.find<DiagramCanvas>(), rectOf(ui, "model.layers.2.mlp.up_proj.weight").center());
    QCOMPARE(openTensor(ui), "model.layers.2.mlp.up_proj.weight");
  }

  void theKeysWalkOpenAndZoom() {
    WindowDriver ui({path_});
    auto& canvas = ui.find<DiagramCanvas>();
    QVERIFY(QTest::qWaitForWindowActive(&ui.window()));
    canvas.setFocus(Qt::TabFocusReason);
    ui.press(canvas, Qt::Key_Right);
    ui.press(canvas, Qt::Key_Return);
    QVERIFY(!canvas.scene().frames[0].isOpen);
    ui.press(canvas, Qt::Key_Return);
    for (int step = 0; step < 2; ++step) ui.press(canvas, Qt::Key_Right);
    QVERIFY(canvas.accessibleDescription().startsWith("model.layers.0.self_attn.q_proj.weight"));
    ui.press(canvas, Qt::Key_Down);
    QVERIFY(canvas.accessibleDescription().startsWith("model.layers.0.self_attn.k_proj.weight"));

    const int fitted = canvas.width();
    ui.press(canvas, Qt::Key_Plus);
    QVERIFY(canvas.width() > fitted);
    ui.press(canvas, Qt::Key_0);
    QCOMPARE(canvas.width(), fitted);
  }

  void aBandLeadsToItsLayer() {
    WindowDriver ui({path_});
    ui.press(ui.find<QComboBox>("diagramColouring"), Qt::Key_Down);
    const QRect box = rectOf(ui, "model.layers.0.mlp.up_proj.weight");
    ui.click(ui.find<DiagramCanvas>(), box.bottomRight() - QPoint(10, 3));
    QCOMPARE(openTensor(ui), "model.layers.3.mlp.up_proj.weight");
  }

  void itIsExportedAsTextAndAsPixels() {
    Weights weights = llamaWeights();
    weights.shapes["<b>&.weight"] = {2, 2};
    const Folder folder;
    WindowDriver ui({writeLlama(folder, weights)});
    for (const char* name : {"diagram.svg", "diagram.png"}) {
      ui.choose(ui.find<DiagramCanvas>(), "Export Diagram…");
      ui.saveAs(folder.path(name));
    }
    QXmlStreamReader svg(QByteArray::fromStdString(readFile(folder.path("diagram.svg"))));
    QStringList texts;
    while (!svg.atEnd())
      if (svg.readNext() == QXmlStreamReader::Characters) texts << svg.text().toString();
    QVERIFY(!svg.hasError() && texts.contains("Token embedding") && texts.contains("<b>&"));
    QCOMPARE(QImage(QString::fromStdString(folder.path("diagram.png"))).size(),
             (2 * ui.find<DiagramCanvas>().scene().size).toSize());
  }

  void aComparisonMarksWhereTheStructuresDiffer() {
    Weights other = llamaWeights();
    other.shapes.at("model.layers.2.mlp.up_proj.weight") = {30, 16};
    other.shapes["model.layers.1.self_attn.q_norm.weight"] = {4};
    const Folder folder;
    WindowDriver ui;
    ui.window().opener().open(Request::from(
        {"--compare", pathArgument(path_), pathArgument(writeLlama(folder, other)), "--view", "diagram"}));
    ui.settle();
    QVERIFY(ui.line("structures").startsWith("Only B has") && ui.line("structures").contains("layer 1"));
    auto& canvas = ui.find<DiagramCanvas>();
    const QPoint up = canvas.rectOf(idOf("model.layers.0.mlp.up_proj.weight")).center();
    QVERIFY(canvas.tileAt(up).value_or(TileMap::Tile()).description.contains("In B its shape is [30, 16]"));
    ui.click(canvas, up);
    QCOMPARE(openTensor(ui), "model.layers.2.mlp.up_proj.weight");
  }

  void anAdaptersTargetsAreMarkedInItsBase() {
    const std::string module = "base_model.model.model.layers.2.self_attn.v_proj";
    const Weights adapter{{{module + ".lora_A.weight", {2, 16}}, {module + ".lora_B.weight", {8, 2}}}};
    const Folder folder;
    WindowDriver ui;
    const std::string file = folder.write("adapter_model.safetensors", adapter.safetensors());
    ui.window().opener().open(Request::from({pathArgument(file), "--base", pathArgument(path_)}));
    ui.settle();
    ui.openTab("Overview");
    const TensorId value = idOf("model.layers.0.self_attn.v_proj.weight");
    ui.click(ui.find<DiagramCanvas>(), ui.find<DiagramCanvas>().rectOf(value).center());
    QCOMPARE(openTensor(ui), module + ".lora_A.weight");
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::StructureTest)
#include "structure_test.moc"
