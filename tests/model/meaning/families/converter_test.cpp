#include <QTest>
#include <algorithm>
#include <set>

#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/settings/harmless.h"
#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/llama_cpp_keys.h"
#include "tests/support/conversions.h"
#include "tests/support/family_fixtures.h"

namespace loupe::test {

/// Holds the built-in families against what llama.cpp's converter wrote for tests/data/make_families.py.
class ConverterTest : public QObject {
  Q_OBJECT

  Folder folder_;
  /// Each is "ARCHITECTURE/CASE", a folder that holds `source` and `converted.gguf`.
  std::set<QString> fixtures_;

  static QString architectureOf(const QString& fixture) { return fixture.section('/', 0, 0); }

  bool hasFixture(const std::string& architecture) const {
    return std::ranges::any_of(
        fixtures_, [&](const QString& fixture) { return architectureOf(fixture) == architecture.c_str(); });
  }

  /// What the converter or llama.cpp loses of a fixture's settings, by their source.
  static std::string settingsLostIn(const QString& fixture) {
    const std::map<QString, std::string> lost{
        // llama.cpp has the published model's pattern of layers built in.
        {"afmoe/afmoe", "rotates scales_embedding expert_norm layer_window"},
        {"exaone4/exaone4", "rotates layer_window"},
        {"laguna/laguna", "layer_window"},
        // The converter works these out from other sizes, which fits only the published models.
        {"chatglm/glm", "rotary_size"},
        {"ernie4_5-moe/ernie4_5_moe", "stated_shared_width"},
        {"falcon/grouped", "stated_feed_forward"},
        {"falcon/multi-query", "stated_feed_forward"},
        {"granitehybrid/bamba", "rotary_size"},
        {"granitehybrid/dense", "layer_feed_forward"},
        {"phi2/phi", "stated_feed_forward"},
        // No key of a GGUF holds these.
        {"gemma2/gemma2", "score_divisor"},
        {"qwen3moe/qwen3_moe", "expert_norm"},
    };
    const auto found = lost.find(fixture);
    return found == lost.end() ? "" : found->second;
  }

  /// In a list, the first item changes. False if it is no number or flag.
  static bool changeNumber(MetadataValue& value) {
    if (const auto* list = std::get_if<MetadataArrayPtr>(&value)) {
      std::vector<MetadataValue> items((*list)->size());
      for (int64_t item = 0; item < std::ssize(items); ++item) items[item] = (*list)->at(item);
      if (items.empty() || !changeNumber(items.front())) return false;
      value = makeMetadataArray(std::move(items));
    } else if (const auto* flag = std::get_if<bool>(&value)) {
      value = !*flag;
    } else if (const auto* number = std::get_if<Scalar>(&value)) {
      value = Scalar(2 * toDouble(*number) + 1);
    } else {
      return false;
    }
    return true;
  }

private slots:
  void initTestCase() {
    // A family file of the user's would rank above the built-in one.
    qputenv("XDG_DATA_HOME", folder_.path("no-families").c_str());
    fixtures_ = unpackFamilyFixtures(folder_);
    QVERIFY(!fixtures_.empty());
  }

  void rulesAloneFindTheConversionFaithful_data() {
    QTest::addColumn<QString>("fixture");
    for (const QString& fixture : fixtures_) QTest::newRow(qPrintable(fixture)) << fixture;
  }

  void rulesAloneFindTheConversionFaithful() {
    QFETCH(const QString, fixture);
    const std::string source = folder_.path(fixture.toStdString() + "/source");
    const std::string converted = folder_.path(fixture.toStdString() + "/converted.gguf");

    const Comparison comparison = compareFiles(source, converted, {.unpacks = true, .infers = false});
    const Verdict verdict = verdictOf(comparison);
    QCOMPARE(QString::fromStdString(comparison.family), architectureOf(fixture));
    QVERIFY(verdict.account.of(AccountPart::Weights).standing() == Standing::Kept);
    QCOMPARE(joined(graveChangesIn(comparison), " "), settingsLostIn(fixture));
    // Nothing is known of the keys of a model's own class, nor of most of a vision tower's.
    const bool hasUnknownKeys = isAmong(architectureOf(fixture).toStdString(), "clip deci minicpm xverse");
    QVERIFY2(hasUnknownKeys || verdict.account.unchecked.empty(), verdict.account.uncheckedText().c_str());
  }

  void noChangeOfANumberThatLlamaCppReadsIsKept_data() { rulesAloneFindTheConversionFaithful_data(); }

  void noChangeOfANumberThatLlamaCppReadsIsKept() {
    QFETCH(const QString, fixture);
    if (architectureOf(fixture) == "clip") QSKIP("another library loads a projector");
    if (architectureOf(fixture) == "exaone4")
      QSKIP("llama.cpp reads which layers slide only if there are 64");
    const ModelPtr source = openModel(folder_.path(fixture.toStdString() + "/source"));
    const ModelPtr sound = openModel(folder_.path(fixture.toStdString() + "/converted.gguf"));
    const auto changesIn = [&](const ModelPtr& gguf) {
      const Comparison comparison = pairModels({source, gguf}, {.unpacks = true, .infers = false}, {});
      std::vector<std::string> messages;
      for (const Change& change : comparison.sideFiles.changes)
        if (change.isGrave()) messages.push_back(change.finding.message);
      return messages;
    };
    const std::vector<std::string> before = changesIn(sound);
    const std::string architecture = architectureOf(fixture).toStdString();

    for (size_t number = 0; number < sound->stored()->metadata.size(); ++number) {
      Checkpoint changed = *sound->stored();
      MetadataEntry& entry = changed.metadata[number];
      const bool isRead =
          entry.key.starts_with(architecture + '.') && !LlamaCppKeys(architecture).ignores(entry.key);
      if (!isRead || harmlessBy("keys of a GGUF", entry.key.substr(architecture.size() + 1)) ||
          !changeNumber(entry.value))
        continue;
      const std::string key = entry.key;
      QVERIFY2(changesIn(sound->with(std::move(changed), {})) != before, key.c_str());
    }
  }

  void everyLanguageModelFamilyHasAFixture() {
    QStringList untested;
    for (const FamilyFile& file : familyFiles()) {
      const bool isForDiffusion = !file.clues().empty();
      if (isForDiffusion) continue;
      for (const std::string& architecture : file.architectures())
        if (!hasFixture(architecture)) untested << QString::fromStdString(architecture);
    }
    QCOMPARE(untested.join(' '), "");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ConverterTest)
#include "converter_test.moc"
