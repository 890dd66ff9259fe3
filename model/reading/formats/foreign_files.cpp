#include <algorithm>

#include "model/base/json/json_document.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"

namespace loupe {
namespace {

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view explanation;
};

constexpr std::string_view kOldGgml = "it is in an old GGML format (GGML, GGMF, GGJT or GGLA) from before "
                                      "GGUF; convert it to GGUF with llama.cpp";

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "lmgg", kOldGgml},
    {0, "fmgg", kOldGgml},
    {0, "tjgg", kOldGgml},
    {0, "algg", kOldGgml},
    {0, "\x89HDF\r\n",
     "it is an HDF5 file (Keras weights, say), which is not read; export it as safetensors"},
    {0, "\x1F\x8B", "it is compressed with gzip; decompress it first"},
    {0, "\x28\xB5\x2F\xFD", "it is compressed with zstd; decompress it first"},
    {0, "\xFD\x37zXZ", "it is compressed with xz; decompress it first"},
    {0, "BZh", "it is compressed with bzip2; decompress it first"},
    {257, "ustar",
     "it is a tar archive; unpack it first or, if PyTorch wrote it before 2017, load and save it again"},
    {4, "PTMF",
     "it is a PyTorch mobile flatbuffer, which is not read; open the checkpoint that it was made from"},
    {4, "TFL3",
     "it is a TensorFlow Lite model, which is not read; open the checkpoint that it was made from"},
});

std::string explainLfsPointer(std::string_view text) {
  std::string stated;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("size ")) continue;
    if (const auto size = parseNumber<int64_t>(trimmed(line.substr(5))))
      stated = fmt::format("{} of ", humanBytes(*size));
  }
  return fmt::format(
      "it is a Git LFS pointer, not the {}weights; run `git lfs pull` or download the real file", stated);
}

}  // namespace

bool isWebPage(Bytes file) {
  const std::string text = lowerCase(trimmed(withoutByteOrderMark(asText(file).substr(0, 4096))));
  return text.starts_with('<') &&
         (text.find("<html") != std::string::npos || text.starts_with("<!doctype html"));
}

std::string explainForeignFile(Bytes file) {
  const std::string_view head = asText(file).substr(0, 4096);
  if (head.empty()) return "the file is empty; its download or save did not finish";
  if (head.find_first_not_of('\0') == std::string_view::npos)
    return "it holds only zero bytes where a header should be, as a download that never finished leaves it";
  for (const Signature& signature : kSignatures)
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.magic))
      return std::string(signature.explanation);
  const std::string text = lowerCase(trimmed(withoutByteOrderMark(head)));
  if (text.starts_with("version https://git-lfs")) return explainLfsPointer(text);
  if (isWebPage(file)) {
    return "it is a saved web page (HTML), not the weights; the link needs a login or leads to a page about "
           "the file";
  }
  if (text.starts_with('{'))
    return "it is a JSON file with no weight_map; open the model's weights or its folder";
  if (file.size() < 10)
    return fmt::format("it has only {}, so it is truncated", plural(std::ssize(file), "byte"));
  return "it is not a GGUF, safetensors, PyTorch, NumPy or ONNX file";
}

}  // namespace loupe
