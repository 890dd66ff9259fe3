#include <QAbstractButton>
#include <QLineEdit>
#include <QTest>

#include "app/gui/compare_dialog.h"
#include "app/gui/model_list.h"
#include "app/gui/question_grid.h"
#include "tests/support/files.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class StartPageTest : public QObject {
  Q_OBJECT

  static QList<QAbstractButton*> cardsOf(const WindowDriver& ui) {
    return ui.find<QuestionGrid>().findChildren<QAbstractButton*>();
  }

  static QStringList openPaths(WindowDriver& ui) {
    return ui.window().opener().currentRequest().value_or(Request()).paths;
  }

private slots:
  void eachQuestionOpensASampleThatAnswersIt() {
    WindowDriver ui;
    const auto ask = [&](QuestionPicture picture) {
      const QList<Samples::Offer> offers = Samples::offers();
      const auto offer = std::ranges::find(offers, picture, &Samples::Offer::picture);
      QVERIFY(offer != offers.end());
      ui.trigger("Start Page");
      ui.clickButton(offer->question);
      QCOMPARE(openPaths(ui), offer->request.paths);
    };
    using enum QuestionPicture;
    ask(Structure);
    ask(Fault);
    QVERIFY(ui.richText("errors").contains("torch.compile"));
    ask(Adapter);
    QVERIFY(ui.line("identity").contains("rank 4"));
    ask(Diffusion);
    QVERIFY2(ui.line("identity").contains("SD 1"), qPrintable(ui.line("identity")));
    ask(Conversion);
    QVERIFY2(ui.line("headline").startsWith("Faithful"), qPrintable(ui.line("headline")));
    ask(Prompt);
    QVERIFY2(ui.line("headline").contains("template"), qPrintable(ui.line("headline")));
    ask(Relatives);
    QVERIFY2(ui.line("headline").contains("rank-2"), qPrintable(ui.line("headline")));
    ask(Port);
    QVERIFY(ui.line("headline").contains("first diverge at model.layers.2.mlp.act_fn"));
    ask(Training);
    QVERIFY(ui.line("headline").startsWith("Trouble at step 140: model.layers.5.mlp.down_proj.weight"));
    ui.clickButton("Open the Troubled Step");
    QCOMPARE(Preferences(Preferences::Use::Full).recentPaths().filter("tensorloupe-sample"), QStringList());
  }

  void emptySectionsAreHiddenAndTheKeysReachTheQuestions() {
    const Folder home;
    qputenv("HF_HUB_CACHE", home.path().c_str());
    WindowDriver ui;
    ui.window().activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&ui.window()));
    const auto& list = ui.find<ModelList>();
    for (const auto section : {ModelList::kRecent, ModelList::kHub})
      QVERIFY(list.topLevelItem(section)->isHidden());

    cardsOf(ui).front()->setFocus();
    for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Down, Qt::Key_Right})
      ui.press(*ui.window().focusWidget(), key);
    QCOMPARE(ui.window().focusWidget(), cardsOf(ui).at(4));
    ui.press(*ui.window().focusWidget(), Qt::Key_Return);
    QCOMPARE(openPaths(ui), Samples::offers().at(4).request.paths);
  }

  void everyQuestionShowsInASmallWindow() {
    WindowDriver ui;
    ui.window().resize(900, 600);
    ui.settle();
    QCOMPARE(ui.window().size(), QSize(900, 600));
    for (const QAbstractButton* card : cardsOf(ui))
      QCOMPARE(card->visibleRegion().boundingRect(), card->rect());
  }

  void aFolderCanBeComparedWithAFile() {
    const Folder folder;
    folder.write("original/model.safetensors", safetensorsFile({{"w"}}));
    const QString copy = folder.write("copy.safetensors", safetensorsFile({{"w"}})).c_str();
    const QString original = folder.path("original").c_str();
    WindowDriver ui;
    ui.clickButton("Compare Two Models…");
    const QList<QLineEdit*> sides = ui.find<CompareDialog>().findChildren<QLineEdit*>();
    ui.type(*sides.front(), original);
    QVERIFY(!ui.window().showsWorkspace());
    ui.type(*sides.back(), copy);
    QCOMPARE(openPaths(ui), QStringList({original, copy}));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::StartPageTest)
#include "start_page_test.moc"
