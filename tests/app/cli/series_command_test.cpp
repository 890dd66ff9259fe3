#include <QTest>
#include <nlohmann/json.hpp>

#include "tests/support/command_runner.h"
#include "tests/support/runs.h"

namespace loupe::test {

class SeriesCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  Folder folder_;

private slots:
  void aRunGivesAnEntryForEachStep() {
    const std::string path = saveStep(folder_, 9);
    saveStep(folder_, 10, 9);
    folder_.write("run/trainer_state.json", "");
    QCOMPARE(run({"series", path, "--json"}), 1);
    const auto report = nlohmann::json::parse(printed());
    QVERIFY(report["remarks"][0].get<std::string>().starts_with("the log cannot be read"));
    QCOMPARE(
        report["tensors"][1].dump(),
        R"({"change":[null,8.0],"inf":[0,0],"max_abs":[1.0,9.0],"name":"layers.1.weight","nan":[0,0],"rms":[1.0,9.0]})");
    QVERIFY(report["first_trouble"]["step"] == 10 && report["first_trouble"]["tensor"] == "layers.1.weight");
    QCOMPARE(run({"series", path + "/checkpoint-10", path + "/checkpoint-9", "--match", "*.0.*", "--json"}),
             0);
    QVERIFY(nlohmann::json::parse(printed())["steps"][0]["step"] == 9);
    QCOMPARE(run({"series", path, "--match", "none"}), 2);
    QCOMPARE(run({"series", path + "/checkpoint-9"}), 2);
  }

  void compareGivesTheFirstDivergence() {
    const std::string a = Dump().write(folder_, "a");
    const std::string b = Dump().withError(0.5, "layers.2.self_attn").write(folder_, "b");
    QCOMPARE(run({"compare", a, b, "--file-times", "--json"}), 1);
    QVERIFY(nlohmann::json::parse(printed())["first_divergence"] == "layers.2.self_attn");
    QCOMPARE(run({"compare", a, a, "--json"}), 0);
    QVERIFY(nlohmann::json::parse(printed()).at("first_divergence").is_null());
  }

  void anArrayReplacesAnEarlierExportButNotItsSource() {
    const std::string out = folder_.path("out.npy");
    const std::string lost = fixturePath("sources/lost.npy");
    for (int round = 0; round < 2; ++round)
      QCOMPARE(run({"dump", lost, "lost", "--read-as", "BF16", "--npy", out}), 0);
    QCOMPARE(run({"dump", out, "out", "--slice=:1", "--npy", out}), 2);
    QCOMPARE(run({"dump", out, "out", "--json"}), 0);
    QVERIFY(nlohmann::json::parse(printed())["values"] == std::vector({1.0, -2.5, 0.15625}));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SeriesCommandTest)
#include "series_command_test.moc"
