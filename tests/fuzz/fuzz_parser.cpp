// A libFuzzer target for the parser that LOUPE_FUZZ_PARSER names. It goes on to decode what was parsed.
#include <unistd.h>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "model/formats/format.h"
#include "model/tensor/text.h"
#include "tests/support/exercise.h"

namespace loupe::test {
namespace {

namespace fs = std::filesystem;

/// Has shards for an index to name.
class Folder {
public:
  Folder() {
    fs::create_directory(path_);
    for (const char* shard : {"a", "b"}) fs::copy_file(LOUPE_TEST_DATA "/dtypes.safetensors", path_ / shard);
  }
  ~Folder() { fs::remove_all(path_); }

  fs::path write(const char* name, Bytes bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << asText(bytes);
    return path_ / name;
  }

private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("tensorloupe-fuzz-{}", ::getpid());
};

std::string_view parserFor(Bytes input) {
  const Format* format = detectFormat(input);
  if (!format) return "index";
  if (format->name != "pytorch") return format->name;
  return asText(input).starts_with("PK") ? "zip" : "pickle";
}

}  // namespace
}  // namespace loupe::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const loupe::test::Folder folder;
  static const std::string_view parser = LOUPE_FUZZ_PARSER;
  if (loupe::test::parserFor({data, size}) != parser) return -1;
  loupe::test::exercise(
      folder.write(parser == "index" ? "model.safetensors.index.json" : "input", {data, size}));
  return 0;
}
