#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTest>

#include "app/gui/request.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class MetadataViewsTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().front(); }

private slots:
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
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::MetadataViewsTest)
#include "metadata_views_test.moc"
