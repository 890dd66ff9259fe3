#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QSlider>
#include <QSpinBox>
#include <QTabBar>
#include <QTest>
#include <QToolButton>
#include <QTreeView>
#include <QVBoxLayout>

#include "app/gui/colours.h"
#include "app/gui/flat_style.h"
#include "model/live/items/roles.h"
#include "tests/support/window_driver.h"

namespace loupe::test {

class LookTest : public QObject {
  Q_OBJECT

  static void openTheQuantisedSample(WindowDriver& ui) {
    ui.window().opener().open({{Samples::paths().front()}});
    ui.settle();
  }

private slots:
  void initTestCase() { QApplication::setStyle(new FlatStyle); }

  void eachControlShowsThatItHasTheKeyboard() {
    QWidget sheet;
    auto* tabs = new QTabBar;
    tabs->addTab("Tab");
    auto* pressed = new QToolButton;
    pressed->setText("Pressed");
    pressed->setCheckable(true);
    pressed->setChecked(true);
    const QList<QWidget*> controls{new QPushButton("Button"),
                                   pressed,
                                   new QCheckBox("Box"),
                                   new QComboBox,
                                   new QLineEdit,
                                   new QSpinBox,
                                   new QSlider(Qt::Horizontal),
                                   tabs};
    auto* column = new QVBoxLayout(&sheet);
    for (QWidget* control : controls) column->addWidget(control);
    sheet.show();
    QVERIFY(QTest::qWaitForWindowActive(&sheet));
    sheet.setAttribute(Qt::WA_KeyboardFocusChange);
    for (const char* colours : {"Dark", "Light"}) {
      ColoursMenu().choose(colours);
      QTRY_COMPARE(sheet.palette().color(QPalette::Base), QApplication::palette().color(QPalette::Base));
      for (QWidget* control : controls) {
        sheet.setFocus();
        const QImage without = control->grab().toImage();
        control->setFocus(Qt::TabFocusReason);
        QVERIFY2(control->grab().toImage() != without, control->metaObject()->className());
      }
    }
  }

  void aScrollBarIsAllGroove() {
    QScrollBar bar(Qt::Vertical);
    bar.setRange(0, 100);
    bar.setPageStep(20);
    bar.resize(bar.sizeHint().width(), 300);
    bar.show();
    QTest::mouseClick(&bar, Qt::LeftButton, {}, {5, 298});
    QCOMPARE(bar.value(), 20);
    QTest::mouseClick(&bar, Qt::LeftButton, {}, {5, 1});
    QCOMPARE(bar.value(), 0);
  }

  void aFilesRowGivesItsSizeAndQuantisation() {
    WindowDriver ui;
    ui.trigger("Open the Sample Llama");
    const QAbstractItemModel& rows = *ui.find<QTreeView>().model();
    QVERIFY(rows.index(0, 1).data(roles::kSpanningText).toString().endsWith(" KiB, Q4_0"));
    QVERIFY(rows.index(1, 1).data(roles::kSpanningText).toString().endsWith(" MiB, BF16"));
  }

  void theFirstLayerIsOpenFromTheStart() {
    WindowDriver ui;
    openTheQuantisedSample(ui);
    const auto& tree = ui.find<QTreeView>();
    QStringList names;
    for (QModelIndex row = tree.model()->index(0, 0); row.isValid(); row = tree.indexBelow(row))
      names << row.data().toString();
    QCOMPARE(names.count("attn_q.weight"), 1);
  }

  void columnsStayAsTheSelectionChanges() {
    WindowDriver ui;
    ui.window().resize(900, 600);
    openTheQuantisedSample(ui);
    const auto widths = [&tree = ui.find<QTreeView>()] {
      QList<int> all;
      for (int column = 0; column < tree.header()->count(); ++column) all << tree.columnWidth(column);
      return all;
    };
    const QList<int> atFirst = widths();
    for (const Location& location : {Location{.tensor = "blk.3.attn_q.weight"}, {.key = "general.name"}}) {
      ui.goTo(location);
      ui.settle();
      QCOMPARE(widths(), atFirst);
    }
  }

  void sortingShowsTheTopOfTheList() {
    WindowDriver ui;
    ui.window().resize(900, 600);
    openTheQuantisedSample(ui);
    ui.trigger("Flat List");
    auto& tree = ui.find<QTreeView>();
    tree.scrollToBottom();
    QVERIFY(tree.verticalScrollBar()->value() > 0);
    tree.sortByColumn(static_cast<int>(SortKey::Size), Qt::DescendingOrder);
    ui.settle();
    QCOMPARE(tree.verticalScrollBar()->value(), 0);
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::LookTest)
#include "look_test.moc"
