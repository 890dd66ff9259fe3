#include "model/meaning/families/signature.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/families/rules.h"

namespace loupe {
namespace {

struct LineForm {
  std::string_view keyword;
  /// What the word after it is, unless that is the pattern.
  std::string_view label;
};

/// In the order of SignatureLine::Kind.
constexpr auto kLineForms = std::to_array<LineForm>({{"part", "ROLE "},
                                                     {"sign", ""},
                                                     {"variant", "TITLE "},
                                                     {"serves", "FAMILIES "},
                                                     {"sized", ""},
                                                     {"below", "SIZE "},
                                                     {"modules", ""},
                                                     {"shared", ""},
                                                     {"whole", "TITLE "},
                                                     {"configured", ""},
                                                     {"prefix", "PART "},
                                                     {"row", "TITLE "},
                                                     {"block", "TITLE "}});

SignatureLine lineFrom(const LineForm& form, std::span<const std::string> words) {
  SignatureLine parsed{static_cast<SignatureLine::Kind>(&form - kLineForms.data())};
  const size_t labels = form.label.empty() ? 0 : 1;
  if (words.size() <= labels) throw Error("write '{} {}PATTERN'", form.keyword, form.label);
  if (labels > 0) parsed.label = printable(words.front(), 60);
  parsed.isAbsence = words.size() > labels + 1 && words[labels] == "without";
  words = words.subspan(labels + (parsed.isAbsence ? 1 : 0));
  parsed.pattern = compiledPattern(words.front());
  parsed.axes.assign(words.begin() + 1, words.end());
  for (const std::string& axis : parsed.axes) Release().sizeOf(axis);
  if (parsed.kind == SignatureLine::Kind::Below) Release().sizeOf(parsed.label);
  return parsed;
}

Release releaseFrom(std::span<const std::string> words) {
  Release release{words.front() == "-" ? "" : printable(words.front(), 60)};
  for (const std::string& word : words.subspan(1)) {
    const auto sides = split(word, '=');
    const auto size = sides.size() == 2 ? parseNumber<int>(sides.back()) : std::nullopt;
    if (!size) throw Error("write 'release TITLE NAME=NUMBER...'");
    release.sizes.emplace(sides.front(), *size);
  }
  return release;
}

}  // namespace

std::optional<int64_t> Release::sizeOf(std::string_view formula) const {
  const auto lookUp = [this](std::string_view name) {
    const auto size = sizes.find(name);
    return size == sizes.end() ? std::nullopt : std::optional(Quantity{static_cast<double>(size->second)});
  };
  const auto value = formula == "-" ? std::nullopt : evaluate(formula, lookUp);
  return value && std::abs(value->number) < 1e15 ? std::optional(static_cast<int64_t>(value->number))
                                                 : std::nullopt;
}

bool SignatureLine::matches(std::string_view name) const {
  return re2::RE2::FullMatch({name.data(), name.size()}, *pattern);
}

bool SignatureLine::allows(const Shape& shape, const Release& release) const {
  for (size_t axis = 0; axis < axes.size(); ++axis)
    if (axis >= shape.size() || release.sizeOf(axes[axis]).value_or(shape[axis]) != shape[axis]) return false;
  return true;
}

std::optional<int> SignatureLine::numberIn(std::string_view name) const {
  int number = 0;
  return re2::RE2::FullMatch({name.data(), name.size()}, *pattern, &number) ? std::optional(number)
                                                                            : std::nullopt;
}

bool Signature::read(std::span<const std::string> line) {
  const std::string& keyword = line.front();
  const auto rest = line.subspan(1);
  if (const auto* form = std::ranges::find(kLineForms, keyword, &LineForm::keyword); form != kLineForms.end())
    lines.push_back(lineFrom(*form, rest));
  else if (keyword == "release")
    releases.push_back(releaseFrom(rest));
  else if (keyword == "title" && title.empty())
    title = printable(joined({rest.begin(), rest.end()}, " "), 60);
  else if (keyword == "known_by")
    isKnownByNames = rest.front() == "names";
  else if (keyword == "words")
    words.insert(words.end(), rest.begin(), rest.end());
  else
    return keyword == "title";
  return true;
}

std::vector<const SignatureLine*> Signature::all(SignatureLine::Kind kind) const {
  std::vector<const SignatureLine*> found;
  for (const SignatureLine& parsed : lines)
    if (parsed.kind == kind) found.push_back(&parsed);
  return found;
}

}  // namespace loupe
