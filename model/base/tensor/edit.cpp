#include "model/base/tensor/edit.h"

#include <fmt/format.h>
#include <array>

namespace loupe {

Edit Edit::set(std::string_view key, std::string_view text) {
  return {Kind::Set, fmt::format("{}={}", key, text)};
}

const char* Edit::flag() const {
  constexpr std::array kFlags{"set",  "set-file", "delete", "token-type", "tokenizer-from",  "rename", "drop",
                              "keep", "replace",  "cast",   "unpack",     "reset-positions", "reindex"};
  return kFlags[static_cast<size_t>(kind)];
}

std::vector<std::string> argumentsOf(std::span<const Edit> edits) {
  std::vector<std::string> words;
  for (const Edit& edit : edits) {
    words.push_back(fmt::format("--{}", edit.flag()));
    if (edit.kind != Edit::Kind::Unpack && edit.kind != Edit::Kind::Reindex) words.push_back(edit.value);
  }
  return words;
}

std::string globFor(std::string_view name) {
  std::string glob;
  for (const char letter : name) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) glob += '\\';
    glob += letter;
  }
  return glob;
}

}  // namespace loupe
