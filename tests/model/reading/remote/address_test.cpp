#include <QTest>

#include "model/reading/remote/address.h"
#include "tests/support/files.h"

namespace loupe::test {

class AddressTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { qunsetenv("HF_ENDPOINT"); }

  void allAddressesOfOneThingBecomeOne() {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"hf://org/name", "hf://org/name"},
        {" HF://models/org/name/\r\n", "hf://org/name"},
        {"hf://org/name@main/a b.gguf", "hf://org/name/a b.gguf"},
        {"hf://org/name@refs/pr/3/x.gguf", "hf://org/name@refs%2Fpr%2F3/x.gguf"},
        {"hf://org/name:Q8_0", "hf://org/name:Q8_0"},
        {"hf.co/org/name:UD-Q4_K_XL", "hf://org/name:UD-Q4_K_XL"},
        {"hf.co/org/name:latest", "hf://org/name"},
        {"huggingface.co/org/name/blob/main/x.gguf", "hf://org/name/x.gguf"},
        {"./hf.co/org/name", "./hf.co/org/name"},
        {"hf://gpt2", "hf://gpt2@main"},
        {"https://huggingface.co/org/name", "hf://org/name"},
        {"https://HF.co/org/name/tree/v2/unet?x=1", "hf://org/name@v2/unet"},
        {"https://huggingface.co/org/name/blob/main/a%20b.gguf", "hf://org/name/a b.gguf"},
        {"https://huggingface.co/org/name/resolve/refs%2Fpr%2F3/x.gguf?download=true",
         "hf://org/name@refs%2Fpr%2F3/x.gguf"},
        {"https://huggingface.co/datasets/org/name/resolve/main/x.npy", "hf://datasets/org/name/x.npy"},
        {"https://huggingface.co.example.org/org/name", "https://huggingface.co.example.org/org/name"},
        {"https://example.org/x.gguf?key=1#top", "https://example.org/x.gguf?key=1"},
        {"models/hf:/x", "models/hf:/x"}};
    for (const auto& [given, normal] : cases) {
      QCOMPARE(normalLocation(given).c_str(), normal);
      QCOMPARE(normalLocation(normal).c_str(), normal);
    }
  }

  void unusableOnesAreRefused() {
    for (const auto& [address, cause] : {std::pair{"hf://", "names no repository"},
                                         {"hf://../x", "names no repository"},
                                         {"hf://org/na me", "names no repository"},
                                         {"hf://org/name:Q8_0/x.gguf", "both a tag and a file"},
                                         {"https://", "names no server"},
                                         {"https://me:secret@example.org/x", "password"}}) {
      const QString error = errorOf([address] { normalLocation(address); });
      QVERIFY2(error.contains(cause) && !error.contains("secret"), address);
    }
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::AddressTest)
#include "address_test.moc"
