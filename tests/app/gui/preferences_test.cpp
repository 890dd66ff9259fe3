#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QLockFile>
#include <QMenu>
#include <QSpinBox>
#include <QSplitter>
#include <QTest>

#include "app/gui/model_list.h"
#include "model/live/items/pairs_model.h"
#include "model/live/session/outline.h"
#include "tests/support/files.h"
#include "tests/support/window_driver.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/setting.h"
#include "views/views/histogram/histogram_chart.h"
#include "views/views/slice/slice_view.h"

namespace loupe::test {
namespace {

constexpr auto kFull = Preferences::Use::Full;
constexpr const char* kFile = "config/tensorloupe/tensorloupe.conf";

int columnOf(SortKey key) {
  return static_cast<int>(key);
}

template <class Control>
Control& controlOf(WindowDriver& ui, const QString& key) {
  for (const Setting* setting : ui.window().findChildren<Setting*>())
    if (setting->key() == key) return dynamic_cast<Control&>(*setting->parent());
  throw std::runtime_error("no setting " + key.toStdString());
}

double shareOf(const QSplitter& splitter) {
  return static_cast<double>(splitter.sizes()[0]) / (splitter.sizes()[0] + splitter.sizes()[1]);
}

QStringList rowsOf(const ModelList& list, ModelList::Section section) {
  QStringList rows;
  const QTreeWidgetItem& heading = *list.topLevelItem(section);
  for (int row = 0; row < heading.childCount(); ++row)
    rows << heading.child(row)->text(0) + ' ' + heading.child(row)->text(1);
  return rows;
}

}  // namespace

class PreferencesTest : public QObject {
  Q_OBJECT

private:
  std::unique_ptr<Folder> home_;
  std::string model_ = fixturePath("blocks.gguf");

private slots:
  void init() {
    home_ = std::make_unique<Folder>();
    qputenv("XDG_CONFIG_HOME", home_->path("config").c_str());
    qputenv("OLLAMA_MODELS", home_->path("ollama").c_str());
    qputenv("HF_HUB_CACHE", home_->path("hub").c_str());
    QApplication::setPalette({});
  }

  void choicesOutlastTheWindow() {
    {
      WindowDriver ui({model_}, kFull);
      ui.select("Q4_K");
      controlOf<QComboBox>(ui, "slice/range").setCurrentText("Full");
      ui.find<SliceView>().setColourRange({0, 1});
      ui.openTab("Histogram");
      ui.clickButton("Log scale");
      // Where a command or a link leads is no choice of the user's.
      ui.goTo({.view = View::Values});
      ui.clickButton("Flat List");
      QHeaderView& header = *ui.find<QTreeView>().header();
      const int edge = header.sectionViewportPosition(1) + header.sectionSize(1) - 1;
      ui.drag(*header.viewport(), QPointF(edge, 5), QPointF(edge + 200 - header.sectionSize(1), 5));
      emit header.customContextMenuRequested({});
      ui.trigger("Shape");
      ui.window().resize(700, 600);
      ui.settle();
    }
    MainWindow bare;
    QCOMPARE(bare.height(), 600);
    WindowDriver ui({model_}, kFull);
    ui.select("Q4_K");
    QVERIFY(ui.find<HistogramChart>().histogram());
    QCOMPARE(controlOf<QComboBox>(ui, "slice/range").currentText(), "Full");
    QVERIFY(controlOf<QCheckBox>(ui, "histogram/logarithmic").isChecked());
    QVERIFY(controlOf<QAction>(ui, "tree/flat").isChecked());
    QCOMPARE(ui.find<QTreeView>().columnWidth(1), 200);
    // It would not fit unless it had been chosen.
    QVERIFY(!ui.find<QTreeView>().isColumnHidden(columnOf(SortKey::Shape)));
    QVERIFY(!controlOf<QAction>(*std::make_unique<WindowDriver>(), "tree/flat").isChecked());
  }

  void theFirstFormatOpensWhole_data() {
    const QByteArray clean = QByteArray::fromStdString(readFile(fixturePath("settings-1.conf")));
    QTest::addColumn<QByteArray>("text");
    QTest::newRow("clean") << clean;
    QTest::newRow("from Notepad") << "\xEF\xBB\xBF" + QByteArray(clean).replace("\n", "\r\n");
  }

  void theFirstFormatOpensWhole() {
    QFETCH(QByteArray, text);
    home_->write(kFile, text.toStdString());
    WindowDriver ui({}, kFull);
    QVERIFY(theme::isDark(ui.window().palette()));
    QCOMPARE(rowsOf(ui.find<ModelList>(), ModelList::kRecent),
             QStringList({"newer.gguf missing", "older, 模型.pt missing"}));
    QCOMPARE(ui.window().preferences().exportFolder(), "/tmp");
    for (const auto& [key, item] : {std::pair{"shapes/colouring", "dtype"},
                                    {"shapes/order", "ggml's ne"},
                                    {"slice/colours", "Grey"},
                                    {"slice/range", "Full"},
                                    {"timing/io", "read"}})
      QCOMPARE(controlOf<QComboBox>(ui, key).currentText(), item);
    QVERIFY(controlOf<QComboBox>(ui, "slice/profiles").currentText().startsWith("Largest"));
    for (const auto& [key, isOn] :
         {std::pair{"histogram/logarithmic", true}, {"text/indentsJson", false}, {"timing/converts", false}})
      QCOMPARE(controlOf<QCheckBox>(ui, key).isChecked(), isOn);
    QCOMPARE(controlOf<QSpinBox>(ui, "timing/threads").value(), 3);

    ui.window().opener().open({{model_.c_str()}, false, {.tensor = "Q4_K"}});
    ui.settle();
    QCOMPARE(ui.find<HistogramChart>().histogram()->counts.size(), 64);
    QVERIFY(std::abs(shareOf(controlOf<QSplitter>(ui, "window/treeShare")) - 0.4) < 0.01);
    const QHeaderView& header = *ui.find<QTreeView>().header();
    QCOMPARE(header.sectionSize(columnOf(SortKey::DType)), 123);
    QVERIFY(header.isSectionHidden(columnOf(SortKey::Ne)) &&
            !header.isSectionHidden(columnOf(SortKey::Offset)));
    QCOMPARE(header.sortIndicatorSection(), columnOf(SortKey::Size));
    QCOMPARE(header.sortIndicatorOrder(), Qt::DescendingOrder);

    ui.window().opener().open({Samples::pair(), true});
    ui.settle();
    const QHeaderView& pairs = *ui.find<QTreeView>().header();
    QVERIFY(pairs.isSectionHidden(PairsModel::kTypeB) && !pairs.isSectionHidden(PairsModel::kTypeA));
    QCOMPARE(pairs.sectionSize(PairsModel::kStatus), 160);
    QCOMPARE(pairs.sortIndicatorSection(), PairsModel::kError);
    QVERIFY(std::abs(shareOf(controlOf<QSplitter>(ui, "compare/tableShare")) - 0.5) < 0.01);
  }

  void nonsenseIsIgnoredAndWhatIsUnknownKept() {
    home_->write(
        kFile,
        "[General]\nversion=9\n[later]\nkey=kept\n[histogram]\nbins=x\n[slice]\nrange=Custom\n"
        "[tree]\ncolumns=Name=hidden, =, Size=-4\nsortedBy=Min\n[window]\ngeometry=x\ntreeShare=nan\n");
    {
      WindowDriver ui({model_}, kFull);
      QCOMPARE(controlOf<QSpinBox>(ui, "histogram/bins").value(), 256);
      QCOMPARE(controlOf<QComboBox>(ui, "slice/range").currentText(), "±3 std");
      QVERIFY(!ui.find<QTreeView>().isColumnHidden(0));
    }
    const QString stored = readFile(home_->path(kFile)).c_str();
    QVERIFY(stored.contains("version=9") && stored.contains("key=kept") && stored.contains("blocks.gguf"));
  }

  void theStartPageOpensATypedPath() {
    const std::string bytes = safetensorsFile({{"w"}});
    const std::string wanted = home_->write("run.safetensors", bytes);
    // A recent file's folder holds the same text.
    WindowDriver ui({home_->write("run.safetensors.old/recent.safetensors", bytes)}, kFull);
    ui.trigger("Start Page");
    auto& filter = ui.find<QLineEdit>("modelFilter");
    ui.type(filter, wanted.c_str());
    ui.press(filter, Qt::Key_Return);
    QCOMPARE(ui.window().windowTitle(), "run.safetensors – Tensorloupe");
  }

  void theStartPageOpensModelsByName() {
    home_->write("hub/models--org--tiny/snapshots/abc/model.safetensors", safetensorsFile({{"w"}}));
    WindowDriver ui({model_, home_->write("empty.pt", "")}, kFull);
    ui.trigger("Open the Sample Llama");
    ui.trigger("Start Page");
    const QStringList recent = rowsOf(ui.find<ModelList>(), ModelList::kRecent);
    QCOMPARE(recent.size(), 1);
    QVERIFY(recent.front().startsWith("blocks.gguf"));
    ui.type(ui.find<QLineEdit>("modelFilter"), "ORG/");
    QCOMPARE(ui.window().windowTitle(), "org/tiny – Tensorloupe");
    QVERIFY(ui.richText("types").contains("F32"));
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
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::PreferencesTest)
#include "preferences_test.moc"
