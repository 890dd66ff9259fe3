#include <QLockFile>
#include <QTest>
#include <cmath>

#include "app/gui/request.h"
#include "tests/support/files.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class ChangesTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }

private slots:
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

  void backGoesOnAfterAReloadHasRenumberedTheTensors() {
    const Folder folder;
    WindowDriver ui({folder.write("m.safetensors", safetensorsFile({{"b"}, {"c"}, {"d"}}))});
    for (const char* name : {"b", "c", "d"}) ui.goTo({.tensor = name});
    folder.write("m.safetensors", safetensorsFile({{"a"}, {"b"}, {"c"}, {"d"}}));
    ui.trigger("Reload");
    for (const char* name : {"c", "b"}) {
      ui.trigger("←");
      QCOMPARE(ui.window().opener().currentRequest().value_or(Request()).location.tensor, name);
    }
  }

  void aLateShardRaisesTheBannerAndOpeningAgainReadsAnEdit() {
    const Folder folder;
    folder.write("model-1-of-2.safetensors", safetensorsFile({{"a"}}));
    WindowDriver ui({folder.path()});
    folder.write("model-2-of-2.safetensors", safetensorsFile({{"b"}}));
    QTRY_VERIFY(documentOf(ui).staleness.startsWith("model-2-of-2.safetensors arrived"));
    ui.clickButton("Reload");
    QCOMPARE(namesOf(*documentOf(ui).checkpoint), "a b");
    for (const std::string path : {"", "model-2-of-2.safetensors"}) {
      folder.write("config.json", fmt::format(R"({{"model_type": "x{}"}})", path));
      ui.window().opener().open({{folder.path(path).c_str()}});
      ui.settle();
      QCOMPARE(ui.window().session().documents().size(), 1U);
      QCOMPARE(documentOf(ui).model->settings().modelType(), "x" + path);
    }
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

  void aNameNeedNotBeUtf8() {
    const Folder folder;
    qputenv("XDG_CONFIG_HOME", folder.path("config").c_str());
    const std::string path = folder.write("caf\xE9 100%.safetensors", safetensorsFile({{"w"}}));
    QStringList arguments{argumentOf(path), argumentOf("--base=" + path)};
    QCOMPARE(Request::from(arguments).location.base, path);
    arguments.pop_back();
    for (int launch = 0; launch < 2; ++launch) {
      WindowDriver ui({}, Preferences::Use::Full);
      ui.window().opener().open(Request::from(arguments));
      ui.settle();
      QCOMPARE(documentOf(ui).chosen.path, path);
      QCOMPARE(documentOf(ui).error, "");
      arguments = ui.window().opener().currentRequest().value_or(Request()).arguments();
    }
    QCOMPARE(pathOf(Preferences(Preferences::Use::Full).recentPaths().value(0)), path);
  }

  void theWindowGoesOnWhileItsSettingsAreLocked() {
    const Folder folder;
    qputenv("XDG_CONFIG_HOME", folder.path().c_str());
    const std::string file = folder.write("tensorloupe/tensorloupe.conf", "");
    Preferences preferences(Preferences::Use::Full);
    QLockFile lock((file + ".lock").c_str());
    QVERIFY(lock.lock());
    preferences.addRecent("/a");
    preferences.refresh();
    QTest::qWait(500);
    preferences.addRecent("/b");
    QCOMPARE(preferences.recentPaths(), QStringList({"/b", "/a"}));
    QCOMPARE(readFile(file), "");
    lock.unlock();
    QTRY_VERIFY(QString::fromStdString(readFile(file)).contains("recent=/b, /a"));
  }

  void reloadingKeepsNothingOfTheOldModel() {
    WindowDriver ui({fixturePath("deflated.pt")});
    ui.goTo({.view = View::Slice});
    ui.settle();
    const std::weak_ptr file = documentOf(ui).checkpoint->files.front().source;
    ui.trigger("Reload");
    QVERIFY(file.expired());
    const std::weak_ptr reloaded = documentOf(ui).checkpoint->files.front().source;
    ui.trigger("Close");
    QTRY_VERIFY(reloaded.expired());
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::ChangesTest)
#include "changes_test.moc"
