#include "model/meaning/tokenizer/template_text.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/base/text/text.h"

namespace loupe {
namespace {

using Style = TemplateSpan::Style;

constexpr std::string_view kBlank = " \t\r\n";
constexpr std::string_view kBlockWords =
    "if for macro call filter block with raw generation autoescape trans";
constexpr std::string_view kOtherKeywords =
    "elif else set in is not and or true false none True False None break continue";

/// Plain text, or a tag with its braces.
struct Piece {
  enum class Kind : uint8_t { Text, Statement, Expression, Comment };

  Kind kind = Kind::Text;
  std::string_view text;
  bool isClosed = true;

  bool stripsBefore() const { return kind != Kind::Text && text.substr(2).starts_with('-'); }
  bool stripsAfter() const { return kind != Kind::Text && text.size() > 4 && text[text.size() - 3] == '-'; }
  bool isBlockTag() const { return kind == Kind::Statement || kind == Kind::Comment; }
};

bool isInWord(char letter) {
  return std::isalnum(static_cast<uint8_t>(letter)) != 0 || letter == '_';
}

/// Of the string, the word or the single sign that the code starts with.
size_t firstItemLength(std::string_view code) {
  if (isInWord(code.front())) return std::ranges::find_if_not(code, isInWord) - code.begin();
  if (code.front() != '"' && code.front() != '\'') return 1;
  for (size_t i = 1; i < code.size(); i += code[i] == '\\' ? 2 : 1)
    if (code[i] == code.front()) return i + 1;
  return code.size();
}

std::vector<std::string_view> itemsOf(std::string_view code) {
  std::vector<std::string_view> items;
  for (; !code.empty(); code.remove_prefix(items.back().size()))
    items.push_back(code.substr(0, firstItemLength(code)));
  return items;
}

bool isString(std::string_view item) {
  return item.starts_with('"') || item.starts_with('\'');
}

/// The first word of a statement.
std::string_view verbOf(const Piece& piece) {
  const std::string_view rest(std::ranges::find_if(piece.text, isInWord), piece.text.end());
  return piece.kind != Piece::Kind::Statement || rest.empty() ? "" : rest.substr(0, firstItemLength(rest));
}

Piece tagAt(std::string_view rest) {
  if (rest[1] == '#') {
    const size_t end = rest.find("#}", 2);
    return {Piece::Kind::Comment, end == std::string_view::npos ? rest : rest.substr(0, end + 2),
            end != std::string_view::npos};
  }
  const auto kind = rest[1] == '%' ? Piece::Kind::Statement : Piece::Kind::Expression;
  // A dictionary within a tag has braces too.
  for (size_t at = 2, depth = 0; at < rest.size(); at += firstItemLength(rest.substr(at))) {
    if (depth == 0 && rest.substr(at).starts_with(rest[1] == '%' ? "%}" : "}}"))
      return {kind, rest.substr(0, at + 2)};
    if (rest[at] == '{') ++depth;
    if (rest[at] == '}' && depth-- == 0) break;
  }
  return {kind, rest, false};
}

size_t nextTagIn(std::string_view rest, bool isRaw) {
  for (size_t at = rest.find('{'); at != std::string_view::npos && at + 1 < rest.size();
       at = rest.find('{', at + 1)) {
    const bool isTag =
        isRaw ? rest[at + 1] == '%' && verbOf({Piece::Kind::Statement, rest.substr(at, 100)}) == "endraw"
              : std::string_view("{%#").find(rest[at + 1]) != std::string_view::npos;
    if (isTag) return at;
  }
  return rest.size();
}

std::vector<Piece> piecesOf(std::string_view rest) {
  std::vector<Piece> pieces;
  for (; !rest.empty(); rest.remove_prefix(pieces.back().text.size())) {
    const size_t tag = nextTagIn(rest, !pieces.empty() && verbOf(pieces.back()) == "raw");
    pieces.push_back(tag > 0 ? Piece{Piece::Kind::Text, rest.substr(0, tag)} : tagAt(rest));
  }
  return pieces;
}

bool opensBlock(const Piece& piece) {
  if (verbOf(piece) != "set") return isAmong(verbOf(piece), kBlockWords) && !verbOf(piece).empty();
  // With no value, it takes its block's text. A filter may have arguments with values of their own.
  const size_t sign = piece.text.find_first_of("=|");
  return sign == std::string_view::npos || piece.text[sign] == '|';
}

bool dividesBlock(std::string_view verb) {
  return verb == "else" || verb == "elif";
}

/// As transformers and llama.cpp render it, with trim_blocks and lstrip_blocks.
std::string_view keptText(const std::vector<Piece>& pieces, size_t number) {
  std::string_view text = pieces[number].text;
  const Piece before = number > 0 ? pieces[number - 1] : Piece();
  const Piece after = number + 1 < pieces.size() ? pieces[number + 1] : Piece();
  const size_t content = text.find_last_not_of(after.stripsBefore() ? kBlank : " \t") + 1;
  if (after.stripsBefore() || (after.isBlockTag() && content > 0 && text[content - 1] == '\n'))
    text = text.substr(0, content);
  if (before.stripsAfter()) return text.substr(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(before.isBlockTag() && text.starts_with('\n') ? 1 : 0);
}

class TemplateWriter {
public:
  std::vector<TemplateSpan> spans;

  void writeAsStored(const Piece& piece) {
    if (piece.kind == Piece::Kind::Text) return add(Style::Text, piece.text);
    if (piece.kind == Piece::Kind::Comment) return add(Style::Comment, piece.text);
    for (const std::string_view item : itemsOf(piece.text)) {
      const std::string_view word = item.starts_with("end") ? item.substr(3) : item;
      const bool isKeyword = isInWord(item.front()) && !word.empty() &&
                             (isAmong(word, kBlockWords) || isAmong(word, kOtherKeywords));
      add(isString(item) ? Style::Literal : isKeyword ? Style::Keyword : Style::Code, item);
    }
  }

  void writeTag(const Piece& piece) {
    const std::string_view verb = verbOf(piece);
    if (piece.isBlockTag()) endLine();
    if (verb.starts_with("end") || dividesBlock(verb)) depth_ = std::max(depth_ - 1, 0);
    startLine();
    for (const TemplateSpan& span : spansOf(piece)) {
      // A line break within a string reaches the prompt, and would wreck the indenting.
      for (bool isFirst = true;
           const std::string_view line :
           span.style == Style::Literal ? split(span.text, '\n') : std::vector<std::string_view>{span.text}) {
        if (!std::exchange(isFirst, false)) add(Style::Layout, "↵");
        add(span.style, line);
      }
    }
    if (opensBlock(piece) || dividesBlock(verb)) ++depth_;
    if (piece.isBlockTag()) endLine();
  }

  void writeText(std::string_view text) {
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size());
      startLine();
      add(Style::Text, text.substr(0, end));
      if (end == text.size()) return;
      add(Style::Layout, "↵");
      endLine();
      text.remove_prefix(end + 1);
    }
  }

private:
  static std::vector<TemplateSpan> spansOf(const Piece& piece) {
    TemplateWriter writer;
    writer.writeAsStored(piece);
    return std::move(writer.spans);
  }

  void add(Style style, std::string_view text) {
    if (spans.empty() || spans.back().style != style) spans.push_back({style});
    spans.back().text += text;
  }
  void startLine() {
    constexpr int kDeepest = 40;
    if (!std::exchange(isInLine_, true))
      add(Style::Layout, std::string(size_t{2} * std::min(depth_, kDeepest), ' '));
  }
  void endLine() {
    if (std::exchange(isInLine_, false)) add(Style::Layout, "\n");
  }

  int depth_ = 0;
  bool isInLine_ = false;
};

}  // namespace

std::vector<TemplateSpan> styledTemplate(std::string_view source, bool indents) {
  const std::vector<Piece> pieces = piecesOf(source);
  TemplateWriter writer;
  for (size_t number = 0; number < pieces.size(); ++number)
    if (!indents)
      writer.writeAsStored(pieces[number]);
    else if (pieces[number].kind == Piece::Kind::Text)
      writer.writeText(keptText(pieces, number));
    else
      writer.writeTag(pieces[number]);
  return std::move(writer.spans);
}

std::string imbalanceIn(std::string_view source) {
  const auto named = [&](const Piece& piece) {
    const std::string what = piece.isClosed ? fmt::format("{{% {} %}}", printable(verbOf(piece), 30))
                                            : std::string(piece.text.substr(0, 2));
    return fmt::format("the {} on line {}", what,
                       1 + std::ranges::count(source.substr(0, piece.text.data() - source.data()), '\n'));
  };
  std::vector<Piece> open;
  for (const Piece& piece : piecesOf(source)) {
    if (!piece.isClosed) return named(piece) + " is never closed";
    const std::string_view verb = verbOf(piece);
    if (opensBlock(piece)) open.push_back(piece);
    if (!verb.starts_with("end") && !dividesBlock(verb)) continue;
    if (open.empty()) return named(piece) + " is in no block";
    const std::string_view block = verbOf(open.back());
    const bool belongs =
        dividesBlock(verb) ? block == "if" || (block == "for" && verb == "else") : verb.substr(3) == block;
    if (!belongs) return fmt::format("{} comes while {} is open", named(piece), named(open.back()));
    if (!dividesBlock(verb)) open.pop_back();
  }
  return open.empty() ? "" : named(open.back()) + " is never closed";
}

std::string literalTextOf(std::string_view source) {
  std::string text;
  for (const TemplateSpan& span : styledTemplate(source, false))
    if (span.style == Style::Text || span.style == Style::Literal) text += span.text + "\n";
  return text;
}

bool usesVariable(std::string_view source, std::string_view name) {
  return std::ranges::any_of(styledTemplate(source, false), [&](const TemplateSpan& span) {
    return span.style == Style::Code && std::ranges::count(itemsOf(span.text), name) > 0;
  });
}

}  // namespace loupe
