#pragma once

#include <map>
#include "model/writing/save/save.h"
#include "tests/support/files.h"

namespace loupe::test {

inline constexpr const char* kEndsEachTurn = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}";

/// A GGUF llama with the tokens "a", "<eos>" and "<|im_end|>", the last of the given type.
struct ChatGguf {
  uint32_t eos = 2;
  int32_t lastType = 3;
  std::string chatTemplate = kEndsEachTurn;  ///< left out if empty
  float ropeBase = 5e5;

  std::string bytes() const;
};

/// Of little-endian numbers. `shape` is a Python tuple.
std::string npyFile(std::string_view descr, std::string_view shape, std::string_view data,
                    bool isFortran = false);

EditedModel edit(const std::string& path, Edits edits);
/// Returns the path of the copy.
std::string saveCopy(const std::string& path, Edits edits, const SaveOptions& options);

/// Every file below a folder, hidden ones too, by its path from there. A folder holds nothing.
std::map<std::string, std::string> contentsOf(const std::string& folder);
QString namesIn(const std::string& folder);
/// As `info` shows it, or "absent".
QString valueOf(const Model& model, std::string_view key);
std::string storedBytesOf(const Checkpoint& checkpoint, std::string_view tensor);

}  // namespace loupe::test
