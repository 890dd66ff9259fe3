#include <QComboBox>
#include <QDialog>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTest>
#include <QTextBlock>

#include "model/base/text/text.h"
#include "model/live/items/channel_table.h"
#include "tests/support/prompts.h"
#include "tests/support/window_driver.h"
#include "views/parts/prompt/token_strip.h"

namespace loupe::test {

class PromptTabTest : public QObject {
  Q_OBJECT

  Folder folder_;

  static QString tokensIn(const WindowDriver& ui, const QString& side = {}) {
    QStringList texts;
    for (const ShownPrompt::Piece& piece : ui.find<TokenStrip>("tokens" + side).pieces()) texts << piece.text;
    return texts.join(' ');
  }

  static void give(WindowDriver& ui, const QString& title) {
    auto& choice = ui.find<QComboBox>("input");
    choice.setCurrentText(title);
    emit choice.activated(choice.currentIndex());
    ui.settle();
  }

  template <class Editor>
  static void write(WindowDriver& ui, const QString& name, const QString& text) {
    ui.find<Editor>(name).setPlainText(text);
    ui.settle();
  }

private slots:
  void aMessageShowsAsTokensAsItIsTyped() {
    WindowDriver ui({chatConversion().write(folder_)[1]});
    ui.goTo({.view = View::Prompt});
    ui.settle();
    write<QTextEdit>(ui, "content", "the 20");
    QCOMPARE(tokensIn(ui), "<|im_start|> u s e r ↵ the ␣ 2 0 <|im_end|> ↵ <|im_start|> a s s i s t a n t ↵");
    QVERIFY(ui.line("tokenCount").startsWith("23 tokens"));
    ui.clickButton("End with the heading of an answer");
    ui.clickButton("Add a Message");
    QVERIFY(tokensIn(ui).endsWith("<|im_start|> a s s i s t a n t ↵ <|im_end|> ↵"));

    ui.clickButton("JSON");
    write<QPlainTextEdit>(ui, "json", "{\"messages\": []}");
    QVERIFY(ui.message().contains("no list"));
  }

  void aTokenLeadsToItsRowOfTheEmbedding() {
    WindowDriver ui({chatConversion().write(folder_)[1]});
    ui.goTo({.view = View::Prompt});
    ui.settle();
    give(ui, "Plain text");
    write<QPlainTextEdit>(ui, "text", "ab");
    ui.press(ui.find<TokenStrip>(), Qt::Key_Right);
    ui.press(ui.find<TokenStrip>(), Qt::Key_Return);
    QCOMPARE(ui.line("name"), "token_embd.weight");
    QCOMPARE(ui.find<QTableView>().currentIndex().siblingAtColumn(ChannelTable::kToken).data(), "b");
  }

  void theTemplatesEditorPreviewsAndMarksAnErrorsLine() {
    WindowDriver ui({chatConversion().write(folder_)[0]});
    ui.goTo({.view = View::Prompt});
    ui.settle();
    ui.clickButton("Edit Template…");
    write<QPlainTextEdit>(ui, "value", "a\n{{ b.c }}");
    const auto marks = ui.find<QPlainTextEdit>("value").extraSelections();
    QCOMPARE(marks.size(), 1);
    QCOMPARE(marks.front().cursor.block().text(), "{{ b.c }}");
    write<QPlainTextEdit>(ui, "value", "{{ messages | length }}x");
    QCOMPARE(std::ssize(ui.find<QDialog>().findChild<TokenStrip*>()->pieces()), 2);
    ui.clickButton("Apply");
    QCOMPARE(tokensIn(ui), "1 x");
  }

  void aComparisonOpensOnTheExampleAndItsFixMendsIt() {
    Conversion chat = chatConversion();
    chat.keys["pre"] = textKey("tokenizer.ggml.pre", "llama-bpe");
    const auto [source, gguf] = chat.write(folder_);
    WindowDriver ui({source, gguf});
    ui.trigger("Compare Selected");
    QCOMPARE(tokensIn(ui, "A").remove(' '), tokensIn(ui, "B").remove(' '));
    QVERIFY(ui.find<TokenStrip>("tokensB").marked() == 0);

    write<QPlainTextEdit>(ui, "text", "the 2026");
    QCOMPARE(tokensIn(ui, "A"), "the ␣ 2 0 2 6");
    QCOMPARE(tokensIn(ui, "B"), "the ␣ 20 2 6");
    QVERIFY(ui.find<TokenStrip>("tokensA").marked() == 2);
    ui.clickButton("Fix…");
    ui.clickButton("Apply");
    QVERIFY(ui.line("headline").startsWith("Faithful"));
    QCOMPARE(tokensIn(ui, "B"), "the ␣ 2 0 2 6");
    QVERIFY(!ui.find<TokenStrip>("tokensB").marked());
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::PromptTabTest)
#include "prompt_tab_test.moc"
