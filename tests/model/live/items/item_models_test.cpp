#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QTest>
#include <numeric>

#include "model/live/items/qt_text.h"
#include "model/live/items/table_model.h"
#include "model/live/items/tree_model.h"
#include "model/live/items/values_model.h"
#include "model/live/session/live_health.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class ItemModelsTest : public QObject {
  Q_OBJECT

  Folder folder_;

  static QString outline(const QAbstractItemModel& model, const QModelIndex& parent = {}) {
    QStringList rows;
    for (int row = 0; row < model.rowCount(parent); ++row) {
      const QModelIndex index = model.index(row, 0, parent);
      rows << index.data().toString() + (model.rowCount(index) > 0 ? " {" + outline(model, index) + "}" : "");
    }
    return rows.join(", ");
  }

  std::string writeModel() const {
    return folder_.write(
        "m.safetensors",
        safetensorsFile(
            {{"net.blk.10.w", "I8", {2, 9}, std::string(18, 0)}, {"net.blk.2.w"}, {"net.blk.2.b"}, {"out.w"}},
            R"({"author":"net"})"));
  }

private slots:
  void theTreeGroupsFiltersAndSorts() {
    Session session;
    TreeModel model(session);
    const QAbstractItemModelTester tester(&model);
    const int id = session.open(writeModel());
    QCOMPARE(outline(model), "m.safetensors");
    QTRY_COMPARE(outline(model),
                 "m.safetensors {Metadata (1) {author}, Tensors (4) {net.blk {2 {b, w}, 10.w}, out.w}}");

    const QPersistentModelIndex tensor = model.indexOf({.document = id, .tensorId = TensorId(0)});
    QStringList cells;
    for (int column = 1; column < model.columnCount(); ++column)
      cells << tensor.sibling(tensor.row(), column).data().toString();
    // The seven columns of statistics wait for a scan.
    QCOMPARE(cells.removeAll(""), 7);
    const int64_t dataOffset = session.find(id)->checkpoint->files.front().dataOffset;
    QCOMPARE(cells, QStringList({"I8", "[9, 2, 1, 1]", "[2, 9]", "18", "18 B", QString::number(dataOffset)}));
    QCOMPARE(tensor.parent().siblingAtColumn(static_cast<int>(SortKey::Size)).data(), "26 B");

    model.setFilter("BLK f32");
    QCOMPARE(outline(model), "m.safetensors {Tensors (2 of 4) {net.blk {2 {b, w}}}}");
    QVERIFY(!tensor.isValid());
    model.setFilter(".w");
    const QPersistentModelIndex last = model.indexOf({.document = id, .tensorId = TensorId(3)});
    model.setFlat(true);
    model.sort(static_cast<int>(SortKey::Size), Qt::DescendingOrder);
    QCOMPARE(outline(model), "m.safetensors {Tensors (3 of 4) {net.blk.10.w, net.blk.2.w, out.w}}");
    model.sort(0, Qt::DescendingOrder);
    QCOMPARE(last.row(), 0);
  }

  void aGroupSumsUpWhatTheFilterShows() {
    const auto holding = [](const char* name, char value) { return StoredTensor{name, "I8", {1}, {value}}; };
    Session session;
    TreeModel model(session);
    const int id = session.open(folder_.write(
        "g.safetensors",
        safetensorsFile({holding("g.in.p", 1), holding("g.in.q", 9), holding("g.pr", 5), holding("z", 20)})));
    QTRY_VERIFY(session.find(id)->health && session.find(id)->health->canScan());
    session.find(id)->health->scan();
    QTRY_VERIFY(session.jobs().isIdle());
    const auto sizeAndMaxUnder = [&](const QString& filter) {
      model.setFilter(filter);
      const QModelIndex group = model.indexOf({.document = id, .group = "g"});
      const auto cell = [&](SortKey key) {
        return group.siblingAtColumn(static_cast<int>(key)).data().toString();
      };
      return group.isValid() ? cell(SortKey::Size) + ", " + cell(SortKey::Max) : "hidden";
    };
    QTRY_COMPARE(sizeAndMaxUnder(""), "3 B, 9");
    QCOMPARE(sizeAndMaxUnder("z"), "hidden");
    QCOMPARE(sizeAndMaxUnder(".p"), "2 B, 5");
    QCOMPARE(sizeAndMaxUnder(".pr"), "1 B, 5");
    QCOMPARE(sizeAndMaxUnder(".in"), "2 B, 9");
    QCOMPARE(sizeAndMaxUnder(".p"), "2 B, 5");
    QCOMPARE(sizeAndMaxUnder("z"), "hidden");
    QCOMPARE(sizeAndMaxUnder("g"), "3 B, 9");
  }

  void aGroupFollowsATensorWhoseResultArrivesInAnyArrangement() {
    const ModelPtr model = openModel(writeModel());
    for (const Arrangement& meanwhile : {Arrangement(), {.flat = true}, {.filter = {"out"}}}) {
      Outline tree(model);
      const auto results = std::make_shared<PerTensor<TensorHealth>>(4);
      tree.setHealth(results, {});
      const auto severityOf = [&](const char* group) {
        return tree.healthOf(*tree.find({.group = group})).severity;
      };
      QVERIFY(!severityOf("net.blk"));
      tree.arrange(meanwhile);
      (*results)[TensorId(1)].severity = Severity::Error;
      tree.setHealth(results, TensorIds{TensorId(1)});
      tree.arrange({});
      QVERIFY(severityOf("net.blk.2") == Severity::Error && severityOf("net.blk") == Severity::Error);
    }
  }

  void aPackedWeightsPartsGoWithIt() {
    const StoredTensor codes{"a.weight", "F8_E4M3", {2, 2}, "abcd"};
    Session session;
    TreeModel model(session);
    const QAbstractItemModelTester tester(&model);
    const int id =
        session.open(folder_.write("p.safetensors", safetensorsFile({codes, {"a.weight_scale"}, {"b"}})));
    QTRY_COMPARE(outline(model), "p.safetensors {Tensors (2) {a.weight {weight, weight_scale}, b}}");
    const QPersistentModelIndex scale = model.indexOf({.document = id, .tensor = "a.weight_scale"});
    QCOMPARE(scale.parent().parent().siblingAtColumn(static_cast<int>(SortKey::Size)).data(), "12 B");

    model.setFilter("SCALE a.");
    model.sort(0, Qt::DescendingOrder);
    QCOMPARE(outline(model), "p.safetensors {Tensors (1 of 2) {a.weight {weight_scale, weight}}}");
    QCOMPARE(scale.row(), 0);
    QCOMPARE(scale.parent().parent().siblingAtColumn(static_cast<int>(SortKey::Size)).data(), "8 B");
    model.setFilter("b");
    QCOMPARE(outline(model), "p.safetensors {Tensors (1 of 2) {b}}");
    QVERIFY(!scale.isValid());
  }

  void documentsComeReloadAndGo() {
    Session session;
    TreeModel model(session);
    const QAbstractItemModelTester tester(&model);
    const int first = session.open(folder_.write("a/tuned.safetensors", safetensorsFile({{"x"}})));
    session.open(folder_.write("b/tuned.safetensors", "broken"));
    QTRY_VERIFY(session.jobs().isIdle());
    QCOMPARE(outline(model), "a/tuned.safetensors {Tensors (1) {x}}, b/tuned.safetensors");
    folder_.write("a/tuned.safetensors", safetensorsFile({{"y"}, {"z"}}));
    session.reload(first);
    QTRY_COMPARE(outline(model), "a/tuned.safetensors {Tensors (2) {y, z}}, b/tuned.safetensors");
    session.close(first);
    QCOMPARE(outline(model), "tuned.safetensors");
    session.open(folder_.write("c/model.safetensors", "broken"));
    QCOMPARE(outline(model), "tuned.safetensors, c/model.safetensors");
  }

  void valuesArriveOnRequest() {
    std::vector<int32_t> numbers(600'000);
    std::iota(numbers.begin(), numbers.end(), 0);
    Session session;
    ValuesModel model(session.jobs());
    const QAbstractItemModelTester tester(&model);
    model.setPlane(session.subject(tensorInMemory(DType::I32, {3, 4}, bytesOf(numbers)), "small"),
                   {{3, 4}, 1, 0, {0, 0}});
    QVERIFY(!model.index(3, 1).data().isValid());
    model.fetch(model.index(0, 0), model.index(3, 2));
    QTRY_COMPARE(model.index(3, 1).data(), "7");
    QSignalSpy texts(&model, &ValuesModel::textReady);
    model.requestText(model.index(1, 1), model.index(2, 2));
    QVERIFY(texts.wait());
    QCOMPARE(texts.front().front(), "5\t9\n6\t10");

    ValuesModel paged(session.jobs());
    paged.setPlane(session.subject(tensorInMemory(DType::I32, {300'000, 2}, bytesOf(numbers)), "long"),
                   Plane::initial({300'000, 2}));
    const QModelIndex last = paged.turnTo(299'999, 1);
    paged.fetch(last, last);
    QTRY_COMPARE(last.data(), "599999");
    QCOMPARE(paged.headerData(last.row(), Qt::Vertical, Qt::DisplayRole), "299999");
  }

  void aSentenceKeepsTheCaseOfAFileName() {
    QCOMPARE(asSentence("cut.gguf is truncated"), "cut.gguf is truncated.");
    QCOMPARE(asSentence("it is empty"), "It is empty.");
  }

  void aTableKeepsMarkupOutOfItsToolTips() {
    TableModel model({"a", "b"});
    const QAbstractItemModelTester tester(&model);
    model.setRows(
        3, [](int row, int column) { return TableModel::Cell{QString("<b>%1%2").arg(row).arg(column)}; });
    QCOMPARE(model.index(2, 1).data(), "<b>21");
    QVERIFY(model.index(2, 1).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;21"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ItemModelsTest)
#include "item_models_test.moc"
