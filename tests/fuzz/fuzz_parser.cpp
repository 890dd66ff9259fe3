// A libFuzzer target for the parser that $LOUPE_FUZZ_PARSER names. It goes on to use what was parsed.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>

#include "model/answers/compare/measure/importance.h"
#include "model/answers/series/trainer_log.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "model/meaning/open/model.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/format.h"
#include "model/reading/remote/hub_listing.h"
#include "tests/fuzz/scratch_folder.h"
#include "tests/support/exercise.h"

namespace loupe::test {
namespace {

namespace fs = std::filesystem;

std::string textOf(const Path& file) {
  std::ostringstream text;
  text << std::ifstream(file.string(), std::ios::binary).rdbuf();
  return text.str();
}

/// Checking and comparing take far longer than parsing, so only one input in eight goes that far.
bool goesDeep(std::string_view input) {
  return input.size() % 8 == 0;
}

/// The parsers that opening a model does not reach, each by the name that the seeds give its file.
void readIfLone(const Path& file) {
  if (file.filename() == "imatrix.dat") {
    const Importance importance(file.string());
  } else if (file.filename() == "trainer_state.json") {
    Series series{.steps = {{{file.parent().string()}}}};
    readLog(series);
  } else if (file.filename() == "hub-page.json") {
    HubListing listing;
    addListedPage(listing, textOf(file), std::nullopt);
  } else if (file.extension() == ".map") {
    readMap(textOf(file));
  } else if (file.filename() == "address.txt") {
    originOf(withoutQuery(normalLocation(textOf(file))));
  }
}

/// The first file is opened, and paired with the model in the folder "b" or else with a GGUF.
void exerciseFolder(const ScratchFolder& folder, std::string_view input) {
  // The input may then hold family files too.
  ::setenv("XDG_DATA_HOME", folder.path().string().c_str(), 1);
  const std::vector<Path> files = folder.unpack(input);
  if (files.empty()) return;
  for (const Path& file : files) errorIn([&] { readIfLone(file); });
  if (!goesDeep(input)) return exerciseParsing(files.front().string());
  exercise(files.front().string());
  const Path other = folder.path() / "b";
  exercisePairing(
      files.front().string(),
      FileStamp::of(other) ? other.string() : LOUPE_TEST_DATA "/../../resources/sample/tiny-llama-q4_0.gguf",
      textOf(folder.path() / "rules.map"));
}

/// The first file is the model, and the whole input is also the text that it tokenises.
void exerciseEncoder(const ScratchFolder& folder, std::string_view input) {
  const std::vector<Path> files = folder.unpack(input);
  if (!files.empty()) errorIn([&] { openModel(files.front().string())->encoder().encodeFramed(input); });
}

/// Adds the further files that an ONNX model, a distributed checkpoint or an adapter needs.
void addCompanions(const ScratchFolder& folder) {
  for (const char* file : {"external/weights.data", "sharded/__0_0.distcp", "sharded/__1_0.distcp"})
    fs::copy(fs::path(LOUPE_TEST_DATA "/sources") / file, folder.path().string(),
             fs::copy_options::skip_existing);
  fs::copy(LOUPE_TEST_DATA "/merges/bf16/adapter", (folder.path() / "adapter").string());
}

std::string_view parserFor(Bytes input) {
  const Format* format = detectFormat(input);
  if (!format) return {};
  if (format->id != FileFormat::PyTorch) return nameOf(format->id);
  return asText(input).starts_with("PK") ? "zip" : "pickle";
}

/// False if the input is another parser's.
bool fuzz(std::string_view parser, Bytes input) {
  static const ScratchFolder kFolder;
  static std::once_flag hasCompanions;
  std::call_once(hasCompanions, [] { addCompanions(kFolder); });
  if (isAmong(parser, "listings settings tokenizer map"))
    exerciseFolder(kFolder, asText(input));
  else if (parser == "template")
    exerciseTemplate(asText(input));
  else if (parser == "encoder")
    exerciseEncoder(kFolder, asText(input));
  else if (parser == "compare")
    exerciseMerging(kFolder.write("adapter/adapter_model.safetensors", asText(input)).string());
  else if (parserFor(input) == parser)
    (goesDeep(asText(input)) ? exercise : exerciseParsing)(kFolder.write("input", asText(input)).string());
  else
    return false;
  return true;
}

}  // namespace
}  // namespace loupe::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* parser = std::getenv("LOUPE_FUZZ_PARSER");
  if (!parser) throw std::invalid_argument("LOUPE_FUZZ_PARSER is not set");
  return loupe::test::fuzz(parser, {data, size}) ? 0 : -1;
}
