#include <QTest>
#include <nlohmann/json.hpp>
#include "tests/support/command_runner.h"
#include "tests/support/edits.h"

namespace loupe::test {

class EditCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  Folder folder_;
  const std::string path_ = folder_.write("chat.gguf", ChatGguf{.eos = 9}.bytes());

private slots:
  void aFindingsFixIsWhatEditTakes() {
    QCOMPARE(run({"check", path_, "--json"}), 1);
    std::vector<std::string> words{"edit", path_, "-o", folder_.path("fixed.gguf"), "--json"};
    const auto findings = nlohmann::json::parse(printed())["findings"];
    for (const auto& finding : findings)
      for (const auto& word : finding.value("fix", nlohmann::json::array())) words.push_back(word);
    QCOMPARE(run(words), 0);
    const auto report = nlohmann::json::parse(printed());
    QVERIFY(report["changes"][0]["subject"] == "tokenizer.ggml.eos_token_id");
    QVERIFY(report["files"][0]["bytes"] == ChatGguf().bytes().size());
    QCOMPARE(readFile(report["files"][0]["path"]), ChatGguf().bytes());
  }

  void changesApplyInTheirOrder() {
    QCOMPARE(run({"edit", path_, "--set", "a:u8=1", "--delete=a", "--set", "a:i8=2",
                  "--set=general.name=", "-o", folder_.path("order.gguf")}),
             0);
    const ModelPtr copy = openModel(folder_.path("order.gguf"));
    QCOMPARE(valueOf(*copy, "a") + ", " + valueOf(*copy, "general.name"), "i8 2, string ");
  }

  void aCastSparesNormsOnlyInAGguf() {
    const std::string source = folder_.write("sound.gguf", ChatGguf().bytes());
    for (const auto& [name, dtype] :
         {std::pair{"cast.gguf", DType::F32}, {"cast.safetensors", DType::BF16}}) {
      QCOMPARE(run({"edit", source, "-o", folder_.path(name), "--cast", "BF16"}), 0);
      const CheckpointPtr copy = openModel(folder_.path(name))->stored();
      QCOMPARE(copy->tensors.front().dtype, DType::BF16);
      QCOMPARE(copy->tensors.back().dtype, dtype);
    }
  }

  void aDryRunAndABadCommandWriteNothing() {
    const auto before = contentsOf(folder_.path());
    const std::string out = folder_.path("never.gguf");
    QCOMPARE(run({"edit", path_, "-o", out, "--cast", "F16", "--dry-run"}), 0);
    QVERIFY(printed().find("Would write") != std::string::npos);
    QCOMPARE(run({"edit", path_, "--in-place", "--set", "llama.block_count=1", "--dry-run"}), 0);
    QCOMPARE(run({"edit", path_, "--set", "llama.block_count=1"}), 2);
    QCOMPARE(run({"edit", path_, "--in", "--set", "llama.block_count=1"}), 2);
    QCOMPARE(run({"edit", path_, "--in-place", "-o", out}), 2);
    QCOMPARE(run({"edit", path_, "-o", out, "--split", "1K", "--join"}), 2);
    QCOMPARE(run({"edit", path_, "-o", folder_.path("no/such.gguf")}), 2);
    QVERIFY(contentsOf(folder_.path()) == before);
  }

  void whatAnOlderOutputLosesIsListed() {
    const std::string out = folder_.path("set.gguf");
    const std::string stray = folder_.write("set-00001-of-00009.gguf", "");
    QCOMPARE(run({"edit", path_, "-o", out, "--split", "1M", "--force", "--dry-run"}), 0);
    QVERIFY(printed().find("Would remove:\n  " + stray) != std::string::npos);
    QCOMPARE(run({"edit", path_, "-o", out, "--split", "1M", "--force", "--json"}), 0);
    const auto report = nlohmann::json::parse(printed());
    QVERIFY(report["removed"] == std::vector{stray} && report["replaced"].empty());
  }

  void inPlacePrintsItsUndoing() {
    QCOMPARE(run({"edit", path_, "--in-place", "--set", "tokenizer.ggml.eos_token_id=2"}), 0);
    QCOMPARE(readFile(path_), ChatGguf().bytes());
    QVERIFY(printed().ends_with("tensorloupe-cli edit " + path_ +
                                " --in-place --set tokenizer.ggml.eos_token_id=9\n"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::EditCommandTest)
#include "edit_command_test.moc"
