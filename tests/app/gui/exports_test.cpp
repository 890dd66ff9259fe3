#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QTableView>
#include <QTest>
#include <QTreeView>
#include <filesystem>

#include "tests/support/files.h"
#include "tests/support/window_driver.h"
#include "views/views/slice/slice_canvas.h"

namespace loupe::test {

class ExportsTest : public QObject {
  Q_OBJECT

private:
  std::string exported(WindowDriver& ui, QWidget& widget, const QString& noun, const std::string& name) {
    ui.choose(widget, "Export " + noun + "…");
    ui.saveAs(folder_.path(name));
    return readFile(folder_.path(name));
  }

  Folder folder_;
  const std::vector<float> values_{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -0.1F};
  std::string model_ = folder_.write(
      "m.safetensors", safetensorsFile({{"=1+1", "F32", {2, 2, 3}, bytesOf(values_)}, {"../up"}},
                                       "{\"note\": \"@line\\nand " + std::string(400, 'x') + "\"}"));

private slots:
  void theTreeCopiesWhatIsSelected() {
    WindowDriver ui({model_});
    auto& tree = ui.find<QTreeView>();
    QCOMPARE(ui.copy(tree, "Path"), model_.c_str());
    ui.select("=1");
    QCOMPARE(ui.copy(tree, "Name"), "=1+1");
    QCOMPARE(ui.copy(tree, "Shape"), "[2, 2, 3]");
    QCOMPARE(ui.copy(tree, "ne"), "[3, 2, 2, 1]");
    QVERIFY(ui.copy(tree, "Row").startsWith("'=1+1\tF32\t[3, 2, 2, 1]\t[2, 2, 3]\t"));
    ui.select("note");
    QCOMPARE(ui.copy(tree, "Value"), "@line\nand " + QString(400, 'x'));
  }

  void theViewsCopyValues() {
    WindowDriver ui({model_});
    ui.goTo({.tensor = "=1+1", .view = View::Slice, .index = "1,1,2"});
    ui.settle();
    QCOMPARE(ui.copy(ui.find<SliceCanvas>(), "Value"), "-0.1");
    ui.openTab("Values");
    auto& grid = ui.find<QTableView>();
    QCOMPARE(ui.copy(grid, "Index"), "[1, 1, 2]");
    QCOMPARE(ui.copy(grid, "Row"), "9\t10\t-0.1");
    QCOMPARE(ui.copy(grid, "Name"), "=1+1");
  }

  void aTensorAndASliceExportExactly() {
    WindowDriver ui({model_});
    ui.goTo({.tensor = "=1+1", .view = View::Slice, .plane = "1,columns,rows"});
    ui.settle();
    auto& canvas = ui.find<SliceCanvas>();
    const std::string npy = exported(ui, ui.find<QTreeView>(), "Tensor", "t.npy");
    QVERIFY(npy.starts_with("\x93NUMPY") && npy.find("(2,2,3,)") != std::string::npos);
    QVERIFY(npy.ends_with(bytesOf(values_)));
    QCOMPARE(exported(ui, canvas, "Tensor", "t.CSV"), "0,1,2\r\n3,4,5\r\n6,7,8\r\n9,10,-0.1\r\n");
    QCOMPARE(exported(ui, canvas, "Slice", "s.csv"), "6,9\r\n7,10\r\n8,-0.1\r\n");
  }

  void tablesExportWholeAndInert() {
    WindowDriver ui({model_});
    const QString tensors = exported(ui, ui.find<QTreeView>(), "Table of Tensors", "tensors.csv").c_str();
    QVERIFY(tensors.startsWith(R"("Name","dtype","ne","Shape","Params","Size","Offset")"));
    QVERIFY(tensors.contains("\"'=1+1\",\"F32\",\"[3, 2, 2, 1]\",\"[2, 2, 3]\",\"12\",\"48\","));
    QCOMPARE(tensors.count("\r\n"), 3);
    ui.openTab("Metadata");
    const QString keys = exported(ui, ui.find<QTableView>(), "Table of Metadata", "keys.csv").c_str();
    QVERIFY(keys.contains("\"'@line\\nand " + QString(400, 'x') + '"'));
  }

  void anotherFormatsSuffixIsRefused() {
    WindowDriver ui({model_});
    ui.choose(ui.find<QTreeView>(), "Export Table of Tensors…");
    ui.saveAs(folder_.path("table.json"));
    QVERIFY(ui.find<QMessageBox>().text().contains("only as CSV"));
    QVERIFY(!std::filesystem::exists(folder_.path("table.json.csv")));
  }

  void aPairCopiesAndExportsUnrounded() {
    WindowDriver ui;
    const auto write = [&](const char* name, float value) {
      return QString(folder_.write(name, safetensorsFile({{"w", "F32", {1}, bytesOf(value)}})).c_str());
    };
    ui.window().opener().open({{write("a.safetensors", 1), write("b.safetensors", 1.015625F)},
                               true,
                               {.tensor = "w", .view = View::Histogram}});
    ui.settle();
    auto& pairs = ui.find<QTreeView>();
    QVERIFY(ui.copy(pairs, "Row").contains("\t0.015625\t"));
    QCOMPARE(exported(ui, pairs, "B − A", "d.csv"), "0.015625\r\n");
    QStringList titles = ui.openContextMenu(pairs, pairs.rect().center()).filter("Export");
    QCOMPARE(titles.size(), 5);
    QCOMPARE(titles.removeDuplicates(), 0);
  }

  void eachPictureExports() {
    WindowDriver ui({model_});
    const std::vector<Location> places{{.view = View::Overview},
                                       {.view = View::Shapes},
                                       {.view = View::Timing},
                                       {.tensor = "=1+1", .view = View::Slice},
                                       {.tensor = "=1+1", .view = View::Histogram},
                                       {.tensor = "=1+1", .view = View::Shapes}};
    for (const Location& place : places) {
      ui.goTo(place);
      ui.settle();
      const QImage image =
          QImage::fromData(QByteArray::fromStdString(exported(ui, ui.find<QTreeView>(), "Picture", "p.png")));
      removeEntry(folder_.path("p.png"));
      QVERIFY(image.width() > 400);
      // Below the caption there is more than background.
      const QImage body = image.copy(0, 50, image.width(), image.height() - 50);
      QVERIFY(!body.allGray());
    }
  }

  void aNameFromTheFileDoesNotChooseTheFolder() {
    WindowDriver ui({model_});
    ui.goTo({.tensor = "../up"});
    ui.choose(ui.find<QTreeView>(), "Export Tensor…");
    auto& dialog = ui.find<QFileDialog>();
    QCOMPARE(dialog.selectedFiles().front(), dialog.directory().filePath("up.npy"));
  }

  void aNameWithDotsStillGetsItsSuffix() {
    WindowDriver ui({model_});
    ui.goTo({.tensor = "=1+1"});
    for (int time = 0; time < 2; ++time) {
      ui.choose(ui.find<QTreeView>(), "Export Tensor…");
      ui.saveAs(folder_.path("k.v1"));
    }
    QVERIFY(readFile(folder_.path("k.v1.npy")).ends_with(bytesOf(values_)));
    QVERIFY(ui.line("notice").startsWith("Saved"));
    QVERIFY(ui.find<QMessageBox>().text().contains("exists"));
  }

  void aRightClickWaitsForTheValueUnderIt() {
    WindowDriver ui({model_});
    ui.goTo({.tensor = "=1+1", .view = View::Slice});
    ui.settle();
    auto& canvas = ui.find<SliceCanvas>();
    canvas.pinCell(1, 2);
    QContextMenuEvent click(QContextMenuEvent::Mouse, canvas.rect().center(), {});
    QApplication::sendEvent(&canvas, &click);
    ui.settle();
    QCOMPARE(ui.find<QMenu>("contextMenu").actions().constFirst()->text(), "Copy Value");
  }

  void anOpenFileIsNeverOverwritten() {
    // Too damaged to be known by its content, and reached by another name.
    const std::string cut = folder_.write("cut.gguf", "GG");
    std::filesystem::create_hard_link(cut, folder_.path("link.npy"));
    WindowDriver ui({cut, model_});
    ui.goTo({.tensor = "=1+1"});
    QCOMPARE(exported(ui, ui.find<QTreeView>(), "Tensor", "link.npy"), "GG");
    QVERIFY(ui.find<QMessageBox>().text().contains("never overwritten"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::ExportsTest)
#include "exports_test.moc"
