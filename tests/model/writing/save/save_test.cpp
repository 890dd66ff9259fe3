#include <QTest>
#include <nlohmann/json.hpp>
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class SaveTest : public QObject {
  Q_OBJECT

  using Kind = Edit::Kind;

  /// What a model should hold, kept apart from the code that edits.
  struct Expected {
    std::map<std::string, QString> keys;
    std::map<std::string, std::string> bytes;
  };

  static Expected heldBy(const Model& model) {
    Expected held;
    for (const MetadataEntry& entry : model.keys())
      if (!entry.key.starts_with("split.")) held.keys[entry.key] = valueOf(model, entry.key);
    for (const TensorInfo& tensor : model.stored()->tensors)
      held.bytes[tensor.name] =
          tensor.typeText() + bracketed(tensor.shape) + storedBytesOf(*model.stored(), tensor.name);
    return held;
  }

  static Edit randomEdit(Random& random, Expected& expected, bool isGguf) {
    const auto anyOf = [&](const auto& map) {
      return std::next(map.begin(), random.between(0, std::ssize(map) - 1))->first;
    };
    const std::string fresh = fmt::format("n{}", random.between(0, 1 << 30));
    const int64_t choice = random.between(0, 3);
    if (choice == 0 && !expected.keys.empty()) {
      const std::string key = anyOf(expected.keys);
      expected.keys.erase(key);
      return {Kind::Delete, globFor(key)};
    }
    if (choice == 1 && expected.bytes.size() > 1) {
      const std::string name = anyOf(expected.bytes);
      expected.bytes.erase(name);
      return {Kind::Drop, globFor(name)};
    }
    if (choice == 2) {
      const std::string name = anyOf(expected.bytes);
      expected.bytes[fresh] = expected.bytes.extract(name).mapped();
      return {Kind::Rename, fmt::format("\\Q{}\\E={}", name, fresh)};
    }
    constexpr std::array kTypes{"string", "u8", "i16", "u32", "i64", "f32", "f64", "u16[]"};
    const std::string type = kTypes[isGguf ? random.between(0, kTypes.size() - 1) : 0];
    std::string text = std::to_string(random.between(type.starts_with('u') ? 0 : -200, 200));
    if (type.ends_with("[]")) text = fmt::format("[{}, 7]", text);
    expected.keys[fresh] = QString::fromStdString(type + ' ' + text);
    return Edit::set(fresh + ':' + type, text);
  }

  static void compareValues(const Checkpoint& copy, const Checkpoint& source) {
    QCOMPARE(copy.tensors.size(), source.tensors.size());
    for (const TensorInfo& tensor : source.tensors) {
      const TensorPtr wanted = openTensor(tensor);
      const TensorPtr found = tensorNamed(copy, tensor.name);
      QCOMPARE(found->shape(), wanted->shape());
      QVERIFY2(std::ranges::equal(allValues(*found), allValues(*wanted),
                                  [](double a, double b) { return a == b || (a != a && b != b); }),
               tensor.name.c_str());
    }
  }

private slots:
  void theReferenceWritersFilesComeOutTheSameCopiedOrLaidOutAnew() {
    for (const char* name : {"blocks.gguf", "big-endian.gguf", "dtypes.safetensors"}) {
      const Folder folder;
      const std::string source = fixturePath(name);
      QCOMPARE(readFile(saveCopy(source, {}, {.path = folder.path(name)})), readFile(source));
      const Edits thereAndBack{{Kind::Rename, "(.*)=x\\1"}, {Kind::Rename, "x(.*)=\\1"}};
      QVERIFY2(readFile(saveCopy(source, thereAndBack, {.path = folder.path(name), .replacesOlder = true})) ==
                   readFile(source),
               name);
    }
  }

  void randomEditsReadBack() {
    Random random;
    for (int round = 0; round < 90; ++round) {
      const Folder folder;
      const std::string name = std::array{"blocks.gguf", "big-endian.gguf", "dtypes.safetensors"}[round % 3];
      Expected expected = heldBy(*openModel(fixturePath(name)));
      Edits edits(random.between(1, 8));
      for (Edit& each : edits) each = randomEdit(random, expected, name.ends_with("gguf"));
      SaveOptions options{.path = folder.path(name), .readsDataBack = false};
      if (round % 2 == 1) options.shardBytes = random.between(500, 20'000);
      const Expected found = heldBy(*openModel(saveCopy(fixturePath(name), edits, options)));
      QVERIFY2(found.keys == expected.keys && found.bytes == expected.bytes,
               (name + ' ' + shellCommand(argumentsOf(edits))).c_str());
    }
  }

  void aGgufSplitsWithinTheSizeAndJoinsAgain() {
    const Folder folder;
    const std::string source = fixturePath("blocks.gguf");
    const int64_t most = std::ssize(readFile(source)) / 3;
    const std::string first = saveCopy(source, {}, {.path = folder.path("m.gguf"), .shardBytes = most});
    QCOMPARE(namesIn(folder.path()),
             "m-00001-of-00004.gguf m-00002-of-00004.gguf m-00003-of-00004.gguf m-00004-of-00004.gguf");
    for (const auto& [name, bytes] : contentsOf(folder.path())) QVERIFY(std::ssize(bytes) <= most);
    QCOMPARE(valueOf(*openModel(first), "split.no") + valueOf(*openModel(first), "split.count"),
             "u16 0u16 4");
    QCOMPARE(openModel(saveCopy(first, {Edit::set("general.name", "x")}, {.path = folder.path("kept.gguf")}))
                 ->stored()
                 ->files.size(),
             4);
    QVERIFY(readFile(saveCopy(first, {}, {.path = folder.path("whole.gguf"), .joins = true})) ==
            readFile(source));
  }

  void aFolderSplitsWithAnIndexAndItsSideFiles() {
    const Folder folder;
    const std::string source = writeLlama(folder, llamaWeights());
    folder.write("llama/merges.txt", "a b");
    folder.write("llama/optimizer.pt", "");
    const SavePlan plan = planSave(edit(source, {}), {.path = folder.path("out"), .shardBytes = 25'000});
    save(plan);
    QCOMPARE(namesIn(folder.path("out")), "config.json merges.txt model-00001-of-00002.safetensors "
                                          "model-00002-of-00002.safetensors model.safetensors.index.json");
    QVERIFY(plan.remarks.at(0).ends_with("left out: optimizer.pt"));
    int64_t bytes = 0;
    for (const auto& [name, shape] : llamaWeights().shapes) bytes += 4 * elementCount(shape);
    QVERIFY(nlohmann::json::parse(readFile(
                folder.path("out/model.safetensors.index.json")))["metadata"]["total_size"] == bytes);

    saveCopy(folder.path("out"), {}, {.path = folder.path("same")});
    QVERIFY(contentsOf(folder.path("same")) == contentsOf(folder.path("out")));
    // The older shards go, or a loader might take them.
    saveCopy(source, {}, {.path = folder.path("out"), .replacesOlder = true});
    QCOMPARE(namesIn(folder.path("out")), "config.json merges.txt model.safetensors");
  }

  void anOlderModelGoesWholeAndThatIsSaid() {
    const Folder folder;
    const std::string source = writeLlama(folder, llamaWeights());
    folder.write("llama/1_Pooling/config.json", "{}");
    for (const char* name : {"out/model.safetensors", "out/tokenizer.json", "out/notes.txt"})
      folder.write(name, "old");
    for (const auto& [replaced, removed] : {std::pair(1U, 1U), {3U, 0U}}) {
      const SavePlan plan = planSave(edit(source, {}), {.path = folder.path("out"), .replacesOlder = true});
      QVERIFY(plan.replaced().size() == replaced && plan.removed().size() == removed);
      save(plan);
      QCOMPARE(namesIn(folder.path("out")),
               "1_Pooling 1_Pooling/config.json config.json model.safetensors notes.txt");
    }
  }

  void whatAnEditBreaksIsSaid() {
    const Folder folder;
    const SavePlan plan = planSave(
        edit(folder.write("a.gguf", ChatGguf().bytes()), {Edit::set("tokenizer.ggml.eos_token_id:i32", "9")}),
        {.path = folder.path("b.gguf")});
    QVERIFY(plan.edited.effects.at(0).message.ends_with("llama.cpp demands the type u32"));
    QVERIFY(plan.remarks.at(0).starts_with("the model has an error: tokenizer.ggml.eos_token_id is 9"));
  }

  void picklesBecomeSafetensorsWithTheirViewsAndTies() {
    for (const char* name : {"views.pt", "legacy.pt", "deflated.pt", "module.pt"}) {
      const Folder folder;
      const ModelPtr source = openModel(fixturePath(name));
      const ModelPtr copy =
          openModel(saveCopy(fixturePath(name), {}, {.path = folder.path("m.safetensors")}));
      compareValues(*copy->stored(), *source->stored());
      QCOMPARE(valueOf(*copy, "format"), "string pt");
      QCOMPARE(findingsOf(*copy->stored()), "");
    }
  }

  void quantisedTensorsNeedUnpacking() {
    for (const char* name : {"blocks.gguf", "big-endian.gguf"}) {
      const Folder folder;
      const SaveOptions options{.path = folder.path("m.safetensors")};
      QVERIFY(errorOf([&] { saveCopy(fixturePath(name), {}, options); }).contains("--unpack"));
      compareValues(*openModel(saveCopy(fixturePath(name), {{Kind::Unpack}}, options))->stored(),
                    *openModel(fixturePath(name))->stored());
    }
  }

  void theConfigFollowsAnUnpackingAndACast() {
    const Folder folder;
    folder.write("m/config.json",
                 "{\"dtype\": \"float32\", \"quantization_config\": {\"quant_method\": \"fp8\"}}");
    folder.write("m/model.safetensors", safetensorsFile({{"m.weight", "F8_E4M3", {1, 2}, "\x38\x40"},
                                                         {"m.weight_scale", "F32", {1}, bytesOf(3.F)}}));
    const ModelPtr copy = openModel(
        saveCopy(folder.path("m"), {{Kind::Cast, "BF16"}, {Kind::Unpack}}, {.path = folder.path("out")}));
    QCOMPARE(storedBytesOf(*copy->stored(), "m.weight"), bytesOf(uint16_t{0x4040}, uint16_t{0x40C0}));
    QCOMPARE(namesOf(*copy->stored()), "m.weight");
    QCOMPARE(readFile(folder.path("out/config.json")), "{\"dtype\": \"bfloat16\"}");
  }

  void newValuesTakeTheFilesByteOrder() {
    const Folder folder;
    const ModelPtr source = openModel(fixturePath("big-endian.gguf"));
    const ModelPtr copy =
        openModel(saveCopy(source->stored()->path, {{Kind::Unpack}}, {.path = folder.path("m.gguf")}));
    QCOMPARE(copy->stored()->variant, source->stored()->variant);
    compareValues(*copy->stored(), *source->stored());
  }

  void anOverflowIsRefusedUnlessAllowed() {
    const Folder folder;
    const std::string source = folder.write(
        "in/m.safetensors", safetensorsFile({{"w", "F32", {3}, bytesOf(-INFINITY, 65519.F, 65520.F)}}));
    SaveOptions options{.path = folder.path("m.safetensors")};
    const Edits thereAndBack{{Kind::Cast, "F16"}, {Kind::Cast, "F32"}};
    QVERIFY(
        errorOf([&] { saveCopy(source, thereAndBack, options); }).startsWith("w: its value 65520 at [2]"));
    QVERIFY(errorOf([&] {
              checkCasts(planSave(edit(source, {{Kind::Cast, "F16"}}), options));
            }).contains("infinity"));
    QCOMPARE(namesIn(folder.path()), "in in/m.safetensors");
    options.allowsOverflow = true;
    QCOMPARE(storedBytesOf(*openModel(saveCopy(source, thereAndBack, options))->stored(), "w"),
             bytesOf(-INFINITY, 65504.F, INFINITY));
  }

  void sizesCountInThousands() {
    QCOMPARE(parseShardSize("20K"), 20'000);
    QCOMPARE(parseShardSize("1.5 gb"), 1'500'000'000);
    QCOMPARE(parseShardSize("2MiB"), 2 << 20);
    for (const char* text : {"", "0", "-1G", "G", "2X", "2GG"})
      QVERIFY2(!errorOf([=] { parseShardSize(text); }).isEmpty(), text);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SaveTest)
#include "model/base/io/system.h"
#include "save_test.moc"
