#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTest>

#include "app/gui/workspace.h"
#include "tests/support/fake_engines.h"
#include "tests/support/prompts.h"
#include "tests/support/window_driver.h"
#include "views/pages/compare/candidate_bars.h"
#include "views/pages/lineup/lineup_page.h"
#include "views/parts/plot/curve_chart.h"
#include "views/parts/prompt/token_strip.h"

namespace loupe::test {

class RunningTest : public QObject {
  Q_OBJECT

  /// The context of the tests' Llama.
  static constexpr int kContext = 128;

  Folder folder_;
  std::unique_ptr<FakeEngines> engines_;
  const Trace source_ = Trace::random(kContext);

  static void compare(WindowDriver& ui, const std::vector<std::string>& paths) {
    Request request{.compares = true};
    for (const std::string& path : paths) request.paths << pathArgument(path);
    ui.window().opener().open(request);
    ui.settle();
  }

  /// A sound conversion by its weights, whose layer 2 runs wrongly.
  std::vector<std::string> writeFaultyPort() const {
    const auto [source, gguf] = chatConversion().write(folder_);
    source_.writeFor(source);
    Trace faulty = source_;
    faulty.attentionOf(2) = faulty.attentionOf(0);
    faulty.writeFor(gguf);
    return {source, gguf};
  }

  /// The source, and then its copies in F32, Q8_0 and Q4_0.
  std::vector<std::string> writeCopies() const {
    Conversion conversion = chatConversion();
    const auto [source, whole] = conversion.write(folder_);
    conversion.isQuantised = true;
    const std::string fine = conversion.write(folder_)[1];
    conversion.blockType = DType::Q4_0;
    return {source, whole, fine, conversion.write(folder_)[1]};
  }

  static QString nameOf(const std::string& path) {
    return QFileInfo(QString::fromStdString(path)).fileName();
  }

private slots:
  void init() { engines_ = std::make_unique<FakeEngines>(); }
  void cleanup() { engines_.reset(); }

  void aModelThatDiffersWhenRunIsNoLongerFaithful() {
    WindowDriver ui;
    compare(ui, writeFaultyPort());
    QVERIFY(ui.line("headline").startsWith("Faithful"));
    QCOMPARE(engines_->temporaryFileCount(), 0);
    ui.clickButton("Run Both");
    QVERIFY(ui.line("headline").startsWith("Faulty"));
    QCOMPARE(ui.line("outputsTitle"), "Differs: they first diverge in layer 2's attention");
    ui.clickButton("Swap Sides");
    QVERIFY(ui.line("headline").startsWith("Faulty"));

    ui.clickButton("Open Its Weights");
    QVERIFY(ui.line("pairName").startsWith("blk.2."));
  }

  void aLayerOpensItsActivationsForAsLongAsTheyAreShown() {
    {
      WindowDriver ui;
      compare(ui, writeFaultyPort());
      ui.clickButton("Run Both");
      auto& chart = ui.find<CurveChart>("layerErrors");
      ui.click(chart, {chart.width() - 20, chart.height() / 2});
      QCOMPARE(ui.line("pairName"), "layers.5.output");
      QCOMPARE(ui.line("headline"), "Different: they first diverge in layer 2's attention");

      emit ui.window().workspace().tabCloseRequested(1);
      ui.settle();
      QCOMPARE(engines_->temporaryFileCount(), 1);
    }
    QTRY_COMPARE(engines_->temporaryFileCount(), 0);
  }

  void thePromptTabsTextShowsBothModelsCandidates() {
    const auto [source, gguf] = chatConversion().write(folder_);
    Trace trace = Trace::random(3, 200);
    trace.logits.values[200 + 'x'] = 50;
    trace.writeFor(source);
    trace.logits.values[200 + 'y'] = 60;
    trace.writeFor(gguf);
    WindowDriver ui;
    compare(ui, {source, gguf});
    ui.openTab("Prompt");
    auto& input = ui.find<QComboBox>("input");
    input.setCurrentIndex(0);
    emit input.activated(0);
    ui.find<QPlainTextEdit>("text").setPlainText("xyz");
    ui.openTab("Outputs");
    ui.find<QComboBox>("runText").setCurrentText("The Prompt tab's text");
    ui.clickButton("Run Both");

    const auto& bars = ui.find<CandidateBars>();
    QCOMPARE(bars.caption(), "KL 10 after “y”");
    QVERIFY(bars.sides()[0].front().token != bars.sides()[1].front().token);
    auto& tokens = ui.find<TokenStrip>();
    ui.pointAt(*tokens.viewport(), tokens.rectOf(2).center());
    QCOMPARE(bars.caption(), "KL 0 after “z”");
  }

  void aMissingEngineShowsItsCommand() {
    SKIP_ON_WINDOWS("there is no script to set up the engines on Windows");
    engines_->remove("transformers");
    WindowDriver ui;
    compare(ui, writeFaultyPort());
    ui.clickButton("Run Both");
    QVERIFY(ui.message().startsWith("transformers is not set up"));
    ui.clickButton("Copy Command");
    QVERIFY(QGuiApplication::clipboard()->text().endsWith("engines.sh transformers"));
    QVERIFY(ui.line("headline").startsWith("Faithful"));
  }

  void aLineupPicksTheBestThatFits() {
    const std::vector<std::string> paths = writeCopies();
    WindowDriver ui;
    compare(ui, paths);
    QCOMPARE(ui.cell(0, 0), nameOf(paths[3]));
    ui.type(ui.find<QLineEdit>("sizeLimit"), QString("%1 B").arg(sizeOfFile(paths[2])));
    QVERIFY2(ui.line("headline").contains(nameOf(paths[2])), qPrintable(ui.line("headline")));
    QVERIFY(ui.line("headline").endsWith("with 0 B to spare"));
    QCOMPARE(ui.cell(ui.find<QTableView>().currentIndex().row(), 0), nameOf(paths[2]));
    ui.type(ui.find<QLineEdit>("sizeLimit"), QString("%1 B").arg(sizeOfFile(paths[2]) + 30));
    QVERIFY(ui.line("headline").endsWith("with 30 B to spare"));

    for (const std::string& path : paths) source_.writeFor(path);
    source_.withNoise(0.5F).writeFor(paths[2]);
    ui.clickButton("Run All");
    QVERIFY(ui.line("headline").contains(nameOf(paths[3])));
    QVERIFY(ui.cell(1, 8).startsWith("Faulty"));

    ui.press(ui.window().workspace().page().list(), Qt::Key_Down);
    ui.clickButton("Open Comparison");
    QVERIFY(ui.line("headline").startsWith("Faulty"));
  }

  void theActivationsOfASoundCopyDoNotDiverge() {
    const std::vector<std::string> paths = writeCopies();
    source_.writeFor(paths[0]);
    source_.withNoise(0.01F).writeFor(paths[2]);
    WindowDriver ui;
    compare(ui, {paths[0], paths[2]});
    ui.clickButton("Run Both");
    ui.clickButton("Open Its Activations");
    QVERIFY(ui.line("pairName").startsWith("layers.") && ui.line("headline").startsWith("Faithful"));
  }

  void aLineupPicksNothingOnceAFileHasChanged() {
    const std::vector<std::string> paths = writeCopies();
    WindowDriver ui;
    compare(ui, paths);
    ui.type(ui.find<QLineEdit>("sizeLimit"), "1 GB");
    QVERIFY(ui.line("headline").startsWith("Best"));
    folder_.write(Path(paths[1]).relativeTo(folder_.path()).string(), readFile(paths[3]));
    QTRY_VERIFY_WITH_TIMEOUT(ui.line("headline").contains("has changed on disk"), 60'000);
  }

  void aCancelledLineupPicksNothing() {
    WindowDriver ui;
    compare(ui, writeCopies());
    ui.type(ui.find<QLineEdit>("sizeLimit"), "1 GB");
    ui.window().workspace().page().goTo({.imatrix = folder_.path("imatrix")});
    ui.window().session().jobs().cancelAll();
    ui.settle();
    QVERIFY(ui.line("headline").startsWith("Cancelled"));
  }

  void aFolderOfCopiesOpensAsALineup() {
    const std::vector<std::string> paths = writeCopies();
    for (const size_t copy : {3, 2, 1})
      folder_.write(fmt::format("copies/{}.gguf", 4 - copy), readFile(paths[copy]));
    WindowDriver ui({folder_.path("copies")});
    QCOMPARE(ui.find<LineupPage>().title(), "2 copies of 3.gguf");
    ui.window().session().close(ui.find<LineupPage>().documents().back());
    QCOMPARE(ui.window().workspace().count(), 1);
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::RunningTest)
#include "running_test.moc"
