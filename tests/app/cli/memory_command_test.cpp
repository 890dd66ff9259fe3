#include <QTest>
#include <nlohmann/json.hpp>

#include "tests/support/command_runner.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class MemoryCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  /// Three layers, each with keys and values for 2 heads of 8, in 2 bytes.
  static constexpr int kBytesPerToken = 3 * 2 * 2 * 8 * 2;

  Folder folder_;
  const std::string path_ = writeGguf();

  std::string writeGguf() const {
    Conversion llama = Conversion::ofLlama();
    llama.keys["context"] = wholeKey("llama.context_length", 3000);
    return llama.write(folder_)[1];
  }

  nlohmann::json answer() const { return nlohmann::json::parse(printed()); }

private slots:
  void itGivesTheCacheAndItsParts() {
    QCOMPARE(run({"memory", path_, "--context", "1000", "--cache-type", "f32", "--json"}), 0);
    QVERIFY(answer().at("cache") == 2 * kBytesPerToken * 1024);
    QVERIFY(answer().at("parts").at(0).at("kind") == "full" && answer().at("reason").is_null());
    QCOMPARE(run({"memory", path_}), 0);
    QVERIFY(printed().ends_with("compute buffers come on top.\n"));
  }

  void itGivesTheLongestContext() {
    QCOMPARE(run({"memory", path_, "--json"}), 0);
    const int bytes = answer().at("weights").get<int>() + kBytesPerToken * 300;
    QCOMPARE(run({"memory", path_, "--fit", std::to_string(bytes) + "B", "--json"}), 0);
    QVERIFY(answer().at("longest_context") == 256 && answer().at("context") == 256);
  }

  void aRefusedTypeHasAReason() {
    QCOMPARE(run({"memory", path_, "--cache-type", "Q8_0", "--json"}), 0);
    QVERIFY(answer().at("cache").is_null() && answer().at("reason").is_string() &&
            answer().at("refused") == true);
  }

  void badArgumentsAreRefused() {
    for (const char* flag : {"--context=0", "--cache-type=q4_k", "--fit=plenty"})
      QCOMPARE(run({"memory", path_, flag}), 2);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::MemoryCommandTest)
#include "memory_command_test.moc"
