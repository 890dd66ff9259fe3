#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QTest>
#include <QTextBrowser>

#include "model/base/text/text.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class AdapterFitTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }

private slots:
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

  void theBaseThatAnAdapterNamesIsOffered() {
    const Weights lora{{{"base_model.model.model.layers.0.mlp.up_proj.lora_A.weight", {2, 16}},
                        {"base_model.model.model.layers.0.mlp.up_proj.lora_B.weight", {24, 2}}}};
    const Folder folder;
    writeLlama(folder, llamaWeights());
    folder.write("out/adapter_config.json", R"({"base_model_name_or_path": "./llama"})");
    WindowDriver ui({folder.write("out/adapter_model.safetensors", lora.safetensors())});
    ui.openTab("Adapter");
    ui.clickButton("Use llama");
    QCOMPARE(ui.line("verdict"), "It fits: 1 matched");
    QVERIFY(!ui.window().findChild<QPushButton*>("useNamedBase")->isVisible());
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

  void anAdapterSaysWhyItWasNotMeasuredAndReloadsWithItsPartners() {
    const Folder folder;
    const std::string bytes = readFile(fixturePath("merges/f32/base.safetensors"));
    // On its own tab, the adapter would be measured at once.
    WindowDriver ui({fixturePath("merges/f32/base.safetensors")});
    ui.openTab("Findings");
    ui.trigger("Close");
    ui.window().opener().open({{fixturePath("merges/f32/adapter").c_str()}});
    ui.settle();
    ui.goTo({.base = folder.write("base.safetensors", bytes),
             .merged = fixturePath("merges/f32/twice.safetensors")});
    ui.settle();
    folder.write("base.safetensors", bytes + " ");
    ui.openTab("Adapter");
    QVERIFY2(ui.line("remark").startsWith("The updates were not measured: the file changed"),
             qPrintable(ui.line("remark")));
    QTRY_VERIFY(documentOf(ui).staleness.startsWith("in the base, "));
    ui.trigger("Reload");
    QCOMPARE(ui.line("mergeVerdict"), "Merged twice.");
    QVERIFY(ui.line("remark").endsWith("base.safetensors"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::AdapterFitTest)
#include "adapter_fit_test.moc"
