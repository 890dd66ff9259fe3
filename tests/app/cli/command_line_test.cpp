#include "app/cli/command_line.h"

#include <QTest>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/files.h"

namespace loupe::test {

using nlohmann::json;

class CommandLineTest : public QObject {
  Q_OBJECT

  struct Outcome {
    int exitCode;
    QString out;
    QString err;
  };

  Folder folder_;
  const std::string bytes_ =
      safetensorsFile({{"w", "F32", {2, 3}, bytesOf(-0.0F, 1.0F, 2.0F, 3.0F, NAN, -INFINITY)},
                       {"n", "U64", {}, bytesOf(UINT64_MAX)},
                       {"half", "BF16", {1}, bytesOf(uint16_t{0x4040})}});
  const std::string path_ = folder_.write("m.safetensors", bytes_);

  static Outcome run(const std::vector<std::string>& arguments) {
    std::ostringstream out;
    std::ostringstream err;
    const int exitCode = cli::run(arguments, {out, err});
    return {exitCode, QString::fromStdString(out.str()), QString::fromStdString(err.str())};
  }

  static json jsonOf(std::vector<std::string> arguments) {
    arguments.emplace_back("--json");
    return json::parse(run(arguments).out.toStdString());
  }

  static void compareJson(const json& actual, const json& wanted) {
    QVERIFY2(actual == wanted, actual.dump().c_str());
  }

private slots:
  void channelsAndSpectrumTakeABase() {
    const auto model = [&](const char* name, float first, float last) {
      return folder_.write(name, safetensorsFile({{"w", "F32", {2, 2}, bytesOf(first, 1.0F, 1.0F, last)}}));
    };
    const std::string base = model("base", 1, 1);
    const std::string tuned = model("tuned", 4, -3);
    const json channels = jsonOf({"channels", tuned, "w", "--against", base, "--axis=-1"});
    compareJson(channels["mean"], {1.5, -2});
    compareJson(channels["max_abs"], {3, 4});
    const json spectrum = jsonOf({"spectrum", tuned, "w", "--against", base, "--top", "1"});
    compareJson(spectrum["singular_values"], json::array({4}));
    QCOMPARE(spectrum["stable_rank"].get<double>(), 25.0 / 16);
    QCOMPARE(run({"channels", tuned, "w", "--axis", "2"}).exitCode, 2);
    QVERIFY(run({"spectrum", path_, "w"}).err.contains("NaN"));
  }

  void infoDescribesEachTensor() {
    const json info = jsonOf({"info", path_});
    const size_t dataOffset = bytes_.size() - 34;
    compareJson(info["schema"], 1);
    compareJson(info["files"][0]["data_offset"], dataOffset);
    compareJson(info["tensors"][0], json({{"name", "w"},
                                          {"dtype", "F32"},
                                          {"shape", {2, 3}},
                                          {"ne", {3, 2, 1, 1}},
                                          {"strides", {3, 1}},
                                          {"file", path_},
                                          {"offset", dataOffset},
                                          {"bytes", 24},
                                          {"shares_with", json::array()},
                                          {"shares_with_count", 0}}));
  }

  void longArraysAreCutUnlessFull() {
    const auto tokens = [](const json& info) {
      return *std::ranges::find(info["metadata"], "test.tokens",
                                [](const json& entry) { return entry["key"]; });
    };
    const json abridged = tokens(jsonOf({"info", fixturePath("blocks.gguf")}));
    compareJson(abridged["length"], 40);
    QCOMPARE(abridged["value"].size(), 16U);
    compareJson(tokens(jsonOf({"info", "--full", fixturePath("blocks.gguf")}))["value"].back(), "token39");
  }

  void dumpIsExact() {
    QCOMPARE(jsonOf({"dump", path_, "w"})["values"].dump(), R"([-0.0,1.0,2.0,3.0,"nan","-inf"])");
    QCOMPARE(jsonOf({"dump", path_, "n"})["values"].dump(), "[18446744073709551615]");
    QCOMPARE(jsonOf({"dump", path_, "half", "--raw"})["values"].dump(), "[64,64]");
    QCOMPARE(run({"dump", path_, "w", "--slice", "-1,::-2"}).out.simplified(), "w F32 [2] [1, 2] -inf 3");
    QVERIFY(run({"dump", path_}).out.simplified().endsWith("half BF16 [1] [0] 3"));
  }

  void npyHasNumpysLayoutAndSparesCheckpoints() {
    QCOMPARE(run({"dump", path_, "half", "--npy", folder_.path("out.npy")}).exitCode, 0);
    const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1,)}";
    QCOMPARE(readFile(folder_.path("out.npy")), "\x93NUMPY" + bytesOf(uint16_t{1}, uint16_t{118}) + header +
                                                    std::string(117 - header.size(), ' ') + "\n" +
                                                    bytesOf(3.0F));
    QVERIFY(run({"dump", path_, "w", "--npy", path_}).err.contains("never overwritten"));
    QCOMPARE(readFile(path_), bytes_);
  }

  void statsCoverTheFiniteValues() {
    json tensors = jsonOf({"stats", path_, "--match", "[vw]", "--bins=2"})["tensors"];
    QCOMPARE(tensors[0]["kurtosis"].get<double>(), 2.5625 / (1.25 * 1.25) - 3);
    tensors[0].erase("kurtosis");
    compareJson(tensors, json::array({{{"name", "w"},
                                       {"count", 6},
                                       {"nan", 1},
                                       {"inf", 1},
                                       {"zeros", 1},
                                       {"min", 0},
                                       {"max", 3},
                                       {"mean", 1.5},
                                       {"std", std::sqrt(1.25)},
                                       {"histogram", {{"edges", {0, 1.5, 3}}, {"counts", {2, 2}}}}}}));
  }

  void profileChargesEachPhaseItsOwnWork() {
    for (const char* io : {"mmap", "read"}) {
      const json profile =
          jsonOf({"profile", fixturePath("views.pt"), "--threads", "1", "--io", io, "--cold"});
      double sum = 0;
      for (const json& time : profile["phases"]) sum += time.get<double>();
      QVERIFY(sum > 0 && sum <= profile["wall_ms"]);
      compareJson(profile["tensors"][0]["phases"]["memcpy"], 0);
      compareJson(profile["tensors"][3]["name"], "model.part");
      QVERIFY(profile["tensors"][3]["phases"]["memcpy"] > 0);
    }
    compareJson(jsonOf({"profile", path_, "--no-convert"})["phases"]["convert"], 0);
  }

  void compareExitsWithOneOnADifference() {
    const std::string other = folder_.write("other", safetensorsFile({{"half", "F32", {1}, bytesOf(3.5F)}}));
    const json pair = jsonOf({"compare", path_, other, "--match", "half"})["pairs"][0];
    compareJson({pair["status"], pair["max_abs"], pair["cosine"]}, {"changed", 0.5, 1});
    QCOMPARE(run({"compare", path_, other, "--match", "half"}).exitCode, 1);
    QCOMPARE(run({"compare", path_, other, "--match", "half", "--atol", "0.5"}).exitCode, 0);
    QVERIFY(run({"compare", path_, other, "--map", folder_.write("bad.map", "half")})
                .err.contains("bad.map: line 1"));
    QVERIFY(run({"compare", path_, folder_.path("absent")}).err.contains("absent: "));
  }

  void codesAreNotedUnlessTheyAreUnpacked() {
    const std::string packed = fixturePath("packed/bitsandbytes/model.safetensors");
    const std::string expected = fixturePath("packed/bitsandbytes/expected.sft");
    const json logical = jsonOf({"info", packed})["logical_tensors"];
    const auto fp4 =
        std::ranges::find(logical, json("fp4.weight"), [](const json& each) { return each["name"]; });
    compareJson({(*fp4)["scheme"], (*fp4)["shape"], (*fp4)["stored"].size()}, {"FP4", {4, 64}, 4});
    for (const auto& arguments : std::vector<std::vector<std::string>>{{"info", packed},
                                                                       {"check", packed},
                                                                       {"stats", packed},
                                                                       {"dump", packed, "fp4.weight"},
                                                                       {"compare", packed, expected}})
      QVERIFY2(jsonOf(arguments)["findings"].dump().find(R"("code":"packed")") != std::string::npos,
               arguments[0].c_str());
    QVERIFY(run({"dump", packed, "fp4.weight"}).err.contains("FP4 codes, not weights"));

    compareJson(jsonOf({"dump", packed, "fp4.weight", "--unpack"})["values"],
                jsonOf({"dump", expected, "fp4.weight"})["values"]);
    compareJson(jsonOf({"stats", packed, "--unpack", "--match", "nf4*"}),
                jsonOf({"stats", expected, "--match", "nf4*"}));
    compareJson(jsonOf({"compare", packed, expected, "--unpack"})["counts"], "5 identical");
    QVERIFY(run({"dump", fixturePath("packed/awq/model.safetensors"), "gemm.weight"})
                .err.contains("add --unpack"));
  }

  void onlyACorrectMergeExitsWithZero() {
    const auto check = [](const char* merged) {
      const std::string folder = fixturePath("merges/f32/");
      return std::vector<std::string>{"compare", folder + "base.safetensors", folder + merged, "--adapter",
                                      folder + "adapter"};
    };
    QCOMPARE(run(check("once.safetensors")).exitCode, 0);
    QCOMPARE(run(check("unmerged.safetensors")).exitCode, 1);
    const json twice = jsonOf(check("twice.safetensors"));
    compareJson({twice["headline"], twice["merge"]["targets"][0]["verdict"]}, {"merged twice", "twice"});
    QVERIFY(std::abs(twice["merge"]["targets"][0]["factor"].get<double>() - 2) < 1e-4);
  }

  void theVerdictCanSetTheExitCode() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    const auto [source, gguf] = llama.write(folder_);
    QCOMPARE(run({"compare", source, gguf}).exitCode, 1);
    QCOMPARE(run({"compare", source, gguf, "--verdict"}).exitCode, 0);
    QCOMPARE(run({"compare", source, gguf, "--verdict", "--headers-only"}).exitCode, 2);
    compareJson(jsonOf({"compare", source, gguf, "--headers-only"})["verdict"], nullptr);

    llama.isQuantised = false;
    llama.keys.erase("template");
    const std::string lacking = llama.write(folder_)[1];
    QCOMPARE(run({"compare", source, lacking}).exitCode, 0);
    const Outcome outcome = run({"compare", source, lacking, "--verdict"});
    QCOMPARE(outcome.exitCode, 1);
    QVERIFY(outcome.out.endsWith("Faulty: the weights were kept, but the chat template was lost\n"));
    compareJson(jsonOf({"compare", source, lacking})["findings"][0]["code"], "template_lost");
  }

  void inferredRulesAreSavedAndReadBack() {
    Conversion llama = Conversion::ofLlama();
    llama.keys["architecture"] = textKey("general.architecture", "unheard-of");
    const auto [source, gguf] = llama.write(folder_);
    const std::string map = folder_.path("saved.map");
    const json inferred = jsonOf({"compare", source, gguf, "--save-map", map});
    compareJson({inferred["verdict"], inferred["pairs"][0]["paired_by"]}, json::array({"traced", "values"}));
    compareJson(jsonOf({"compare", source, gguf, "--no-infer"})["pairs"][0]["paired_by"], nullptr);
    const json mapped = jsonOf({"compare", source, gguf, "--no-infer", "--map", map});
    compareJson({mapped["counts"], mapped["pairs"][0]["paired_by"]}, json::array({"26 identical", "rule"}));
    QVERIFY(run({"compare", source, gguf, "--save-map", gguf}).err.contains("checkpoint"));
  }

  void familiesAreListedAndChecked() {
    qputenv("XDG_DATA_HOME", folder_.path("data").c_str());
    QVERIFY(run({"families"}).out.contains("deepseek_v3"));
    folder_.write("data/tensorloupe/families/mine.map", "a => b");
    QCOMPARE(run({"families"}).exitCode, 1);
    QVERIFY(jsonOf({"families"})["families"][0]["error"].get<std::string>().starts_with("line 1"));
  }

  void damageExitsWithOne() {
    const std::string cut = folder_.write("cut", bytes_.substr(0, bytes_.size() - 1));
    for (const char* command : {"info", "stats", "profile"}) {
      const Outcome outcome = run({command, cut});
      QCOMPARE(outcome.exitCode, 1);
      QVERIFY(outcome.out.contains("lacks 1 byte"));
    }
    QCOMPARE(run({"dump", cut, "w"}).exitCode, 0);
    QCOMPARE(run({"dump", cut, "half"}).exitCode, 2);
  }

  void whatCannotBeDoneExitsWithTwoAndSaysWhy() {
    const std::vector<std::pair<std::vector<std::string>, const char*>> cases{
        {{"open"}, "no command 'open'"},
        {{"info"}, "PATH is missing"},
        {{"info", path_, "--bins=3"}, "no flag --bins=3"},
        {{"stats", path_, "--bins"}, "--bins needs a value"},
        {{"stats", path_, "--json=1"}, "takes no value"},
        {{"stats", path_, "--match", "--x="}, "matches '--x='"},
        {{"stats", path_, "--bins=0"}, "from 1 to"},
        {{"stats", path_, "--match=x"}, "matches 'x'"},
        {{"dump", path_, "HAL"}, "did you mean 'half'"},
        {{"dump", path_, "w", "--slice=2"}, "outside dimension 0"},
        {{"info", folder_.path("absent")}, "absent: "}};
    for (const auto& [arguments, cause] : cases) {
      const Outcome outcome = run(arguments);
      QVERIFY2(outcome.exitCode == 2 && outcome.out.isEmpty() && outcome.err.contains(cause),
               qPrintable(outcome.err));
    }
  }

  void helpSaysWhatHoldsForEachCommand() {
    QVERIFY(run({"--help"}).out.contains("edit PATH -o OUT"));
    QVERIFY(run({"profile", "--help"}).out.contains("at most 8"));
    QVERIFY(!run({"stats", "--help"}).out.contains("at most 8"));
    QVERIFY(run({"stats", "--help"}).out.contains("LoRA's updates"));
    QVERIFY(!run({"compare", "--help"}).out.contains("LoRA's updates"));
  }

  void flagsMayBeShortened() {
    // Each command's flags, cut to the fewest letters that have ever meant them.
    const std::vector<std::pair<std::vector<std::string>, std::string>> shortest{
        {{"info", fixturePath("blocks.gguf")}, "f:full j:json t:threads=0 h:help"},
        {{"dump", path_, "half"}, "s:slice=:0 r:raw n:npy=/ j:json"},
        {{"stats", path_}, "m:match=w b:bins=3"},
        {{"check", path_}, "b:base=absent h:headers-only hel:help"},
        {{"compare", path_, path_},
         "a:atol=x m:max-rel-rmse=x map:map=absent h:headers-only ad:adapter=absent mat:match=w"},
        {{"compare", fixturePath("merges/f32/base.safetensors"), fixturePath("merges/bf16/base.safetensors")},
         "s:strict"},
        {{"dump", fixturePath("packed/gptq/model.safetensors")}, "u:unpack"},
        {{"profile", path_}, "i:io=x m:match=absent"}};
    for (const auto& [command, flags] : shortest) {
      const auto outcomeWith = [&command = command](const std::string& flag) {
        std::vector<std::string> words = command;
        words.push_back(flag);
        const Outcome outcome = run(words);
        return outcome.out + outcome.err;
      };
      for (const std::string_view flag : split(flags, ' ')) {
        const std::string whole(flag.substr(flag.find(':') + 1));
        const std::string value = whole.substr(std::min(whole.find('='), whole.size()));
        QCOMPARE(outcomeWith(fmt::format("--{}{}", flag.substr(0, flag.find(':')), value)),
                 outcomeWith("--" + whole));
        QVERIFY2(outcomeWith("--" + whole) != outcomeWith("--"), whole.c_str());
      }
    }
  }

  void valuesAndOperandsMayLookLikeAnything() {
    const std::string odd = folder_.write("odd.safetensors", safetensorsFile({{"--json"}, {"[a,b]"}, {"-"}}));
    for (const std::string name : {"--json", "[a,b]", "-"})
      compareJson(json::parse(run({"dump", "--json", odd, "--", name}).out.toStdString())["name"], name);
    compareJson(jsonOf({"stats", odd, "--match=x", "--match", "--json"})["tensors"][0]["name"], "--json");
    compareJson(jsonOf({"dump", "--slice=", path_, "w"})["shape"], {2, 3});
  }

  void aDumpIsNoModel() {
    const QString text = run({"check", fixturePath("../../resources/sample/reference.npz")}).out;
    QVERIFY2(text.startsWith("Activations: 4 layers") && !text.contains("parameters"), qPrintable(text));
  }

  void checkPointsAtTheCell() {
    const json findings = jsonOf({"check", path_})["findings"];
    compareJson({findings[0]["code"], findings[0]["tensor"], findings[0]["index"]}, {"nan", "w", {1, 1}});
    compareJson({findings[1]["code"], findings[1]["index"]}, json::array({"inf", {1, 2}}));
    QCOMPARE(run({"check", path_}).exitCode, 1);
    QCOMPARE(run({"check", path_, "--headers-only"}).exitCode, 0);
    QVERIFY(run({"check", path_, "--base", path_}).err.contains("no LoRA factors"));
  }

  void noControlCharacterReachesTheTerminal() {
    const std::string name = "a\x1B]0;title\x07\xC2\x9B";
    const std::string path =
        folder_.write("odd", ggufFile({ggufString(name) + bytesOf(8) + ggufString(name)}, {{name}, {name}}));
    for (const char* command : {"info", "dump", "stats", "check", "profile"}) {
      for (const char* flag : {"--json", "--threads=1"}) {
        const QString out = run({command, path, flag}).out;
        QVERIFY2(out.contains("title") && !out.contains('\x1B') && !out.contains('\x07') &&
                     !out.contains(QChar(0x9B)),
                 command);
      }
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::CommandLineTest)
#include "command_line_test.moc"
