#include <QTest>

#include "app/gui/request.h"
#include "model/base/text/text.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class ReloadingTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }

private slots:
  void backGoesOnAfterAReloadHasRenumberedTheTensors() {
    const Folder folder;
    WindowDriver ui({folder.write("m.safetensors", safetensorsFile({{"b"}, {"c"}, {"d"}}))});
    for (const char* name : {"b", "c", "d"}) ui.goTo({.tensor = name});
    folder.write("m.safetensors", safetensorsFile({{"a"}, {"b"}, {"c"}, {"d"}}));
    ui.trigger("Reload");
    for (const char* name : {"c", "b"}) {
      ui.trigger("Back");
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

QTEST_MAIN(loupe::test::ReloadingTest)
#include "reloading_test.moc"
