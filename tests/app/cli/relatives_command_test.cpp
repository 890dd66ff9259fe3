#include <QTest>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/command_runner.h"
#include "tests/support/files.h"
#include "tests/support/relatives.h"

namespace loupe::test {

class RelativesCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  Random random_;
  const Llama base_ = Llama::random(random_);
  const std::string path_ = base_.writeFolder();
  Folder folder_;

  nlohmann::json answer() const { return nlohmann::json::parse(printed()); }

private slots:
  void onlyADifferentModelHasARelation() {
    QCOMPARE(run({"compare", path_, base_.writeGguf(DType::Q8_0), "--verdict", "--json"}), 0);
    QVERIFY(answer().at("relation").is_null());
    QCOMPARE(run({"compare", path_, base_.updated(random_, 8, 0.05).writeFolder(), "--verdict", "--json"}),
             1);
    QVERIFY(answer()["relation"]["kind"] == "low_rank" && answer()["relation"]["rank"] == 8);
    QCOMPARE(run({"compare", path_, base_.trained(random_, 0.1, "2.mlp.up").writeFolder(), "--json"}), 1);
    QVERIFY(answer()["relation"].at("kind").is_null());
  }

  void reorderedLayersDifferThoughEachPairIsIdentical() {
    QCOMPARE(run({"compare", path_, base_.withLayers({1, 0, 2, 3, 4, 5}).writeFolder(), "--json"}), 1);
    QCOMPARE(answer()["relation"]["layers"].dump(), "[1,0,2,3,4,5]");
  }

  void aChangeOfFullRankNeedsARankToBeSaved() {
    const std::string tuned = base_.trained(random_, 0.05).writeFolder();
    QCOMPARE(run({"compare", path_, tuned, "--save-lora", folder_.path("lora")}), 2);
    QCOMPARE(run({"compare", path_, tuned, "--rank", "8"}), 2);
    QCOMPARE(run({"compare", path_, tuned, "--save-lora", folder_.path("lora"), "--rank", "8", "--json"}), 1);
    QVERIFY(answer()["saved_lora"]["targets"] == 7 * Llama::kLayers);
    QCOMPARE(run({"check", folder_.path("lora"), "--base", path_}), 0);
  }

  void theNewFlagsTakeNoShortNameOfAnOldOne() { QCOMPARE(run({"compare", path_, path_, "--th", "1"}), 0); }

  void aMixExitsWithZeroOnlyIfItIsExplained() {
    const Llama tuned = base_.trained(random_, 0.1);
    const std::string parent = tuned.writeFolder();
    QCOMPARE(run({"mix", tuned.mixedWith(base_, 1.5F).writeFolder(), parent, path_, "--json"}), 0);
    QVERIFY(std::abs(answer()["weights"][1].get<double>() + 0.5) < 1e-5);
    QCOMPARE(answer()["tensors"].size(), base_.weights.size());
    QVERIFY(answer()["headline"].get<std::string>().starts_with(fmt::format(
        "1.5 × {} − 0.5 × {}", Path(parent).filename().string(), Path(path_).filename().string())));
    QCOMPARE(run({"mix", base_.trained(random_, 0.1).writeFolder(), parent, path_}), 1);
    QCOMPARE(run({"mix", parent, path_}), 2);
  }

  void aShareThatRoundsToZeroHasNoSign() {
    const Llama tuned = base_.trained(random_, 0.1);
    // The base's share is -0.0002.
    QCOMPARE(run({"mix", tuned.mixedWith(base_, 1.0002F).writeFolder(), tuned.writeFolder(), path_}), 0);
    QVERIFY(printed().find(" 0.000") != std::string::npos && printed().find("-0.000") == std::string::npos);
  }

  void theSamplesShowHowTheyWereMade() {
    const std::string base = fixturePath("../../resources/sample/tiny-chat");
    QCOMPARE(run({"compare", base, base + "-tuned", "--adapter", base + "-lora"}), 0);
    QCOMPARE(run({"mix", base + "-blend", base + "-tuned", base, "--json"}), 0);
    QVERIFY(std::abs(answer()["weights"][0].get<double>() - 0.7) < 0.005);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::RelativesCommandTest)
#include "relatives_command_test.moc"
