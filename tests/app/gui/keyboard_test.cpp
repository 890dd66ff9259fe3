#include <QAbstractButton>
#include <QAbstractSlider>
#include <QAbstractSpinBox>
#include <QAccessible>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QTest>
#include <QTreeView>

#include "tests/support/files.h"
#include "tests/support/window_driver.h"
#include "views/parts/pages/history.h"
#include "views/parts/pages/work_page.h"
#include "views/parts/widgets/filter_box.h"
#include "views/parts/widgets/focus_order.h"
#include "views/views/histogram/histogram_chart.h"
#include "views/views/timing/timing_chart.h"

namespace loupe::test {
namespace {

/// Calls `visit` with each view of the window in front.
void tourViews(WindowDriver& ui, const std::function<void()>& visit) {
  const auto open = [&](const Request& request) {
    ui.window().opener().open(request);
    ui.settle();
    visit();
  };
  open({});
  const QString gguf = Samples::paths().front();
  for (const View view : {View::Overview, View::Findings, View::Metadata, View::Shapes, View::Timing,
                          View::Tokenizer, View::Prompt})
    open({{gguf}, false, {.view = view}});
  open({{gguf}, false, {.key = "general.architecture"}});
  for (const View view : {View::Slice, View::Histogram, View::Values, View::Channels, View::Spectrum,
                          View::Shapes, View::Timing})
    open({{fixturePath("dtypes.safetensors").c_str()}, false, {.tensor = "F32", .view = view}});
  open({Samples::pair(), true});
  for (size_t tab = 0; tab < 9; ++tab) {
    ui.window().workspace().page().showTab(tab);
    open({});
  }
}

QList<QWidget*> controlsOf(const QWidget& window) {
  QList<QWidget*> controls = window.findChildren<QWidget*>();
  controls.removeIf([](const QWidget* widget) {
    return !widget->isVisible() || !widget->isEnabled() || widget->focusProxy() ||
           (widget->focusPolicy() & Qt::TabFocus) == 0;
  });
  return controls;
}

QString nameOf(QWidget* control) {
  return QAccessible::queryAccessibleInterface(control)->text(QAccessible::Name);
}

}  // namespace

class KeyboardTest : public QObject {
  Q_OBJECT

private slots:
  void eachControlHasANameAndAToolTip() {
    WindowDriver ui;
    QStringList faults;
    int seen = 0;
    tourViews(ui, [&] {
      for (QWidget* control : controlsOf(ui.window())) {
        ++seen;
        const bool isInput = qobject_cast<QAbstractButton*>(control) || qobject_cast<QLineEdit*>(control) ||
                             qobject_cast<QComboBox*>(control) || qobject_cast<QAbstractSpinBox*>(control) ||
                             qobject_cast<QAbstractSlider*>(control);
        if (nameOf(control).isEmpty() || (isInput && control->toolTip().isEmpty()))
          faults << control->metaObject()->className() + (' ' + nameOf(control));
      }
    });
    QVERIFY(seen > 100);
    QCOMPARE(faults.join(", "), "");
  }

  void tabReachesEachControlInReadingOrder() {
    WindowDriver ui;
    ui.window().activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&ui.window()));
    QStringList faults;
    tourViews(ui, [&] {
      QList<QWidget*> unvisited = controlsOf(ui.window());
      int stepsBack = 0;
      // Links in a text take a press each.
      for (int presses = 0; presses < 100 && !unvisited.isEmpty(); ++presses) {
        QWidget* from = ui.window().focusWidget();
        QTest::keyClick(from, Qt::Key_Tab);
        QWidget* to = ui.window().focusWidget();
        const QPoint step = to->mapToGlobal(QPoint()) - from->mapToGlobal(QPoint());
        stepsBack += step.x() < 0 && step.y() < 10 ? 1 : 0;
        unvisited.removeAll(to);
      }
      // One step back closes the round.
      if (stepsBack > 1) faults << "out of order near " + nameOf(ui.window().focusWidget());
      for (QWidget* control : std::as_const(unvisited)) faults << nameOf(control);
    });
    QCOMPARE(faults.join(", "), "");
  }

  void theSheetListsEachShortcut() {
    WindowDriver ui;
    ui.window().opener().open({Samples::pair(), true});
    ui.trigger("Keyboard Shortcuts");
    QString sheet;
    for (const QLabel* label : ui.find<QDialog>().findChildren<QLabel*>()) sheet += label->text();
    QVERIFY(ui.find<QDialog>().height() < 680);
    for (const QAction* action : ui.window().findChildren<QAction*>()) {
      const QString keys = action->shortcut().toString();
      if (keys < "Ctrl+2" || keys > "Ctrl+8") QVERIFY2(sheet.contains(keys), qPrintable(keys));
    }
  }

  void backAndForwardRetraceTheVisits() {
    const Folder folder;
    WindowDriver ui(
        {fixturePath("blocks.gguf"), folder.write("other.safetensors", safetensorsFile({{"w"}}))});
    for (const char* name : {"Q4_K", "w", "Q4_K", "Q6_K"}) ui.goTo({.tensor = name});
    const History& history = ui.window().workspace().page().history();
    const auto after = [&](QAction* action) {
      action->trigger();
      return ui.line("name");
    };
    QCOMPARE(after(history.back()), "Q4_K");
    QCOMPARE(after(history.back()), "w");
    QCOMPARE(after(history.forward()), "Q4_K");
    ui.window().session().close(ui.window().session().documents().back()->id);
    QCOMPARE(after(history.forward()), "Q6_K");
    QCOMPARE(after(history.back()), "Q4_K");
    ui.goTo({.tensor = "Q8_0"});
    QVERIFY(!history.forward()->isEnabled());
    QCOMPARE(after(history.back()), "Q4_K");
    history.back()->trigger();
    QVERIFY(ui.line("identity").contains("parameters"));
    QVERIFY(!history.back()->isEnabled());
  }

  void aComparisonsFilterTakesEnterAndEscape() {
    WindowDriver ui;
    ui.window().opener().open({Samples::pair(), true, {.view = View::Values}});
    ui.settle();
    auto& filter = ui.find<FilterBox>();
    ui.type(filter, "blk.1.ffn_up");
    QVERIFY(ui.line("pairName").startsWith("model.layers.1.mlp.up_proj"));
    const QModelIndex row = ui.find<QTreeView>().currentIndex();
    QCOMPARE(row.parent().data().toString() + '.' + row.data().toString(), "model.layers.1.mlp.up_proj");
    ui.press(filter, Qt::Key_Escape);
    QCOMPARE(filter.text(), "");
  }

  void tabsAreCountedAsTheyShow() {
    WindowDriver ui({fixturePath("merges/bf16/adapter"), fixturePath("blocks.gguf")});
    ui.trigger("Close");
    QCOMPARE(ui.find<QTreeView>().selectionModel()->selectedRows().size(), 1);
    ui.goTo({.view = View::Overview});
    ui.window().workspace().page().showTab(5);
    QVERIFY(ui.line("verdict").startsWith("Choose a base"));
  }

  void mapsAndChartsTakeKeys() {
    WindowDriver ui;
    ui.window().activateWindow();
    ui.window().opener().open({{Samples::paths().front()}, false, {.view = View::Shapes}});
    ui.settle();
    ui.trigger("Switch Between the Tree and the View");
    for (const Qt::Key key : {Qt::Key_Right, Qt::Key_Down, Qt::Key_Return})
      ui.press(*ui.window().focusWidget(), key);
    QVERIFY(ui.line("name").startsWith("blk.1."));

    ui.openTab("Histogram");
    auto& chart = ui.find<HistogramChart>();
    const std::vector<double> edges = chart.histogram()->edges;
    ui.press(chart, Qt::Key_Right);
    ui.press(chart, Qt::Key_Right, Qt::ShiftModifier);
    ui.press(chart, Qt::Key_Return);
    QCOMPARE(chart.histogram()->edges.front(), edges[129]);
    QCOMPARE(chart.histogram()->edges.back(), edges[131]);
    ui.press(chart, Qt::Key_Escape);
    QCOMPARE(chart.histogram()->edges, edges);
  }

  void tabStopsAtTheStartPagesFirstModel() {
    const Folder hub;
    hub.write("models--org--tiny/snapshots/abc/model.safetensors", safetensorsFile({{"w"}}));
    qputenv("HF_HUB_CACHE", hub.path().c_str());
    WindowDriver ui;
    ui.window().activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&ui.window()));
    ui.press(ui.find<FilterBox>(), Qt::Key_Tab);
    QVERIFY(ui.find<QTreeView>().currentIndex().flags().testFlag(Qt::ItemIsSelectable));
  }

  void f6GoesToTheViewItself() {
    const Folder folder;
    WindowDriver ui({folder.write("m.safetensors", safetensorsFile({{"odd", "F99"}, {"w"}}))});
    ui.window().activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&ui.window()));
    ui.openTab("Findings");
    ui.find<QTreeView>().setFocus();
    ui.trigger("Switch Between the Tree and the View");
    ui.press(*ui.window().focusWidget(), Qt::Key_Return);
    QCOMPARE(ui.line("name"), "odd");
    ui.goTo({.tensor = "w", .view = View::Values});
    ui.settle();
    ui.find<QTreeView>().setFocus();
    ui.trigger("Switch Between the Tree and the View");
    QVERIFY(ui.window().focusWidget()->inherits("QTableView"));
  }

  void theSheetFollowsTheKeysInAChart() {
    WindowDriver ui;
    ui.window().resize(1280, 680);
    ui.window().opener().open({{Samples::paths().front()}, false, {.view = View::Timing}});
    ui.settle();
    auto& slowest = ui.find<TimingChart>("tensorBars");
    for (size_t bar = 1; bar < slowest.bars().size(); ++bar) ui.press(slowest, Qt::Key_Down);
    QVERIFY(shownPartOf(slowest).bottom() > slowest.height() * 9 / 10);
  }

  void keysMoveTheDividers() {
    WindowDriver ui({fixturePath("blocks.gguf")});
    ui.window().resize(2000, 900);
    ui.goTo({.tensor = "Q4_K", .view = View::Values});
    const auto& tree = ui.find<QTreeView>();
    const int before = tree.width();
    ui.trigger("Enlarge the Focused Pane");
    QVERIFY(tree.width() > before + 100);
    ui.trigger("Switch Between the Tree and the View");
    ui.trigger("Enlarge the Focused Pane");
    QCOMPARE(tree.width(), before);
  }

  void eachViewFitsASmallScreen() {
    WindowDriver ui;
    ui.window().resize(1280, 680);
    QSize largest;
    tourViews(ui, [&] { largest = largest.expandedTo(ui.window().size()); });
    QCOMPARE(largest, QSize(1280, 680));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::KeyboardTest)
#include "keyboard_test.moc"
