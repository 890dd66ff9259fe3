#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QTest>
#include <QTextBrowser>
#include <QTreeView>

#include "app/gui/start_page.h"
#include "model/live/session/live_health.h"
#include "tests/support/files.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class DocumentsTest : public QObject {
  Q_OBJECT

  static int entries(const WindowDriver& ui) { return ui.find<QTreeView>().model()->rowCount(); }

private slots:
  void theSampleOpensFromTheStartPageAndCloses() {
    WindowDriver ui;
    ui.trigger("Open the Sample Llama");
    QCOMPARE(entries(ui), 2);
    QVERIFY(ui.richText("types").contains("Q4_0"));
    ui.trigger("Close");
    QVERIFY(ui.window().windowTitle().startsWith("tiny-llama.safetensors"));
    auto& filter = ui.find<QLineEdit>("filter");
    ui.type(filter, "norm");
    ui.trigger("Close");
    QVERIFY_THROWS_NO_EXCEPTION(ui.find<StartPage>());
    QCOMPARE(filter.text(), "");
  }

  void aDroppedFolderOpensEachModelOnce() {
    const Folder folder;
    folder.write("unet/model.safetensors", safetensorsFile({{"u"}}));
    folder.write("vae/m-00001-of-00002.safetensors", safetensorsFile({{"v"}}));
    const std::string shard = folder.write("vae/m-00002-of-00002.safetensors", safetensorsFile({{"w"}}));
    WindowDriver ui;
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(folder.path().c_str()), QUrl::fromLocalFile(shard.c_str())});
    QDragEnterEvent enter({9, 9}, Qt::CopyAction | Qt::MoveAction, &dragged, Qt::LeftButton, {});
    QDropEvent drop({9, 9}, Qt::CopyAction | Qt::MoveAction, &dragged, Qt::LeftButton, {});
    QApplication::sendEvent(&ui.window(), &enter);
    QApplication::sendEvent(&ui.window(), &drop);
    ui.settle();
    QCOMPARE(entries(ui), 2);
    QCOMPARE(drop.dropAction(), Qt::CopyAction);
  }

  void anUnreadableFileLeavesTheOthersUsable() {
    const Folder folder;
    WindowDriver ui({fixturePath("views.pt"), folder.write("page.gguf", "<html>")});
    QVERIFY(ui.message().contains("web page"));
    ui.select("model.part");
    QVERIFY2(ui.line("storage").contains("strides [6, 2]"), qPrintable(ui.line("storage")));
    QVERIFY(ui.line("storage").contains("shares storage with model.base"));
  }

  void columnsAreWideEnoughForTheirText() {
    const Folder folder;
    const std::string name = "bert.encoder.layer.11.attention.output.dense.weight";
    WindowDriver ui({folder.write(
        "m", safetensorsFile({{name, "F8_E4M3FNUZ", {1, 1, 1000, 1000}, std::string(1'000'000, 0)}}))});
    ui.window().resize(2000, 850);
    ui.trigger("Flat List");
    ui.select("bert");
    const auto& tree = ui.find<QTreeView>();
    for (int column = 0; column < tree.model()->columnCount(); ++column) {
      if (tree.isColumnHidden(column)) continue;
      const QModelIndex index = tree.currentIndex().siblingAtColumn(column);
      QVERIFY(tree.visualRect(index).width() >
              tree.fontMetrics().horizontalAdvance(index.data().toString()) + 6);
    }
  }

  void nameDTypeNeAndOffsetShowFromTheStart() {
    const Folder folder;
    // It is as long as a large model's file, and all a hole.
    const int64_t bytes = int64_t{256} * 7168 * 20'480;
    const std::string header = safetensorsFile(
        fmt::format(
            R"({{"a":{{"dtype":"U8","shape":[{0}],"data_offsets":[0,{0}]}},"blk.0.ffn_down_exps.weight":)"
            R"({{"dtype":"F8_E4M3","shape":[256,7168,20480],"data_offsets":[{0},{1}]}}}})",
            bytes, 2 * bytes),
        "");
    WindowDriver ui;
    ui.window().resize(1280, 800);
    folder.write("m.safetensors", header);
    folder.writeAt("m.safetensors", std::ssize(header) + 2 * bytes - 1, "x");
    ui.window().opener().open({{QString::fromStdString(folder.path("m.safetensors"))}});
    ui.settle();
    const auto& tree = ui.find<QTreeView>();
    const auto headings = [&] {
      QStringList shown;
      for (int column = 0; column < tree.model()->columnCount(); ++column)
        if (!tree.isColumnHidden(column))
          shown << tree.model()->headerData(column, Qt::Horizontal).toString();
      return shown.join(' ');
    };
    QCOMPARE(headings(), "Name dtype ne Offset");
    QVERIFY(tree.header()->length() <= tree.viewport()->width());
    for (const auto& [choice, expected] :
         {std::pair{"Shape", "Name dtype Shape Offset"}, {"ne", "Name dtype ne Offset"}}) {
      emit tree.header()->customContextMenuRequested({});
      ui.trigger(choice);
      QCOMPARE(headings(), expected);
    }
  }

  void metadataArraysCanBeSearched() {
    WindowDriver ui({fixturePath("blocks.gguf")});
    ui.openTab("Metadata");
    QCOMPARE(ui.cell(0, 0), "general.architecture");
    ui.select("test.tokens");
    QCOMPARE(ui.cell(39, 1), "token39");
    ui.type(ui.find<QLineEdit>("query"), "EN31");
    QCOMPARE(ui.cell(0, 0), "31");
  }

  void findingsLeadToTheirTensors() {
    const Folder folder;
    const std::string whole = ggufFile({}, {{"odd", 77, {8}, std::string(32, 9)}, {"cut"}});
    WindowDriver ui({folder.write("m.gguf", whole.substr(0, whole.size() - 1))});
    ui.clickButton("2 errors, 1 warning");
    QVERIFY(ui.find<QTextBrowser>().toPlainText().contains("lacks 1 byte"));
    ui.clickLink("cut");
    ui.openTab("Slice");
    QCOMPARE(ui.line("name"), "cut");
    QVERIFY(ui.message().contains("ends 3 bytes into"));
    ui.select("odd");
    ui.openTab("Values");
    QVERIFY(ui.line("statistics").startsWith("Raw bytes"));
    QCOMPARE(ui.cell(0, 0), "9");
  }

  void aRewrittenFileOffersAReloadThatKeepsTheSelection() {
    const Folder folder;
    WindowDriver ui({folder.write("m.safetensors", safetensorsFile({{"a"}, {"b"}}))});
    ui.select("a f32");
    ui.select("b");
    folder.write("m.safetensors", safetensorsFile({{"b", "F32", {1}, bytesOf(5.0F)}, {"c"}, {"a"}}));
    ui.select("a f32");
    QVERIFY(ui.message().contains("changed on disk"));
    ui.select("b");
    QTRY_VERIFY(ui.window().findChild<QPushButton*>("reload")->isVisible());
    ui.clickButton("Reload");
    QCOMPARE(ui.line("name"), "b");
    QCOMPARE(ui.find<QTreeView>().currentIndex().data(), "b");
    QVERIFY(ui.line("statistics").startsWith("min 5"));
  }

  void eachOpenFileStaysInSightAndAReloadKeepsItsFolds() {
    const Folder folder;
    std::vector<StoredTensor> layers;
    for (int layer = 0; layer < 60; ++layer)
      for (const char* role : {".a", ".b", ".c"})
        layers.push_back({"model.layers." + std::to_string(layer) + role});
    WindowDriver ui({folder.write("a.safetensors", safetensorsFile(layers))});
    auto& tree = ui.find<QTreeView>();
    const auto lastLayer = [&] {
      return tree.model()
          ->match(tree.model()->index(0, 0), Qt::DisplayRole, "59", 1, Qt::MatchExactly | Qt::MatchRecursive)
          .value(0);
    };
    QVERIFY(tree.isExpanded(lastLayer().parent()));
    tree.expand(lastLayer());
    ui.trigger("Reload");
    QVERIFY(tree.isExpanded(lastLayer()));

    ui.window().opener().open({{folder.write("b.safetensors", safetensorsFile(layers)).c_str()}});
    ui.settle();
    for (const int file : {0, 1})
      QVERIFY(tree.viewport()->rect().intersects(tree.visualRect(tree.model()->index(file, 0))));
  }

  void theOverviewLeadsWithWhatIsWrong() {
    const Folder folder;
    const std::string whole = safetensorsFile({{"w"}});
    WindowDriver ui({folder.write("cut.safetensors", whole.substr(0, whole.size() - 1))});
    QVERIFY(ui.richText("errors").contains(QRegularExpression("^\\d errors?.*byte")));
    ui.window().opener().open({{folder.write("whole.safetensors", whole).c_str()}});
    ui.settle();
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, ui.richText("errors"));
  }

  void aBlankTensorLeadsTheOverviewOnceScanned() {
    const Folder folder;
    WindowDriver ui(
        {folder.write("blank.safetensors", safetensorsFile({{"w", "F32", {2, 2}, std::string(16, 0)}}))});
    ui.clickButton("Scan All Values");
    QVERIFY(ui.line("coverage").startsWith("The file ends in zeros"));
    ui.openTab("Overview");
    QCOMPARE(ui.richText("errors"),
             "1 warning: w: every value is zero The file ends in zeros, as an unfinished download does.");
    emit ui.find<QLabel>("errors").linkActivated("0");
    QCOMPARE(ui.find<QTreeView>().currentIndex().data(), "w");

    WindowDriver other({folder.write("inner.safetensors",
                                     safetensorsFile({{"w", "F32", {2, 2}, std::string(16, 0)}, {"x"}}))});
    other.clickButton("Scan All Values");
    other.openTab("Overview");
    QCOMPARE(other.richText("errors"), "1 warning: w: every value is zero");
  }

  void shardsAreNamedAndCountedAsASet() {
    const Folder folder;
    folder.write("set/model-00001-of-00003.safetensors", safetensorsFile({{"a.weight"}}));
    WindowDriver ui({folder.write("set/model-00002-of-00003.safetensors", safetensorsFile({{"b.weight"}}))});
    QCOMPARE(ui.window().windowTitle(), "set/model-*-of-00003.safetensors – Tensorloupe");
    QVERIFY(ui.window().workspace().currentDocument()->health->examination()->identity.starts_with(
        "Model, without its missing shards: 2 "));
    ui.choose(ui.find<QTreeView>(), "Export Table of Tensors…");
    ui.saveAs(folder.path("table.csv"));
    QVERIFY(QString::fromStdString(readFile(folder.path("table.csv")))
                .contains(QRegularExpression("b.weight.*model-00002-of-00003")));
  }

  void markupInNamesStaysText() {
    const Folder folder;
    const std::string name = "<h1>big</h1>";
    WindowDriver ui(
        {folder.write("m.gguf", ggufFile({ggufString("general.name") + bytesOf(8) + ggufString("<i>%1</i>")},
                                         {{name, 0, {1}, bytesOf(1e9F)}}))});
    QVERIFY(ui.richText("facts").contains("<i>%1</i>"));
    ui.clickButton("Scan All Values");
    QVERIFY(ui.find<QTextBrowser>().toPlainText().contains(name.c_str()));
    ui.select("big");
    QCOMPARE(ui.line("name"), name.c_str());
    QVERIFY(ui.find<QTreeView>().currentIndex().data(Qt::ToolTipRole).toString().contains("&lt;h1&gt;"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::DocumentsTest)
#include "documents_test.moc"
