#include "tests/fuzz/scratch_folder.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>
#include <filesystem>
#include <fstream>
#include <utility>

#include "model/base/io/folders.h"

namespace loupe::test {
namespace {

constexpr size_t kMostFiles = 32;

/// One layer, in which every size is 8.
std::string tinyLlama() {
  std::string header;
  size_t end = 0;
  const auto add = [&](std::string_view module) {
    const bool isVector = module.ends_with("norm");
    const size_t start = std::exchange(end, end + (isVector ? 16 : 128));
    header += fmt::format(R"({}"model.{}.weight":{{"dtype":"BF16","shape":[{}],"data_offsets":[{},{}]}})",
                          header.empty() ? '{' : ',', module, isVector ? "8" : "8,8", start, end);
  };
  add("embed_tokens");
  for (const char* module :
       {"input_layernorm", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj",
        "post_attention_layernorm", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"})
    add(fmt::format("layers.0.{}", module));
  add("norm");
  header += '}';
  const uint64_t length = header.size();
  std::string file = std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
  for (size_t i = 0; i < end / 2; ++i) file += {static_cast<char>(i * i % 251), i % 3 == 0 ? '\xBD' : '\x3D'};
  return file;
}

}  // namespace

ScratchFolder::ScratchFolder()
    : path_(Path(std::filesystem::temp_directory_path().string()) /
            fmt::format("tensorloupe-fuzz-{}", ::getpid())) {
  std::ignore = makeFolder(path_);
}

ScratchFolder::~ScratchFolder() {
  removeTree(path_);
}

Path ScratchFolder::write(std::string_view name, std::string_view bytes) const {
  Path path = path_ / name;
  // An input may use one name for a file and for a folder.
  std::ignore = makeFolders(path.parent());
  std::ofstream(path.string(), std::ios::binary) << bytes;
  return path;
}

std::vector<Path> ScratchFolder::unpack(std::string_view text) const {
  // No part of a name starts with a dot, so none leads out of the folder.
  static const re2::RE2 kHeading(R"((?:^|\n)==> ((?:\w[\w.-]{0,60}/){0,5}\w[\w.-]{0,60}) <==\n)",
                                 re2::RE2::Latin1);
  static const std::string kWeights = tinyLlama();
  removeTree(path_);
  std::ignore = makeFolder(path_);
  std::vector<Path> paths;
  re2::StringPiece rest(text.data(), text.size());
  std::string name;
  while (paths.size() < kMostFiles && re2::RE2::FindAndConsume(&rest, kHeading, &name)) {
    const std::string_view after(rest.data(), rest.size());
    const std::string_view contents = after.substr(0, after.find("\n==> "));
    paths.push_back(write(name, contents.empty() ? kWeights : contents));
  }
  return paths;
}

}  // namespace loupe::test
