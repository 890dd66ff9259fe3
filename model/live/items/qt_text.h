#pragma once

#include <QStringList>
#include <algorithm>
#include <string_view>

#include "model/base/text/text.h"

namespace loupe {

/// Of a cell that is copied or exported. A spreadsheet holds little more.
inline constexpr size_t kLongestWholeText = 32'000;

inline QString qt(std::string_view printableText) {
  return QString::fromUtf8(printableText.data(), static_cast<qsizetype>(printableText.size()));
}

/// Line breaks and tabs are escapes already. A space gets a sign, and whatever else prints blank its number.
inline QString withBlanksVisible(std::string_view bytes) {
  QString text;
  for (const QChar letter : qt(printable(bytes, 300)))
    if (letter == ' ')
      text += "␣";
    else if (letter.isSpace() || letter.category() == QChar::Other_Format)
      text += QString::asprintf("\\u%04x", letter.unicode());
    else
      text += letter;
  return text;
}

/// Qt reads a tooltip as markup if it looks like markup. This one shows its text as it is.
inline QString plainToolTip(const QString& text) {
  constexpr int kLongestUnwrapped = 140;
  return text.isEmpty()
             ? text
             : QString("<p style='white-space:%1'>%2</p>")
                   .arg(text.size() > kLongestUnwrapped ? "pre-wrap" : "pre", text.toHtmlEscaped());
}

/// The words of a filter, all of which must occur. People who expect a glob type asterisks between them.
inline QStringList filterWords(QString filter) {
  return filter.replace('*', ' ').split(' ', Qt::SkipEmptyParts);
}

inline bool hasAll(const QString& text, const QStringList& words) {
  return std::ranges::all_of(words,
                             [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

/// In a menu or a tab, a lone ampersand would mark a shortcut.
inline QString withoutMnemonic(QString text) {
  return text.replace("&", "&&");
}

/// Makes a sentence of a message that was written to follow a file's name.
inline QString asSentence(const QString& message) {
  const bool isClosed = message.isEmpty() || message.contains('\n') || message.endsWith('.') ||
                        message.endsWith(u'…') || message.endsWith('?');
  const QString firstWord = message.left(message.indexOf(' '));
  const bool startsWithName = firstWord.contains('.') || firstWord.contains('_') || firstWord.contains('/');
  return (startsWithName ? message : message.left(1).toUpper() + message.mid(1)) + (isClosed ? "" : ".");
}

}  // namespace loupe
