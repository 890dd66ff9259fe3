#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableView>
#include <QTest>
#include <QTimer>
#include <QTreeView>
#include "app/gui/request.h"
#include "model/base/text/text.h"
#include "model/live/session/live_health.h"
#include "tests/support/edits.h"
#include "tests/support/window_driver.h"
#include "views/views/edit/preview_dialog.h"

namespace loupe::test {

class EditingTest : public QObject {
  Q_OBJECT

  static const Document& documentOf(WindowDriver& ui) { return *ui.window().session().documents().back(); }
  static QString outcomeIn(const WindowDriver& ui) {
    return ui.find<QPlainTextEdit>("outcome").toPlainText();
  }
  static bool canAccept(const WindowDriver& ui) {
    return ui.find<PreviewDialog>().buttons().button(QDialogButtonBox::Ok)->isEnabled();
  }

  static void fill(WindowDriver& ui, const QString& name, const QString& text) {
    ui.find<QLineEdit>(name).setText(text);
    ui.settle();
  }
  static void editKey(WindowDriver& ui, const std::string& key) {
    ui.goTo({.key = key});
    ui.clickButton("Edit…");
  }
  /// Presses a button of the question that an action asks. False if it asks none.
  static bool answer(WindowDriver& ui, QMessageBox::StandardButton button, const QString& action) {
    bool wasAsked = false;
    QTimer waiting;
    connect(&waiting, &QTimer::timeout, [&] {
      auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
      wasAsked = wasAsked || box != nullptr;
      if (box) box->button(button)->click();
    });
    waiting.start(0);
    ui.trigger(action);
    return wasAsked;
  }

private slots:
  void aFixIsPendingUntilItIsSavedAndCanBeUndone() {
    const Folder folder;
    const std::string path = folder.write("chat.gguf", ChatGguf{.eos = 9}.bytes());
    WindowDriver ui({path});
    const auto hasFinding = [&] { return countOf(documentOf(ui).health->findings(), Severity::Error) > 0; };
    ui.openTab("Findings");
    ui.clickLink("Fix…");
    QCOMPARE(outcomeIn(ui), "tokenizer.ggml.eos_token_id: 9 becomes 2 (<|im_end|>)");
    ui.clickButton("Apply");
    QVERIFY(!hasFinding() && ui.line("changes").startsWith("1 unsaved change to chat.gguf"));
    ui.clickButton("Undo");
    QVERIFY(hasFinding());
    ui.clickButton("Redo");

    ui.clickButton("Save a Copy…");
    ui.clickButton("Copy Command");
    QCOMPARE(QApplication::clipboard()->text().toStdString(),
             fmt::format("tensorloupe-cli edit {} -o {} --set tokenizer.ggml.eos_token_id=2", path,
                         folder.path("chat-edited.gguf")));
    fill(ui, "path", "chat.gguf");
    QVERIFY(outcomeIn(ui).contains("is a source") && !canAccept(ui));
    fill(ui, "path", "mended.gguf");
    ui.clickButton("Save");
    QCOMPARE(readFile(folder.path("mended.gguf")), ChatGguf().bytes());
    QCOMPARE(readFile(path), ChatGguf{.eos = 9}.bytes());
    QVERIFY(ui.line("changes").startsWith("Saved as mended.gguf"));
    QVERIFY(!answer(ui, QMessageBox::Cancel, "Close"));
  }

  void eachTypeHasAnEditorThatFits() {
    const Folder folder;
    WindowDriver ui({folder.write("chat.gguf", ChatGguf().bytes())});
    editKey(ui, "llama.block_count");
    fill(ui, "value", "-1");
    QVERIFY(outcomeIn(ui).contains("does not fit") && !canAccept(ui));
    ui.type(ui.find<QLineEdit>("value"), "12");

    editKey(ui, "general.file_type");
    ui.find<QComboBox>("value").setCurrentText("Q8_0");
    ui.clickButton("Apply");

    editKey(ui, "tokenizer.ggml.eos_token_id");
    ui.find<PreviewDialog>().findChild<QLineEdit*>("query")->setText("<eos>");
    ui.settle();
    ui.find<QTableView>().selectRow(0);
    ui.clickButton("Apply");

    editKey(ui, "tokenizer.chat_template");
    ui.find<QPlainTextEdit>("value").setPlainText("one\ntwo\u00A0three");
    ui.clickButton("Apply");

    ui.goTo({.view = View::Tokenizer});
    ui.find<QTableView>().selectRow(1);
    ui.clickButton("Set Type…");
    ui.find<QComboBox>("value").setCurrentText("unused");
    ui.clickButton("Apply");

    ui.openTab("Metadata");
    ui.clickButton("Add a Key…");
    fill(ui, "key", "llama.context_length");
    ui.find<QPlainTextEdit>("value").setPlainText("64");
    ui.clickButton("Apply");

    QCOMPARE(QString::fromStdString(joined(argumentsOf(documentOf(ui).chosen.history.edits()), " ")),
             "--set llama.block_count=12 --set general.file_type=7 --set tokenizer.ggml.eos_token_id=1 --set "
             "tokenizer.chat_template=one\ntwo\u00A0three --set tokenizer.ggml.token_type[1]=5 --set "
             "llama.context_length=64");
    ui.find<QTableView>().selectRow(0);
    ui.choose(ui.find<QTableView>(), "Delete Key…");
    QCOMPARE(outcomeIn(ui), "general.architecture: deleted");
    ui.clickButton("Cancel");
    ui.clickButton("List");
    QCOMPARE(ui.find<QPlainTextEdit>("changeList").blockCount(), 6);
  }

  void tensorsAreRenamedWithAPreviewExtractedCastAndDropped() {
    const Folder folder;
    WindowDriver ui({folder.write("m.safetensors", safetensorsFile({{"a.x"}, {"a.y"}, {"b[0]"}}))});
    ui.goTo({.tensor = "a.x"});
    ui.trigger("Rename Tensors…");
    fill(ui, "pattern", "a\\.(.*)");
    fill(ui, "name", "c.\\1");
    QCOMPARE(outcomeIn(ui), "a.x: renamed to c.x\na.y: renamed to c.y");
    ui.clickButton("Apply");
    ui.goTo({.tensor = "c.y"});
    QVERIFY(ui.find<QTreeView>()
                .currentIndex()
                .siblingAtColumn(0)
                .data(Qt::ToolTipRole)
                .toString()
                .contains("Edited"));

    ui.trigger("Extract…");
    ui.clickButton("Save");
    QCOMPARE(namesOf(*openModel(folder.path("m-part.safetensors"))->stored()), "c.y");
    QVERIFY(documentOf(ui).hasUnsavedEdits());

    ui.trigger("Cast Floats…");
    ui.clickButton("Apply");
    ui.goTo({.tensor = "b[0]"});
    ui.trigger("Drop");
    QCOMPARE(namesOf(*documentOf(ui).checkpoint), "c.x c.y");
    QCOMPARE(documentOf(ui).checkpoint->tensors.front().dtype, DType::BF16);
  }

  void whatAScanFoundIsLookedForAgain() {
    const Folder folder;
    WindowDriver ui(
        {folder.write("m.safetensors", safetensorsFile({{"a", "F32", {1}, bytesOf(NAN)}, {"b"}}))});
    ui.trigger("Scan All Values");
    ui.goTo({.tensor = "b"});
    ui.trigger("Drop");
    QCOMPARE(countOf(documentOf(ui).health->findings(), Severity::Error), 1);
    ui.goTo({.tensor = "a"});
    ui.trigger("Replace Values…");
    ui.saveAs(folder.write("a.npy", npyFile("<f4", "(1,)", bytesOf(2.F))));
    ui.clickButton("Apply");
    QVERIFY(documentOf(ui).health->hasStatistics() && documentOf(ui).health->findings().empty());
  }

  void unsavedChangesAreNotDroppedUnasked() {
    const Folder folder;
    WindowDriver ui({folder.write("chat.gguf", ChatGguf().bytes())});
    ui.goTo({.key = "general.file_type"});
    ui.trigger("Delete");
    for (const char* action : {"Reload", "Close", "Quit"}) {
      QVERIFY2(answer(ui, QMessageBox::Cancel, action), action);
      QCOMPARE(valueOf(*documentOf(ui).model, "general.file_type"), "absent");
    }
    folder.write("chat.gguf", ChatGguf{.ropeBase = 7}.bytes());
    QVERIFY(answer(ui, QMessageBox::Apply, "Reload"));
    QCOMPARE(valueOf(*documentOf(ui).model, "general.file_type") + ", " +
                 valueOf(*documentOf(ui).model, "llama.rope.freq_base"),
             "absent, f32 7");
    QVERIFY(answer(ui, QMessageBox::Discard, "Reload"));
    QCOMPARE(valueOf(*documentOf(ui).model, "general.file_type"), "u32 0");
  }

  void editsAndTheTypeToReadAsOutlastEachOther() {
    WindowDriver ui({fixturePath("sources/lost.npy")});
    const auto shown = [&] {
      const TensorInfo& tensor = documentOf(ui).checkpoint->tensors.front();
      return QString::fromStdString(tensor.name + ' ' + tensor.typeText());
    };
    ui.window().session().edit(
        documentOf(ui).id, [](EditHistory& history) { history.add({{Edit::Kind::Rename, "lost=found"}}); });
    ui.window().opener().open(Request::from(QStringList{"--read-as", "BF16"}));
    ui.settle();
    QCOMPARE(shown(), "found BF16");
    QVERIFY(answer(ui, QMessageBox::Apply, "Reload"));
    QCOMPARE(shown(), "found BF16");
    ui.clickButton("Save a Copy…");
    ui.clickButton("Copy Command");
    QVERIFY2(QApplication::clipboard()->text().contains("--read-as BF16 "),
             qPrintable(QApplication::clipboard()->text()));
  }

  void aRefusedEditTakesNoOtherWithIt() {
    const Folder folder;
    WindowDriver ui({folder.write("m.safetensors", safetensorsFile({{"a"}, {"b"}, {"c"}}))});
    for (const char* name : {"a", "absent", "b"})
      ui.window().session().edit(documentOf(ui).id,
                                 [name](EditHistory& history) { history.add({{Edit::Kind::Drop, name}}); });
    QVERIFY(documentOf(ui).hasUnsavedEdits());
    ui.settle();
    QCOMPARE(namesOf(*documentOf(ui).checkpoint), "c");
    QVERIFY(ui.line("notice").contains("absent"));
  }

  void theDialogNamesWhatASaveWouldRemove() {
    const Folder folder;
    folder.write("m/config.json", "{}");
    for (const char* name : {"out/model.safetensors", "out/tokenizer.model"}) folder.write(name, "older");
    WindowDriver ui({folder.write("m/model.safetensors", safetensorsFile({{"a"}, {"b"}}))});
    ui.goTo({.tensor = "b"});
    ui.trigger("Drop");
    ui.clickButton("Save a Copy…");
    fill(ui, "path", QString::fromStdString(folder.path("out")));
    QVERIFY(outcomeIn(ui).contains("tokenizer.model") && !canAccept(ui));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, ui.find<QLineEdit>("size"));
    ui.find<QComboBox>("shards").setCurrentText("Split into shards of at most");
    QVERIFY(ui.find<QLineEdit>("size").isEnabled());
    ui.find<QComboBox>("shards").setCurrentIndex(0);
    ui.clickButton("Replace an older output");
    QVERIFY(outcomeIn(ui).startsWith("This removes tokenizer.model.\nThis replaces model.safetensors."));
  }

  void aComparisonMendsFromItsSource() {
    const Folder folder;
    WindowDriver ui(
        {folder.write("a.gguf", ChatGguf().bytes()), folder.write("b.gguf", ChatGguf{1, 3, ""}.bytes())});
    ui.trigger("Compare Selected");
    QVERIFY2(ui.line("headline").contains("the chat template was lost"), qPrintable(ui.line("headline")));
    ui.clickButton("Fix…");
    ui.clickButton("tokenizer.chat_template");
    QVERIFY(!outcomeIn(ui).contains("template"));
    ui.clickButton("tokenizer.chat_template");
    ui.clickButton("Apply");
    QVERIFY(ui.line("headline").startsWith("Identical"));
    ui.clickButton("Save a Copy…");
    ui.clickButton("Save");
    QCOMPARE(readFile(folder.path("b-edited.gguf")), ChatGguf().bytes());
  }

  void overwritingAsksFirst() {
    const Folder folder;
    const std::string path = folder.write("chat.gguf", ChatGguf{.ropeBase = 1}.bytes());
    WindowDriver ui({path});
    editKey(ui, "llama.rope.freq_base");
    ui.type(ui.find<QLineEdit>("value"), "5e5");
    ui.clickButton("Overwrite in Place…");
    QVERIFY(outcomeIn(ui).endsWith("--in-place --set llama.rope.freq_base=1"));
    ui.press(ui.find<PreviewDialog>(), Qt::Key_Return);
    QCOMPARE(readFile(path), ChatGguf{.ropeBase = 1}.bytes());
    ui.clickButton("Overwrite in Place…");
    ui.clickButton("Overwrite the File");
    QCOMPARE(readFile(path), ChatGguf().bytes());
    QVERIFY(!documentOf(ui).hasUnsavedEdits());
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::EditingTest)
#include "editing_test.moc"
