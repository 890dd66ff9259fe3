// Runs the built-in sample in llama.cpp and in transformers.
#include <QTest>
#include <cstring>
#include <nlohmann/json.hpp>

#include "model/meaning/open/model.h"
#include "tests/support/command_runner.h"
#include "tests/support/files.h"

namespace loupe::test {

class RealEnginesTest : public QObject, CommandRunner {
  Q_OBJECT

  using Json = nlohmann::json;

  Folder folder_;
  const std::string source_ = fixturePath("../../resources/sample/tiny-llama.safetensors");
  const std::string gguf_ = fixturePath("../../resources/sample/tiny-llama-q4_0.gguf");

  Json probe(std::vector<std::string> words) {
    words.insert(words.begin(), {"probe", "--json"});
    if (run(words) == 2) throw Error(printed());
    return Json::parse(printed())["models"];
  }

  std::string ggufWithDoubled(const std::string& norm) const {
    const CheckpointPtr checkpoint = openModel(gguf_)->stored();
    const TensorInfo& tensor = checkpoint->tensor(checkpoint->findTensor(norm).value_or(TensorId()));
    std::string bytes = readFile(gguf_);
    std::vector<float> values(tensor.count());
    std::memcpy(values.data(), &bytes[tensor.sourceOffset], tensor.bytes);
    for (float& value : values) value *= 2;
    return folder_.write(norm + ".gguf", bytes.replace(tensor.sourceOffset, tensor.bytes, bytesOf(values)));
  }

  std::string sourceWith(const std::string& name, const Json& changes) const {
    Json config = Json::parse(readFile(fixturePath("../../resources/sample/config.json")));
    config.update(changes);
    folder_.write(name + "/config.json", config.dump());
    return folder_.write(name + "/weights.safetensors", readFile(source_));
  }

  static bool says(const Json& model, const char* words) {
    return model["headline"].get<std::string>().find(words) != std::string::npos;
  }

private slots:
  void theSampleAgreesAndPlantedFaultsAreFound() {
    const Json models =
        probe({source_, gguf_, ggufWithDoubled("blk.2.ffn_norm.weight"),
               ggufWithDoubled("blk.1.attn_norm.weight"), ggufWithDoubled("output_norm.weight")});
    QVERIFY2(models[1]["verdict"] == "agrees", printed().c_str());
    QCOMPARE(models[1]["layer_errors"].size(), 4);
    // Guessing among 256 bytes would give 256.
    QVERIFY(models[0]["perplexity"] < 30);
    QVERIFY(models[2]["first_divergence"] == 2 && models[2]["diverges_in"] == "feed_forward");
    QVERIFY(models[3]["first_divergence"] == 1 && models[3]["diverges_in"] == "attention");
    QVERIFY(models[4]["verdict"] == "differs" && models[4]["diverges_in"] == "head");
  }

  void aSettingThatTheWeightsDoNotShowIsFound() {
    const Json models = probe({source_, sourceWith("rope", {{"rope_theta", 100}}), "--ids",
                               folder_.write("ids.json", "[84, 104, 101, 32, 99, 97, 116, 32, 105, 115]")});
    QVERIFY2(models[1]["first_divergence"] == 0 && models[1]["diverges_in"] == "attention",
             printed().c_str());
  }

  void eachEngineGivesItsOwnCause() {
    std::string bytes = readFile(gguf_);
    bytes.replace(bytes.find("blk.3.ffn_up"), 12, "blk.3.ffn_xx");
    const Json models = probe(
        {gguf_, folder_.write("renamed.gguf", bytes), sourceWith("deeper", {{"num_hidden_layers", 5}})});
    QVERIFY(models[1]["verdict"] == "refused" && says(models[1], "blk.3.ffn_up"));
    QVERIFY(models[2]["verdict"] == "refused" && says(models[2], "model.layers.4."));
  }

  void noCodeOfAModelRuns() {
    const std::string trace = folder_.path("ran");
    const std::string own =
        sourceWith("own", {{"model_type", "own"}, {"auto_map", {{"AutoConfig", "own.Config"}}}});
    folder_.write("own/own.py", fmt::format("open('{}', 'w')\n", trace));

    sourceWith("pickled", Json::object());
    const std::string opensTheFile = "cbuiltins\nopen\n(" + pickledText(trace) + pickledText("w") + "tR";
    const std::string pickled =
        folder_.write("pickled/weights.bin", torchStream("}" + pickledText("a") + opensTheFile + "s" +
                                                             pickledText("w") + pickledVector(1, 1, 1) + "s",
                                                         {1}));

    const Json models = probe({gguf_, own, pickled});
    QVERIFY(models[1]["verdict"] == "refused" && models[2]["verdict"] == "refused");
    QVERIFY(!std::filesystem::exists(trace));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::RealEnginesTest)
#include "real_engines_test.moc"
