#include "model/base/text/quoting.h"

#include <algorithm>
#include <cctype>

#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::string_view kMarkOfEncoding = "%:";

bool consistsOf(std::string_view word, std::string_view signs) {
  return !word.empty() && std::ranges::all_of(word, [&](uint8_t letter) {
    return (letter < 128 && std::isalnum(letter) != 0) ||
           signs.find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

std::string wordForBash(const std::string& word) {
  if (consistsOf(word, "_@%+=:,./-")) return word;
  // Only $'…' has escapes for control characters.
  const bool escapes = printable(word) != word;
  std::string inside;
  for (const char letter : word) {
    const auto code = static_cast<uint8_t>(letter);
    if (escapes && letter == '\n')
      inside += "\\n";
    else if (escapes && (code < ' ' || code > '~' || letter == '\'' || letter == '\\'))
      inside += fmt::format("\\{:03o}", code);
    else
      inside += letter == '\'' ? R"('\'')" : std::string(1, letter);
  }
  return fmt::format("{}'{}'", escapes ? "$" : "", inside);
}

/// Only what must be is encoded, so that the word can still be read.
std::string encodedForPowerShell(std::string_view word) {
  std::string encoded(kMarkOfEncoding);
  for (const char letter : word) {
    const auto code = static_cast<uint8_t>(letter);
    const bool isKept = code >= ' ' && code <= '~' && letter != '"' && letter != '\\' && letter != '%';
    encoded += isKept ? std::string(1, letter) : fmt::format("%{:02X}", code);
  }
  return encoded;
}

std::string wordForPowerShell(const std::string& word) {
  // It splits -a.b at the dot.
  const bool isShortFlag = word.starts_with('-') && !word.starts_with("--");
  if (consistsOf(word, isShortFlag ? "-" : "_=:./-") && word != "--") return word;
  // It takes these for single quotes too. "--%" stops its parsing, even within quotes.
  const bool isLost = word.empty() || word.ends_with('\\') || containsAny(word, "\" ‘ ’ ‚ ‛") ||
                      word == "--%" || printable(word) != word || word.starts_with(kMarkOfEncoding);
  std::string quoted = "'";
  for (const char letter : isLost ? encodedForPowerShell(word) : word)
    quoted.append(letter == '\'' ? 2 : 1, letter);
  return quoted + '\'';
}

/// Backslashes count double only before a quote.
std::string wordForWindows(const std::string& word) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') quoted.append(backslashes + 1, '\\');
    quoted += letter;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return quoted.append(backslashes, '\\') + '"';
}

std::string lineOf(std::vector<std::string> words, std::string (*spell)(const std::string&)) {
  std::ranges::transform(words, words.begin(), spell);
  return joined(words, " ");
}

}  // namespace

std::string percentEncoded(std::string_view text, bool keepsSlashes) {
  std::string encoded;
  for (const unsigned char letter : text) {
    const bool isPlain = (letter < 128 && std::isalnum(letter) != 0) || letter == '-' || letter == '.' ||
                         letter == '_' || letter == '~' || (keepsSlashes && letter == '/');
    encoded += isPlain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return encoded;
}

std::string percentDecoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    const bool isCode = text[i] == '%' && i + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += isCode ? static_cast<char>(byte) : text[i];
    i += isCode ? 2 : 0;
  }
  return plain;
}

std::string commandForBash(const std::vector<std::string>& words) {
  return lineOf(words, wordForBash);
}

std::string commandForPowerShell(const std::vector<std::string>& words) {
  return lineOf(words, wordForPowerShell);
}

std::string wordFromPowerShell(std::string word) {
  return word.starts_with(kMarkOfEncoding) ? percentDecoded(word.substr(kMarkOfEncoding.size()))
                                           : std::move(word);
}

std::string commandLineForWindows(const std::vector<std::string>& words) {
  return lineOf(words, wordForWindows);
}

}  // namespace loupe
