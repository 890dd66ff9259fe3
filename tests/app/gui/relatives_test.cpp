#include "tests/support/relatives.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTest>
#include <QTextBlock>
#include <QTreeView>

#include "app/gui/workspace.h"
#include "tests/support/window_driver.h"
#include "views/pages/compare/layer_origins_chart.h"
#include "views/pages/compare/moved_tokens_table.h"
#include "views/pages/mix/share_map.h"
#include "views/parts/pages/banner.h"
#include "views/parts/pages/work_page.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/search_table.h"

namespace loupe::test {

class RelativesTest : public QObject {
  Q_OBJECT

  Random random_;
  const Llama base_ = Llama::random(random_);
  const std::string path_ = base_.writeFolder();
  Folder folder_;

  static void start(WindowDriver& ui, const QString& flag, const std::vector<std::string>& paths) {
    QStringList arguments{flag};
    for (const std::string& path : paths) arguments << pathArgument(path);
    ui.window().opener().open(Request::from(arguments));
    ui.settle();
  }

  static bool showsRed(WindowDriver& ui) {
    const QImage picture = ui.window().grab().toImage();
    const QColor red = theme::severityColour(Severity::Error, ui.window().palette());
    for (int y = 0; y < picture.height(); ++y)
      for (int x = 0; x < picture.width(); ++x)
        if (picture.pixel(x, y) == red.rgb()) return true;
    return false;
  }

  static QString nameOf(const std::string& path) {
    return QFileInfo(QString::fromStdString(path)).fileName();
  }

private slots:
  void aRelativeHasNothingRedUnlessItIsDamaged() {
    Llama tuned = base_.trained(random_, 0.03).trained(random_, 0.3, "2.mlp.up");
    WindowDriver ui;
    start(ui, "--compare", {path_, tuned.writeGguf(DType::Q8_0)});
    QVERIFY(ui.line("headline").startsWith("Different: B is a fine-tune of A"));
    QVERIFY(!showsRed(ui));
    QCOMPARE(ui.find<Banner>().tone(), Tone::Related);
    QCOMPARE(ui.find<QComboBox>("changeMeasure").currentText(), "Change");
    QCOMPARE(ui.find<MovedTokensTable>().model()->rowCount(), Llama::kTokens);

    tuned.weights["model.layers.0.mlp.up_proj.weight"].values[0] = NAN;
    start(ui, "--compare", {path_, tuned.writeFolder()});
    QVERIFY(showsRed(ui));
  }

  void thePairsFollowTheLayersEitherWayRound() {
    WindowDriver ui;
    start(ui, "--compare", {path_, base_.withLayers({0, 4, 5}).writeFolder()});
    QCOMPARE(ui.line("headline"), "Different: B is A without layers 1 to 3");
    QVERIFY(ui.find<LayerOriginsChart>().height() > 0);
    QVERIFY(!showsRed(ui));
    ui.goTo({.tensor = "model.layers.4.mlp.up_proj.weight"});
    ui.settle();
    QVERIFY(ui.line("measures").contains("model.layers.1.mlp.up_proj.weight"));
    ui.clickButton("Swap Sides");
    QCOMPARE(ui.line("headline"), "Different: B is A with new layers 1 to 3");
  }

  void theLinesThatARelativeDropsAreNotRed() {
    WindowDriver ui;
    start(ui, "--compare", {path_, base_.withLayers({0, 4, 5}).writeFolder()});
    ui.openTab("Metadata");
    ui.find<QTableView>().selectRow(0);
    ui.settle();
    const QTextBlock removed = ui.find<QPlainTextEdit>("changedLines").document()->firstBlock();
    QVERIFY(removed.text().startsWith('-'));
    const QColor tint = removed.begin().fragment().charFormat().background().color();
    QVERIFY(tint.red() <= tint.blue());
  }

  void aTokenLeadsToItsRow() {
    WindowDriver ui;
    start(ui, "--compare", {path_, base_.trained(random_, 0.05).writeFolder()});
    auto& tokens = ui.find<MovedTokensTable>();
    const QString id = tokens.model()->index(0, 0).data().toString();
    QCOMPARE(tokens.model()->index(0, 2).data().toString(), "“ word" + id + "”");
    tokens.setCurrentIndex(tokens.model()->index(0, 0));
    ui.press(tokens, Qt::Key_Return);
    const Location location = ui.window().workspace().page().location().value_or(Location());
    QCOMPARE(location.tensor, "model.embed_tokens.weight");
    QCOMPARE(ui.find<SearchTable>().currentItem(), id.toInt());
  }

  void aLowRankChangeIsSavedAsALora() {
    WindowDriver ui;
    start(ui, "--compare", {path_, base_.updated(random_, 4, 0.05).writeFolder()});
    ui.clickButton("Save as a LoRA…");
    ui.find<QLineEdit>("loraFolder").setText(QString::fromStdString(folder_.path("lora")));
    ui.find<QDialogButtonBox>().button(QDialogButtonBox::Save)->click();
    ui.settle();
    QCOMPARE(ui.find<QLabel>("outcome").text(),
             "Saved a LoRA of rank 4 for 18 weights, which holds 100% of the change.");
    QVERIFY(openModel(folder_.path("lora"))->adapter());
  }

  void aLoraIsProposedBesideItsModel() {
    const Llama merged = base_.updated(random_, 4, 0.05);
    const std::string folder = merged.writeFolder();
    const std::string file = folder_.write("merged.safetensors", readFile(folder + "/model.safetensors"));
    for (const auto& [model, proposal] :
         {std::pair{folder, folder + "-lora"}, {file, folder_.path("merged-lora")}}) {
      WindowDriver ui;
      start(ui, "--compare", {path_, model});
      ui.clickButton("Save as a LoRA…");
      QCOMPARE(Path(ui.find<QLineEdit>("loraFolder").text().toStdString()), Path(proposal));
    }
  }

  void threeOpenModelsAreExplainedAsAMix() {
    const Llama tuned = base_.trained(random_, 0.1);
    const std::vector paths{tuned.mixedWith(base_, 0.6F).writeFolder(), tuned.writeFolder(), path_};
    // The selected one is the target, and the last to open is selected.
    WindowDriver ui({paths[1], paths[2], paths[0]});
    ui.trigger("Explain as a Mix of Other Models");
    QCOMPARE(ui.line("headline"), QString("0.6 × %1 + 0.4 × %2, and rounding explains the rest")
                                      .arg(nameOf(paths[1]), nameOf(paths[2])));
    QCOMPARE(ui.cell(0, 1), "0.6");
    ui.press(ui.find<QComboBox>("parent"), Qt::Key_Down);
    QCOMPARE(ui.cell(0, 1), "0.4");
    ui.click(ui.find<ShareMap>(), ui.find<ShareMap>().rectOf(5).center());
    QCOMPARE(ui.cell(ui.find<ListTable>().currentIndex().row(), 0), "layers.0.post_attention_layernorm");

    // 0.6 t + 0.4 b = m, so t = 1.67 m - 0.67 b.
    ui.press(ui.find<QComboBox>("target"), Qt::Key_Down);
    QVERIFY(ui.line("headline").startsWith("1.67 × " + nameOf(paths[0])));
    QCOMPARE(ui.window().opener().currentRequest().value_or(Request()).arguments().front(), "--mix");
  }

  void aMixNeedsThreeModels() {
    QVERIFY(!errorOf([&] { Request::from({"--mix", "a", "b"}); }).isEmpty());
    WindowDriver ui;
    start(ui, "--mix", {path_, path_, base_.writeFolder()});
    QCOMPARE(ui.window().workspace().count(), 1);
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::RelativesTest)
#include "relatives_test.moc"
