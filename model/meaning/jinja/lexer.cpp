#include "model/meaning/jinja/lexer.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/python_text.h"

namespace loupe::jinja {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// The length of the match at the start of the text, or 0.
size_t matchedLength(std::string_view text, const re2::RE2& pattern) {
  re2::StringPiece rest(text.data(), text.size());
  return re2::RE2::Consume(&rest, pattern) ? text.size() - rest.size() : 0;
}

bool continuesName(char32_t code) {
  const char group = categoryOf(code).front();
  return code == '_' || group == 'L' || group == 'N' || group == 'M';
}

class Lexer {
  using enum Lexeme::Kind;

public:
  explicit Lexer(std::string_view source) : source_(source), rest_(source) {}

  std::vector<Lexeme> run() {
    while (!rest_.empty()) {
      takeText(nextTag());
      if (!rest_.empty()) takeTag();
    }
    lexemes_.push_back({End, rest_, line_});
    return std::move(lexemes_);
  }

private:
  void take(Lexeme::Kind kind, size_t length) {
    const std::string_view text = rest_.substr(0, length);
    if (text.empty()) return;
    lexemes_.push_back({kind, text, line_});
    line_ += static_cast<int>(std::ranges::count(text, '\n'));
    rest_.remove_prefix(text.size());
  }

  size_t nextTag() const {
    for (size_t at = rest_.find('{'); at != kNowhere && at + 1 < rest_.size(); at = rest_.find('{', at + 1))
      if (std::string_view("{%#").find(rest_[at + 1]) != kNowhere) return at;
    return rest_.size();
  }

  /// The part of the text before a tag that reaches the output.
  std::string_view keptBefore(std::string_view text, std::string_view tag) const {
    if (tag.empty()) return text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0));
    if (tag.substr(2).starts_with('-')) return strippedRight(text);
    if (tag.starts_with("{{") || tag.substr(2).starts_with('+')) return text;
    const size_t lastLine = text.rfind('\n') + 1;
    const size_t offset = source_.size() - rest_.size();
    const bool startsLine = lastLine > 0 || offset == 0 || source_[offset - 1] == '\n';
    return startsLine && strippedRight(text.substr(lastLine)).empty() ? text.substr(0, lastLine) : text;
  }

  void takeText(size_t length) {
    const size_t kept = keptBefore(rest_.substr(0, length), rest_.substr(length)).size();
    take(Text, kept);
    take(DroppedText, length - kept);
  }

  /// `end` is the last three bytes of the tag.
  void dropSpaceAfter(std::string_view end) {
    const bool isBlock = !end.ends_with("}}");
    if (end.starts_with('-'))
      take(DroppedText, rest_.size() - strippedLeft(rest_).size());
    else if (isBlock && !end.starts_with('+') && rest_.starts_with('\n'))
      take(DroppedText, 1);
  }

  void takeTag() {
    static const re2::RE2 kRaw(R"(\{%[-+]?\s*raw\s*-?%\})", re2::RE2::Latin1);
    const size_t opening = rest_.size() > 2 && (rest_[2] == '-' || rest_[2] == '+') ? 3 : 2;
    if (rest_[1] == '#') return takeComment(opening);
    if (const size_t length = matchedLength(rest_, kRaw)) return takeRawBlock(length);
    const bool isStatement = rest_[1] == '%';
    take(isStatement ? StatementStart : OutputStart, opening);
    takeCode(isStatement ? StatementEnd : OutputEnd);
  }

  void takeComment(size_t opening) {
    const size_t end = rest_.find("#}", opening);
    if (end == kNowhere) return take(Unclosed, rest_.size());
    const std::string_view closing = end > opening ? rest_.substr(end - 1, 3) : "#}";
    take(Comment, end + 2);
    dropSpaceAfter(closing);
  }

  void takeRawBlock(size_t opening) {
    static const re2::RE2 kEndRaw(R"((\{%[-+]?\s*endraw\s*[-+]?%\}))", re2::RE2::Latin1);
    re2::StringPiece closing;
    if (!re2::RE2::PartialMatch({rest_.data(), rest_.size()}, kEndRaw, &closing))
      return take(Unclosed, rest_.size());
    take(RawTag, opening);
    if (lexemes_.back().text.ends_with("-%}")) dropSpaceAfter("-%}");
    takeText(closing.data() - rest_.data());
    take(RawTag, closing.size());
    dropSpaceAfter(lexemes_.back().text.substr(closing.size() - 3));
  }

  size_t lengthOfEnd(Lexeme::Kind end) const {
    const std::string_view braces = end == StatementEnd ? "%}" : "}}";
    const bool hasMark = rest_.starts_with('-') || (end == StatementEnd && rest_.starts_with('+'));
    if (hasMark && rest_.substr(1).starts_with(braces)) return 3;
    return rest_.starts_with(braces) ? 2 : 0;
  }

  void takeCode(Lexeme::Kind end) {
    // Within brackets, "}}" closes two dictionaries and not the tag.
    for (int depth = 0; !rest_.empty();) {
      if (const size_t length = depth <= 0 ? lengthOfEnd(end) : 0) {
        take(end, length);
        return dropSpaceAfter(lexemes_.back().text);
      }
      takeItem();
      if (lexemes_.back().kind != Sign) continue;
      if (isAmong(lexemes_.back().text, "( [ {")) ++depth;
      if (isAmong(lexemes_.back().text, ") ] }")) --depth;
    }
  }

  void takeItem() {
    const Character first = firstCharacter(rest_);
    if (isPythonSpace(first.code)) return take(Space, rest_.size() - strippedLeft(rest_).size());
    if (first.code == '"' || first.code == '\'') return takeString();
    if (first.code >= '0' && first.code <= '9') return takeNumber();
    if (!continuesName(first.code))
      return take(Sign, isAmong(rest_.substr(0, 2), "// ** == != >= <=") ? 2 : first.bytes.size());
    size_t length = 0;
    for (const Character character : Characters(rest_)) {
      if (!continuesName(character.code)) break;
      length += character.bytes.size();
    }
    take(Name, length);
  }

  void takeString() {
    for (size_t at = 1; at < rest_.size(); at += rest_[at] == '\\' ? 2 : 1)
      if (rest_[at] == rest_.front()) return take(String, at + 1);
    take(Unclosed, rest_.size());
  }

  void takeNumber() {
    static const re2::RE2 kReal(R"((?i)(?:\d+_)*\d+(?:(?:\.(?:\d+_)*\d+)?e[-+]?(?:\d+_)*\d+|\.(?:\d+_)*\d+))",
                                re2::RE2::Latin1);
    static const re2::RE2 kInteger(
        R"((?i)0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*)", re2::RE2::Latin1);
    // In "rows.0.1" the numbers are two indexes.
    const size_t real = lexemes_.back().text == "." ? 0 : matchedLength(rest_, kReal);
    if (real > 0) return take(Real, real);
    take(Integer, matchedLength(rest_, kInteger));
  }

  std::string_view source_;
  std::string_view rest_;
  int line_ = 1;
  std::vector<Lexeme> lexemes_;
};

}  // namespace

std::vector<Lexeme> lex(std::string_view source) {
  return Lexer(source).run();
}

}  // namespace loupe::jinja
