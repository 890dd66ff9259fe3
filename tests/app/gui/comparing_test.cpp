#include <QAbstractItemModelTester>
#include <QAction>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QToolButton>
#include <QTreeView>

#include "app/gui/workspace.h"
#include "model/base/text/text.h"
#include "model/live/items/pairs_model.h"
#include "tests/support/conversions.h"
#include "tests/support/files.h"
#include "tests/support/window_driver.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/compare/evidence_places.h"
#include "views/pages/compare/layer_map.h"
#include "views/pages/compare/pair_table.h"
#include "views/pages/compare/rules_editor.h"
#include "views/pages/tensor/value_page.h"
#include "views/parts/pages/banner.h"
#include "views/parts/widgets/filter_box.h"
#include "views/views/slice/slice_canvas.h"

namespace loupe::test {

class ComparingTest : public QObject {
  Q_OBJECT

  Folder folder_;
  std::vector<std::string> paths_;

private slots:
  void initTestCase() {
    std::vector values(size_t{600} * 800, 1.0F);
    values.front() = -1;
    const auto model = [&](const char* name, const char* head, const char* metadata) {
      return folder_.write(
          name,
          safetensorsFile({{"l.0.w"}, {"l.1.w", "F32", {600, 800}, bytesOf(values)}, {head}}, metadata));
    };
    paths_.push_back(model("a", "old", R"({"template":"x\ny"})"));
    values[123 * 800 + 456] = 5;
    paths_.push_back(model("b", "new", R"({"template":"x\nz"})"));
  }

  void theSampleMatchesItsQuantisedForm() {
    WindowDriver ui;
    ui.trigger("Open the Sample Llama");
    ui.trigger("Compare Selected");
    QVERIFY(ui.line("headline").startsWith("Faithful: the conversion kept the model"));
    QVERIFY(ui.line("reasons").startsWith("9 identical, 29 changed (as usual for their dtypes)"));
    const QAbstractItemModelTester tester(ui.find<QTreeView>().model());
    ui.trigger("Swap Sides");
    QCOMPARE(ui.find<QTreeView>().model()->index(0, PairsModel::kNameB).data(), "token_embd.weight");
    ui.find<QTreeView>().sortByColumn(PairsModel::kError, Qt::DescendingOrder);
    ui.clickButton("Differences only");
    QCOMPARE(ui.find<QTreeView>().model()->rowCount(), 29);
    ui.trigger("Close");
    QVERIFY(!ui.window().findChild<ComparePage*>());
  }

  void rulesAreLearnedFromAPair() {
    Conversion llama = Conversion::ofLlama();
    llama.keys["architecture"] = textKey("general.architecture", "unheard-of");
    const auto [source, gguf] = llama.write(folder_);
    WindowDriver ui({source, gguf});
    ui.trigger("Compare Selected");
    QVERIFY(ui.line("headline").startsWith("Traced"));
    ui.openTab("Rules");
    ui.clickButton("Learn from This Pair");
    QVERIFY(ui.find<QPlainTextEdit>("ownRules")
                .toPlainText()
                .contains(R"(-> blk.\1.attn_q.weight permute(heads))"));
    QVERIFY(ui.line("reasons").startsWith("26 identical"));
  }

  void keysThatOnlyDescribeAreFoldedAway() {
    Conversion llama = Conversion::ofLlama();
    llama.keys.erase("template");
    const auto [source, gguf] = llama.write(folder_);
    WindowDriver ui({source, gguf});
    ui.trigger("Compare Selected");
    ui.openTab("Metadata (1)");
    QVERIFY(ui.find<QPlainTextEdit>().toPlainText().startsWith("The chat template was lost"));
    QCOMPARE(ui.find<QTableView>().model()->rowCount(), 1);
    ui.clickButton("Show 9 more keys that only one format has");
    QCOMPARE(ui.find<QTableView>().model()->rowCount(), 10);
  }

  void eachPartOfTheAccountLeadsToItsEvidence() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    std::fill_n(llama.converted["blk.1.ffn_up.weight"].values.begin(), 32, 0);
    llama.keys["novel"] = wholeKey("llama.novel_key", 1);
    const auto [source, gguf] = llama.write(folder_);
    WindowDriver ui({source, gguf});
    ui.trigger("Compare Selected");
    QCOMPARE(ui.line("headline"), "Faulty: row 0 in model.layers.1.mlp.up_proj.weight is zero");
    QCOMPARE(ui.find<Banner>().tone(), Tone::Faulty);
    QCOMPARE(ui.line("pairName"), "model.layers.1.mlp.up_proj.weight");
    ui.goTo({.tensor = "model.norm.weight"});
    ui.clickButton("Weights: 1 changed, 25 kept");
    QCOMPARE(ui.window().findChild<ComparePage*>()->location().value_or(Location()).tensor,
             "model.layers.1.mlp.up_proj.weight");
    const auto buttons = ui.window().findChildren<QToolButton*>();
    const auto settings = std::ranges::find_if(
        buttons, [](const QToolButton* each) { return each->text().startsWith("Settings: 1 not checked"); });
    QVERIFY(settings != buttons.end());
    (*settings)->click();
    QVERIFY(ui.find<QPlainTextEdit>().toPlainText().contains("llama.novel_key"));
  }

  void severalFaultsOpenOnTheMap() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    for (const char* name : {"blk.1.ffn_up.weight", "blk.2.ffn_up.weight"})
      std::fill_n(llama.converted[name].values.begin(), 32, 0);
    const auto [source, gguf] = llama.write(folder_);
    WindowDriver ui({source, gguf});
    ui.trigger("Compare Selected");
    const Location location = ui.find<ComparePage>().location().value_or(Location());
    QCOMPARE(location.view, View::Overview);
    QCOMPARE(location.tensor, "model.layers.1.mlp.up_proj.weight");
    ui.press(ui.find<QTreeView>(), Qt::Key_Return);
    QCOMPARE(ui.line("pairName"), "model.layers.1.mlp.up_proj.weight");
  }

  void theViewsOfTheWholeModelsStandUnderNoTensor() {
    WindowDriver ui;
    ui.window().resize(900, 600);
    ui.window().opener().open({Samples::pair(), true});
    ui.settle();
    auto& page = ui.find<ComparePage>();
    const QStringList titles = page.tabTitles();
    QCOMPARE(
        titles.join(", "),
        "Slice, Histogram, Values, Channels, Spectrum, Layer Map, Metadata, Rules, Prompt, Outputs, Diagram");
    for (int position = 0; position < titles.size(); ++position) {
      page.showTab(position);
      ui.settle();
      QCOMPARE(page.findChild<QWidget*>("pairName")->isVisible(), position < 5);
      QCOMPARE(ui.window().size(), QSize(900, 600));
      for (const QTabBar* tabs : page.findChildren<QTabBar*>())
        QVERIFY(!tabs->isVisible() || tabs->sizeHint().width() <= tabs->width());
    }
    QVERIFY(!page.findChild<PairTable*>()->isVisible());
    page.focusFilter();
    QVERIFY(page.findChild<PairTable*>()->isVisible());
  }

  void theMapFillsItsPaneInTheOrderOfRunning() {
    const auto [source, gguf] = Conversion::ofLlama().write(folder_);
    WindowDriver ui({source, gguf});
    ui.trigger("Compare Selected");
    const auto& map = ui.find<LayerMap>();
    const auto cellOf = [&](const char* name) {
      return map.rectOf(pairNamed(ui.find<ComparePage>().live().comparison(), name).value_or(0));
    };
    QVERIFY(cellOf("blk.0.attn_q.weight").top() < cellOf("blk.0.attn_k.weight").top());
    QVERIFY(cellOf("blk.0.attn_k.weight").top() < cellOf("blk.0.ffn_down.weight").top());
    QVERIFY(cellOf("blk.2.attn_q.weight").right() > map.width() * 9 / 10);
    QVERIFY(cellOf("output_norm.weight").bottom() > map.height() * 8 / 10);
  }

  void aLayerThatIsOneTensorIsNamedOnce() {
    const auto model = [&](const char* name) {
      return folder_.write(name, safetensorsFile({{"model.layers.17"}}));
    };
    WindowDriver ui({model("first"), model("second")});
    ui.trigger("Compare Selected");
    ui.find<QTreeView>().sortByColumn(PairsModel::kError, Qt::DescendingOrder);
    QCOMPARE(ui.find<QTreeView>().model()->index(0, 0).data(), "layers.17");
  }

  void aProjectorJoinsItsModel() {
    Random random;
    Conversion llama = Conversion::ofLlama();
    Conversion tower{{}, {}, {}, {{"", textKey("general.architecture", "clip")}}};
    llama.source["visual.w"] = tower.converted["v.w"] = Array::random(random, {8, 8});
    const auto [source, gguf] = llama.write(folder_);
    WindowDriver ui({source, gguf});
    ui.window().opener().open({{source.c_str(), gguf.c_str()}, true, {.projector = tower.write(folder_)[1]}});
    ui.settle();
    QVERIFY(ui.line("names").endsWith("27 identical"));
    ui.clickButton("Remove Projector");
    QVERIFY(ui.line("reasons").startsWith("26 identical, 1 explained"));
    QVERIFY(std::ranges::any_of(ui.window().findChildren<QToolButton*>(), [](const QToolButton* button) {
      return button->isVisible() && button->text() == "Add Projector…";
    }));
  }

  void aLonePairAnnouncesItsNumbers() {
    WindowDriver ui(paths_);
    ui.window().opener().open(
        {{paths_[0].c_str(), paths_[1].c_str()}, true, {.tensor = "l.1.w", .against = "l.1.w"}});
    QAbstractItemModel& model = *ui.find<QTreeView>().model();
    QString status;
    const auto watching = connect(&model, &QAbstractItemModel::dataChanged, [&](const QModelIndex& first) {
      if (first.parent().isValid()) status = first.siblingAtColumn(PairsModel::kStatus).data().toString();
    });
    ui.settle();
    disconnect(watching);
    QCOMPARE(status, "changed");
  }

  void unlikeSelectionsAreNotCompared() {
    WindowDriver ui(paths_);
    for (const Location& first : {Location{.group = "l"}, Location{.tensor = "old"}}) {
      ui.goTo(first);
      const auto& tree = ui.find<QTreeView>();
      tree.selectionModel()->select(tree.model()->index(1, 0),
                                    QItemSelectionModel::Select | QItemSelectionModel::Rows);
      QVERIFY(errorOf([&] {
                ui.window().workspace().compareSelected();
              }).contains(first.group ? "groups" : "another tensor"));
    }
  }

  void theFilterTakesWordsAndTheListGetsTheKeyboardBack() {
    WindowDriver ui(paths_);
    ui.trigger("Compare Selected");
    ui.type(ui.find<FilterBox>(), "W 1");
    QCOMPARE(ui.find<QTreeView>().model()->rowCount(), 1);
    ui.trigger("Close");
    QCOMPARE(ui.window().focusWidget(), &ui.find<QTreeView>());
  }

  void aClickOnTheMapOpensLinkedViews() {
    WindowDriver ui(paths_);
    ui.trigger("Compare Selected");
    QCOMPARE(ui.line("headline"), "Different: 1 identical, 1 changed, 1 only in A, 1 only in B");
    auto& map = ui.find<LayerMap>();
    QTest::mouseClick(&map, Qt::LeftButton, {}, map.rectOf(1).center());
    ui.settle();
    ui.clickButton("Largest Difference");
    QCOMPARE(ui.line("readOut").simplified(), "[123, 456] A 1 B 5 B − A 4");
    ui.clickButton("All");
    const auto canvases = ui.find<ComparePage>().findChildren<SliceCanvas*>();
    for (const SliceCanvas* canvas : canvases) QCOMPARE(canvas->viewport().centre(), QPointF(456.5, 123.5));
    QVERIFY(canvases[kA]->scale().range() == canvases[kB]->scale().range());

    ui.window().workspace().page().showTab(2);
    ui.settle();
    QCOMPARE(ui.find<QTableView>().currentIndex().data(), "1\n5");
    ui.window().workspace().page().showTab(1);
    ui.settle();
    QCOMPARE(ui.message(), "");
  }

  void aCellInACornerIsKeptFromViewToView() {
    std::vector values(size_t{600} * 800, 1.0F);
    values.back() = NAN;
    WindowDriver ui({paths_.front(),
                     folder_.write("nan", safetensorsFile({{"l.1.w", "F32", {600, 800}, bytesOf(values)}}))});
    ui.trigger("Compare Selected");
    QCOMPARE(
        ui.find<LayerMap>().grab(ui.find<LayerMap>().rectOf(1).adjusted(5, 5, -5, -5)).toImage().pixel(0, 0) &
            RGB_MASK,
        ColourScale::kNan & RGB_MASK);
    ui.goTo({.tensor = "l.1.w", .view = View::Slice});
    ui.settle();
    ui.find<ValuePage>().goTo({599, 799});
    ui.window().workspace().page().showTab(1);
    ui.settle();
    ui.window().workspace().page().showTab(2);
    ui.settle();
    QCOMPARE(ui.find<QTableView>().currentIndex().data(), "1\nnan");
  }

  void theNextDifferenceNeedsNoMark() {
    WindowDriver ui(paths_);
    ui.trigger("Compare Selected");
    const auto nameAfter = [&](const QString& button) {
      ui.clickButton(button);
      return ui.find<QTreeView>().currentIndex().siblingAtColumn(PairsModel::kNameB).data(Qt::EditRole);
    };
    QCOMPARE(nameAfter("Next Difference"), "l.1.w");
    ui.goTo({.tensor = "l.0.w"});
    QCOMPARE(nameAfter("Next Problem"), "new");
  }

  void theLargestErrorsSortFirstAndIdleStepsAreOff() {
    const auto model = [&](const char* name, float step) {
      std::vector<StoredTensor> tensors;
      tensors.reserve(60);
      for (int number = 0; number < 60; ++number)
        tensors.push_back(
            {fmt::format("w{}", number), "F32", {1}, bytesOf(1 + step * static_cast<float>(number + 60))});
      return folder_.write(name, safetensorsFile(tensors));
    };
    WindowDriver ui({model("before", 0), model("after", 0.001F)});
    ui.trigger("Compare Selected");
    ui.goTo({.tensor = "w1"});
    const auto& table = ui.find<QTreeView>();
    ui.click(*table.header()->viewport(),
             {table.header()->sectionViewportPosition(PairsModel::kError) + 20, 5});
    QCOMPARE(table.indexAt({20, 5}).data(), "w59");
    for (const QAction* action : ui.find<PairTable>().actions())
      if (action->text().startsWith("Next"))
        QCOMPARE(action->isEnabled(), action->text() == "Next Difference");
  }

  void aChangedSettingShowsInTheHeading() {
    const auto model = [&](const std::string& name, int theta) {
      folder_.write(name + "/config.json", fmt::format("{}{}}}", R"({"rope_theta": )", theta));
      return folder_.write(name + "/model.safetensors", safetensorsFile({{"w"}}));
    };
    WindowDriver ui({model("short", 10), model("long", 20)});
    ui.trigger("Compare Selected");
    QVERIFY(ui.line("headline").startsWith("Different: the weights are the same, but the RoPE base changed"));
    QCOMPARE(ui.find<QTableView>().currentIndex().data(), "config.json: rope_theta");
    QCOMPARE(ui.find<QPlainTextEdit>("changedLines").toPlainText(), "- 10\n+ 20\n");
  }

  void bothSidesNamesGetRoomThoughNonePair() {
    const auto model = [&](const std::string& name) {
      std::vector<StoredTensor> tensors(500);
      for (int number = 0; StoredTensor & tensor : tensors)
        tensor.name = fmt::format("{}_long_name_{}", name, number++);
      return folder_.write(name, safetensorsFile(tensors));
    };
    WindowDriver ui({model("left"), model("right")});
    ui.trigger("Compare Selected");
    const auto& table = ui.find<QTreeView>();
    QCOMPARE(table.model()->index(999, PairsModel::kNameA).data(), "right_long_name_499");
    QVERIFY(table.columnWidth(PairsModel::kNameA) >
            table.fontMetrics().horizontalAdvance("right_long_name_499"));
  }

  void theTabAndTheStatusBarFollowTheComparison() {
    WindowDriver ui(paths_);
    ui.trigger("Compare Selected");
    ui.trigger("Swap Sides");
    QCOMPARE(ui.find<Workspace>().tabText(1), "b ↔ a");
    QVERIFY(!ui.window().findChild<QWidget*>("findingsSummary")->isVisible());
  }

  void pairingByHandWritesARule() {
    WindowDriver ui(paths_);
    ui.trigger("Compare Selected");
    auto& tree = ui.find<QTreeView>();
    tree.clearSelection();
    for (const int row : {2, 3})
      tree.selectionModel()->select(tree.model()->index(row, 0),
                                    QItemSelectionModel::Select | QItemSelectionModel::Rows);
    ui.clickButton("Pair by Hand");
    QVERIFY(ui.line("reasons").startsWith("2 identical, 1 changed"));
    ui.window().findChild<RulesEditor*>()->save(folder_.path("saved.map").c_str());
    ui.settle();
    QCOMPARE(readFile(folder_.path("saved.map")), "old -> new\n");

    ui.window().findChild<QPlainTextEdit*>("ownRules")->setPlainText("old -> new add(1)");
    QTRY_VERIFY(ui.line("names").endsWith("1 identical, 2 changed"));
    ui.clickButton("Export…");
    ui.saveAs(folder_.path("table.csv"));
    QVERIFY(readFile(folder_.path("table.csv")).find("add(1)") != std::string::npos);
  }

  void twoTensorsOfOneFileCompare() {
    WindowDriver ui({paths_.front()});
    auto& tree = ui.find<QTreeView>();
    ui.select("f32");
    tree.selectionModel()->select(tree.currentIndex().parent().siblingAtRow(1),
                                  QItemSelectionModel::Select | QItemSelectionModel::Rows);
    ui.trigger("Compare Selected");
    QCOMPARE(ui.line("headline"), "1 identical");
  }

  void aTemplateDiffersLineByLine() {
    WindowDriver ui(paths_);
    ui.trigger("Compare Selected");
    ui.goTo({.view = View::Metadata});
    ui.find<QTableView>().selectRow(0);
    ui.settle();
    QCOMPARE(ui.find<QPlainTextEdit>("changedLines").toPlainText(), "  x\n- y\n+ z\n");
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::ComparingTest)
#include "comparing_test.moc"
