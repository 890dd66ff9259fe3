#include <QApplication>
#include <QClipboard>
#include <QCryptographicHash>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTest>
#include <QTreeView>

#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class FaultsTest : public QObject {
  Q_OBJECT

  static std::string chatModel(const Folder& folder, std::string_view chatTemplate) {
    folder.write(
        "llama/tokenizer.json",
        R"({"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 1, "content": "<eos>", "special": true}, {"id": 2, "content": "<|im_end|>", "special": true}]})");
    folder.write("llama/generation_config.json", R"({"eos_token_id": 1})");
    folder.write("llama/chat_template.jinja", chatTemplate);
    return writeLlama(folder, llamaWeights());
  }

private slots:
  void aFindingLeadsToItsToken() {
    const Folder folder;
    WindowDriver ui({chatModel(folder, kEndsEachTurn)});
    ui.clickButton("1 warning, 3 notes");
    ui.clickLink("Show token 2");
    QCOMPARE(ui.find<QTableView>().currentIndex().row(), 2);
    QCOMPARE(ui.cell(1, 5) + "; " + ui.cell(2, 5), "EOS, stop; in the template");
    QVERIFY(ui.line("roles").contains("stops at <eos>"));
  }

  void aFindingLeadsToItsTemplateWhichIsIndented() {
    const Folder folder;
    WindowDriver ui({chatModel(folder, "{% if a %}<eos>")});
    ui.clickButton("1 error, 2 notes");
    ui.clickLink("Show chat_template.jinja");
    QCOMPARE(ui.find<QPlainTextEdit>().toPlainText(), "{% if a %}\n  <eos>");
    ui.clickButton("Indent");
    QCOMPARE(ui.find<QPlainTextEdit>().toPlainText(), "{% if a %}<eos>");
    ui.clickButton("Indent");
  }

  void aFoldersSettingsAreItsMetadata() {
    const Folder folder;
    WindowDriver ui({chatModel(folder, "x")});
    ui.openTab("Metadata");
    ui.type(ui.find<QLineEdit>("query"), "eos_token_id");
    QCOMPARE(ui.cell(0, 0) + " = " + ui.cell(0, 2), "generation_config.json: eos_token_id = 1");
    ui.goTo({.key = "generation_config.json: eos_token_id"});
    const QModelIndex key = ui.find<QTreeView>().currentIndex().siblingAtColumn(0);
    QCOMPARE(key.parent().data().toString() + " " + key.data().toString(),
             "generation_config.json (1) eos_token_id");
  }

  void aScanSetsTheLayersSideBySide() {
    Weights weights = llamaWeights();
    weights.fill("model.layers.1.mlp.up_proj.weight", 0, int64_t{24} * 16, 115);
    const Folder folder;
    WindowDriver ui({writeLlama(folder, weights)});
    ui.clickButton("Scan All Values");
    ui.clickLink("model.layers.1.mlp.up_proj.weight");
    QCOMPARE(ui.line("name"), "model.layers.1.mlp.up_proj.weight");
  }

  void verifyingGivesTheHashAndItsVerdict() {
    const std::string bytes = safetensorsFile({{"a"}});
    const QString hash =
        QCryptographicHash::hash(QByteArray::fromStdString(bytes), QCryptographicHash::Sha256).toHex();
    const Folder folder;
    WindowDriver ui({folder.write("sha256-" + std::string(64, 'a'), bytes)});
    QCOMPARE(ui.line("verification"), "No checksum has been verified");
    ui.clickButton("Verify");
    QCOMPARE(ui.line("verification"), "1 of 1 checksum is wrong");
    QVERIFY(ui.richText("errors").contains("does not have the hash that Ollama gives"));
    QVERIFY(ui.richText("hashes").contains(hash));
    emit ui.find<QLabel>("hashes").linkActivated("0");
    QCOMPARE(QApplication::clipboard()->text(), hash);
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::FaultsTest)
#include "faults_test.moc"
