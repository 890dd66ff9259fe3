#include <QTest>

#include "model/base/text/text.h"
#include "tests/support/command_runner.h"
#include "tests/support/edits.h"
#include "tests/support/remote_model.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class ExportCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  Folder folder_;
  const std::string a_ = writeModel("a");
  const std::string b_ = writeModel("b");

  /// The values are the same in each, so a comparison infers the pair.
  std::string writeModel(const std::string& name) const {
    folder_.write(name + "/config.json", "{}");
    return folder_.write(name + "/model.safetensors",
                         safetensorsFile({{name, "F32", {8, 16}, bytesOf(Random().normal(128))}}));
  }
  int saveMap(const std::string& path, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"compare", a_, b_, "--save-map", path});
    return run(more);
  }
  int saveArray(const std::string& path) { return run({"dump", a_, "a", "--npy", path}); }

private slots:
  void nothingButAnEarlierExportIsReplaced() {
    linkOrCopy(folder_.path("a/config.json"), folder_.path("link.npy"));
    folder_.write("mine.map", "a -> b\n");
    folder_.write("numpy.npy", npyFile("<f4", "(1,)", bytesOf(1.F)));
    QCOMPARE(saveMap(folder_.path("learned.map")), 0);
    QCOMPARE(saveArray(folder_.path("ours.npy")), 0);
    const auto before = contentsOf(folder_.path());
    for (const char* name : {"a/config.json", "b/model.safetensors", "link.npy", "mine.map", "numpy.npy"}) {
      QVERIFY2(saveMap(folder_.path(name)) == 2 && saveArray(folder_.path(name)) == 2, name);
      QVERIFY_HAS(printed().c_str(), "never overwritten");
    }
    QVERIFY(saveMap(folder_.path("ours.npy")) == 2 && saveArray(folder_.path("learned.map")) == 2);
    QVERIFY(contentsOf(folder_.path()) == before);
    QVERIFY(saveMap(folder_.path("learned.map")) == 0 && saveArray(folder_.path("ours.npy")) == 0);
    QCOMPARE(saveArray(folder_.write("empty", "")), 0);
  }

  void aSavedMapIsTheUsersOnceItIsEdited() {
    const std::string path = folder_.path("edited.map");
    QCOMPARE(saveMap(path), 0);
    QCOMPARE(saveMap(path, {"--map", path}), 0);
    QCOMPARE(QString::fromStdString(readFile(path)).count("--save-map"), 1);
    const std::string saved = readFile(path);
    for (const std::string& edited : {"x -> y\n" + saved, saved + "x -> y\n"}) {
      folder_.write("edited.map", edited);
      QCOMPARE(saveMap(path), 2);
      QCOMPARE(readFile(path), edited);
    }
  }

  void aMapThatCouldNotBeReadAgainIsNotSaved() {
    std::string rules;
    for (int number = 0; number < 10'000; ++number) rules += fmt::format("(.*)x{0}y -> \\1z{0}\n", number);
    QCOMPARE(saveMap(folder_.path("long.map"), {"--map", folder_.write("full.map", rules)}), 2);
    QVERIFY_HAS(printed().c_str(), "could not be read again");
    QVERIFY(!FileStamp::of(folder_.path("long.map")));
  }

  void anArrayIsNotAddedToItsOwnSource() {
    for (const char* name : {"arrays/x.npy", "arrays/y.npy"})
      folder_.write(name, npyFile("<f4", "(1,)", bytesOf(1.F)));
    QCOMPARE(run({"dump", folder_.path("arrays"), "x", "--npy", folder_.path("arrays/z.npy")}), 2);
    QCOMPARE(namesIn(folder_.path("arrays")), "x.npy y.npy");
  }

  void anArrayIsNoMorePublicThanItsModel() {
    SKIP_WITHOUT_MODES();
    setMode(a_, 0600);
    for (const std::string& path : {folder_.path("private.npy"), folder_.write("public.npy", "")}) {
      QCOMPARE(saveArray(path), 0);
      QCOMPARE(modeOf(path), 0600);
    }
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ExportCommandTest)
#include "export_command_test.moc"
