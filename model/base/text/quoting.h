#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Ways to spell text so that it arrives unchanged.
namespace loupe {

/// Slashes stay only if `keepsSlashes`.
std::string percentEncoded(std::string_view text, bool keepsSlashes);
std::string percentDecoded(std::string_view text);

/// One printable line that the shell splits into just these words.
std::string commandForBash(const std::vector<std::string>& words);

/// The same for one of our own programs. Before version 7.3, PowerShell drops an empty word and a word's
/// double quotes, and no quoting suits both sides of that change. Such a word is percent-encoded after "%:".
std::string commandForPowerShell(const std::vector<std::string>& words);
/// Undoes that encoding.
std::string wordFromPowerShell(std::string word);

/// The line that a Windows program's C runtime splits into just these words.
std::string commandLineForWindows(const std::vector<std::string>& words);

}  // namespace loupe
