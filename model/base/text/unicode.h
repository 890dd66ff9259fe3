#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

/// Characters in UTF-8 text. A byte that is no part of a valid character counts as one U+FFFD.
namespace loupe {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

struct Character {
  char32_t code = 0;
  std::string_view bytes;
};

/// The text must not be empty.
Character firstCharacter(std::string_view text);
Character lastCharacter(std::string_view text);

/// For `for (const Character character : Characters(text))`.
class Characters {
public:
  explicit Characters(std::string_view text) : rest_(text) { read(); }

  Characters begin() const { return *this; }
  static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }
  Character operator*() const { return current_; }
  void operator++() {
    rest_.remove_prefix(current_.bytes.size());
    read();
  }

private:
  void read() {
    if (rest_.empty()) return;
    const auto byte = static_cast<uint8_t>(rest_.front());
    current_ = byte < 0x80 ? Character{byte, rest_.substr(0, 1)} : firstCharacter(rest_);
  }

  std::string_view rest_;
  Character current_;
};

int64_t countCharacters(std::string_view text);
std::string utf8Of(char32_t code);
/// With U+FFFD for each invalid byte.
std::string asValidUtf8(std::string_view text);

/// Unicode's general category, such as "Lu" or "Nd". Its first letter gives the class.
std::string_view categoryOf(char32_t code);
/// By Unicode's property White_Space.
bool isWhiteSpace(char32_t code);

/// These map one character to one.
char32_t simpleLower(char32_t code);
char32_t simpleUpper(char32_t code);
char32_t simpleTitle(char32_t code);
/// Each character by itself, so a final sigma is not told from another. "İ" becomes "i" with a dot above.
std::string lowerCharacters(std::string_view text);
/// The caseless form, in which "ß" is "ss".
std::string caseFolded(std::string_view text);

enum class NormalForm : uint8_t { Nfc, Nfd, Nfkc, Nfkd };

std::string normalised(std::string_view text, NormalForm form);
/// What a reader takes for single characters, such as a letter with its accents.
std::vector<std::string_view> graphemesOf(std::string_view text);

}  // namespace loupe
