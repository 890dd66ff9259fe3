#include "model/meaning/jinja/highlighting.h"

#include <algorithm>
#include <span>
#include <utility>

#include "model/base/text/text.h"
#include "model/meaning/jinja/lexer.h"

namespace loupe::jinja {
namespace {

using Style = TemplateSpan::Style;
using Lexemes = std::span<const Lexeme>;

constexpr std::string_view kBlockWords = "if for macro call filter block with generation autoescape";
constexpr std::string_view kOtherKeywords =
    "elif else set in is not and or true false none True False None break continue";

Style styleOf(const Lexeme& lexeme) {
  using enum Lexeme::Kind;
  switch (lexeme.kind) {
    case Text:
    case DroppedText: return Style::Text;
    case Comment: return Style::Comment;
    case String: return Style::Literal;
    case RawTag: return Style::Keyword;
    case Name: break;
    default: return Style::Code;
  }
  const std::string_view word = lexeme.text.substr(lexeme.text.starts_with("end") ? 3 : 0);
  return isAmong(word, kBlockWords) || isAmong(word, kOtherKeywords) ? Style::Keyword : Style::Code;
}

void addSpan(std::vector<TemplateSpan>& spans, Style style, std::string_view text) {
  if (text.empty()) return;
  if (spans.empty() || spans.back().style != style) spans.push_back({style});
  spans.back().text += text;
}

/// The first word of a statement. Empty for any other tag.
std::string_view verbOf(Lexemes tag) {
  const auto name = std::ranges::find(tag, Lexeme::Kind::Name, &Lexeme::kind);
  return tag.front().kind == Lexeme::Kind::StatementStart && name != tag.end() ? name->text : "";
}

bool opensBlock(Lexemes tag) {
  if (verbOf(tag) != "set") return isAmong(verbOf(tag), kBlockWords);
  // With no value, it takes its block's text. A filter may have arguments with values of their own.
  const auto sign =
      std::ranges::find_if(tag, [](const Lexeme& lexeme) { return isAmong(lexeme.text, "= |"); });
  return sign == tag.end() || sign->text == "|";
}

/// How many lexemes make the tag, comment or text that `rest` starts with.
size_t lengthOfPart(Lexemes rest) {
  using enum Lexeme::Kind;
  if (rest.front().kind != StatementStart && rest.front().kind != OutputStart) return 1;
  const auto end = std::ranges::find_if(rest, [](const Lexeme& lexeme) {
    return lexeme.kind == StatementEnd || lexeme.kind == OutputEnd || lexeme.kind == End;
  });
  return end - rest.begin() + 1;
}

class Indenter {
public:
  std::vector<TemplateSpan> spans;

  void writeTag(Lexemes tag) {
    const std::string_view verb = verbOf(tag);
    const bool hasOwnLine = tag.front().kind != Lexeme::Kind::OutputStart;
    const bool dividesBlock = verb == "else" || verb == "elif";
    if (hasOwnLine) endLine();
    if (verb.starts_with("end") || dividesBlock) depth_ = std::max(depth_ - 1, 0);
    startLine();
    for (const Lexeme& lexeme : tag) writeLexeme(lexeme);
    if (opensBlock(tag) || dividesBlock) ++depth_;
    if (hasOwnLine) endLine();
  }

  void writeText(std::string_view text) {
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size());
      startLine();
      addSpan(spans, Style::Text, text.substr(0, end));
      if (end == text.size()) return;
      addSpan(spans, Style::Layout, "↵");
      endLine();
      text.remove_prefix(end + 1);
    }
  }

private:
  void writeLexeme(const Lexeme& lexeme) {
    if (lexeme.kind != Lexeme::Kind::String) return addSpan(spans, styleOf(lexeme), lexeme.text);
    // A line break within a string reaches the prompt, and would wreck the indenting.
    for (bool isFirst = true; const std::string_view line : split(lexeme.text, '\n')) {
      if (!std::exchange(isFirst, false)) addSpan(spans, Style::Layout, "↵");
      addSpan(spans, Style::Literal, line);
    }
  }

  void startLine() {
    constexpr int kDeepest = 40;
    if (!std::exchange(isInLine_, true))
      addSpan(spans, Style::Layout, std::string(size_t{2} * std::min(depth_, kDeepest), ' '));
  }

  void endLine() {
    if (std::exchange(isInLine_, false)) addSpan(spans, Style::Layout, "\n");
  }

  int depth_ = 0;
  bool isInLine_ = false;
};

}  // namespace

std::vector<TemplateSpan> highlighted(std::string_view source) {
  std::vector<TemplateSpan> spans;
  for (const Lexeme& lexeme : lex(source)) addSpan(spans, styleOf(lexeme), lexeme.text);
  return spans;
}

std::vector<TemplateSpan> highlightedAndIndented(std::string_view source) {
  const std::vector<Lexeme> lexemes = lex(source);
  Indenter indenter;
  for (Lexemes rest = lexemes; !rest.empty() && rest.front().kind != Lexeme::Kind::End;) {
    const Lexemes part = rest.first(lengthOfPart(rest));
    if (part.front().kind == Lexeme::Kind::Text)
      indenter.writeText(part.front().text);
    else if (part.front().kind != Lexeme::Kind::DroppedText)
      indenter.writeTag(part);
    rest = rest.subspan(part.size());
  }
  return std::move(indenter.spans);
}

std::string literalTextOf(std::string_view source) {
  std::string text;
  for (const Lexeme& lexeme : lex(source))
    if (lexeme.kind == Lexeme::Kind::Text || lexeme.kind == Lexeme::Kind::String)
      text.append(lexeme.text).append("\n");
  return text;
}

}  // namespace loupe::jinja
