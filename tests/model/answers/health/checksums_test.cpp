#include <QCryptographicHash>
#include <QDateTime>
#include <QTest>
#include <filesystem>

#include "model/answers/health/checksums.h"
#include "model/base/text/text.h"
#include "tests/support/models.h"

namespace loupe::test {

class ChecksumsTest : public QObject {
  Q_OBJECT

  const std::string sound_ = safetensorsFile({{"a", "U8", {5'000'000}, std::string(5'000'000, 7)}});
  const std::string damaged_ = sound_.substr(0, sound_.size() - 1) + "x";

  static std::string hashOf(const std::string& bytes,
                            QCryptographicHash::Algorithm kind = QCryptographicHash::Sha256) {
    return QCryptographicHash::hash(QByteArray::fromStdString(bytes), kind).toHex().toStdString();
  }

  static Verification verified(const std::string& path) {
    return verifyChecksums(*openModel(path), Hashing::WhereOneIsStated);
  }

private slots:
  void aBlobOfTheHubCacheIsNamedByItsHash() {
    SKIP_WITHOUT_LINKS();
    const Folder cache;
    const std::string snapshot = cache.path("m/snapshots/a/");
    std::filesystem::create_directories(snapshot);
    const std::string config = "m/blobs/" + hashOf(std::string("blob 2\0{}", 9), QCryptographicHash::Sha1);
    std::filesystem::create_symlink(cache.write(config, "{}"), snapshot + "config.json");
    // The shared blob's own name is another kind of hash.
    const std::string shared = "blobs/ab/" + hashOf("other");
    std::filesystem::create_symlink(cache.write(shared, sound_), cache.path("m/blobs/" + hashOf(sound_)));
    std::filesystem::create_symlink("../../blobs/" + hashOf(sound_), snapshot + "model.safetensors");
    QCOMPARE(verified(snapshot).text(), "All 2 checksums are right");
    cache.write(shared, damaged_);
    cache.write(config, "{ }");
    const Verification spoilt = verified(snapshot);
    QCOMPARE(SeverityCounts(spoilt.findings).text(), "1 error, 1 warning");
    QVERIFY(spoilt.findings.front().message.starts_with("model.safetensors does not have the hash"));
  }

  void soIsOneOfOllamas() {
    const Folder store;
    const std::string name = "blobs/sha256-" + hashOf(sound_);
    QCOMPARE(verified(store.write(name, sound_)).text(), "The checksum is right");
    QCOMPARE(codesOf(verified(store.write(name, damaged_)).findings), "bad_checksum");
  }

  void aDownloadRecordCountsUntilTheFileIsWrittenAgain() {
    const Folder folder;
    const auto record = [&](int64_t seconds) {
      folder.write(".cache/huggingface/download/unet/m.safetensors.metadata",
                   fmt::format("commit\r\n{}\r\n{}.5\r\n", hashOf(sound_),
                               QDateTime::currentSecsSinceEpoch() + seconds));
    };
    const std::string path = folder.write("unet/m.safetensors", damaged_);
    QCOMPARE(verified(path).text(), "No checksum came with the files");
    QCOMPARE(verifyChecksums(*openModel(path), Hashing::EveryFile).files.at(0).sha256, hashOf(damaged_));
    record(0);
    QCOMPARE(codesOf(verified(path).findings), "bad_checksum");
    record(-1000);
    QCOMPARE(codesOf(verified(path).findings, true), "checksum_outdated");
  }

  void aZipEntrysFaultIsItsTensors() {
    QCOMPARE(verified(fixturePath("deflated.pt")).failed, 0);
    const ModelPtr sound = openModel(fixturePath("module.pt"));
    const TensorInfo& victim = sound->stored()->tensors.back();
    QVERIFY(verifyChecksums(*sound, Hashing::WhereOneIsStated).passed > 1 &&
            verifyChecksums(*sound, Hashing::WhereOneIsStated).findings.empty());
    const Folder folder;
    std::string bytes = readFile(fixturePath("module.pt"));
    bytes[victim.sourceOffset] ^= 1;
    QCOMPARE(codesOf(verified(folder.write("m", bytes)).findings).toStdString(),
             "bad_checksum:" + victim.name);

    bytes[bytes.rfind("PK\3\4", victim.sourceOffset)] = 0;
    const ModelPtr damaged = openModel(folder.write("m", bytes));
    QCOMPARE(codesOf(damaged->stored()->findings).toStdString(), "bad_data:" + victim.name);
    QCOMPARE(damaged->stored()->tensors.size(), sound->stored()->tensors.size());

    bytes = readFile(fixturePath("module.pt"));
    for (size_t at = bytes.find("PK\1\2"); at != std::string::npos; at = bytes.find("PK\1\2", at + 1))
      bytes.replace(at + 16, 4, bytesOf(0));
    QCOMPARE(verified(folder.write("m", bytes)).text(), "No checksum came with the files");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ChecksumsTest)
#include "checksums_test.moc"
