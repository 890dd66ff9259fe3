// A libFuzzer target for the parser that LOUPE_FUZZ_PARSER names. It goes on to use what was parsed.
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

/// Has the further files that an index or an ONNX model may name, and an adapter.
class Folder {
public:
  Folder() {
    fs::create_directory(path_);
    for (const char* shard : {"a", "b"}) fs::copy_file(LOUPE_TEST_DATA "/dtypes.safetensors", path_ / shard);
    for (const char* file : {"external/weights.data", "sharded/__0_0.distcp", "sharded/__1_0.distcp"})
      fs::copy(fs::path(LOUPE_TEST_DATA "/sources") / file, path_);
    fs::copy(LOUPE_TEST_DATA "/merges/bf16/adapter", path_ / "adapter");
  }
  ~Folder() { fs::remove_all(path_); }

  fs::path path(const char* name) const { return path_ / name; }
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
  if (format->id != FileFormat::PyTorch) return nameOf(format->id);
  return asText(input).starts_with("PK") ? "zip" : "pickle";
}

}  // namespace
}  // namespace loupe::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const loupe::test::Folder folder;
  static const std::string_view parser = LOUPE_FUZZ_PARSER;
  using namespace loupe::test;
  const loupe::Bytes input(data, size);
  if (parser == "settings") {
    // As each kind of side file at once, and as a map file.
    for (const char* name : {"adapter/config.json", "adapter/adapter_config.json", "adapter/tokenizer.json",
                             "adapter/tokenizer.model", "adapter/tokenizer_config.json",
                             "adapter/generation_config.json", "adapter/chat_template.jinja"})
      folder.write(name, input);
    exercise(folder.path("adapter"));
    exerciseComparing(folder.path("adapter"));
    exerciseComparing(LOUPE_TEST_DATA "/merges/bf16/twice.safetensors", std::string(loupe::asText(input)));
  } else if (parser == "compare") {
    exerciseComparing(folder.write("adapter/adapter_model.safetensors", input));
  } else if (parserFor(input) == parser) {
    exercise(folder.write(parser == "index" ? "model.safetensors.index.json" : "input", input));
  } else {
    return -1;
  }
  return 0;
}
