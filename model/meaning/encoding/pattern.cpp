#include "model/meaning/encoding/pattern.h"

#include <oniguruma.h>
#include <array>
#include <mutex>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"

namespace loupe {
namespace {

const OnigUChar* bytesAt(std::string_view text, size_t offset) {
  return reinterpret_cast<const OnigUChar*>(text.data()) + offset;
}

/// For the places of a match and its groups.
auto newRegion() {
  const auto free = [](OnigRegion* region) { onig_region_free(region, 1); };
  std::unique_ptr<OnigRegion, decltype(free)> region(onig_region_new());
  if (!region) throw std::bad_alloc();
  return region;
}

/// Oniguruma keeps tables that compiling fills in.
std::mutex& compilingLock() {
  static std::mutex lock;
  [[maybe_unused]] static const int kInitialised = [] {
    std::array encodings{ONIG_ENCODING_UTF8};
    return onig_initialize(encodings.data(), encodings.size());
  }();
  return lock;
}

}  // namespace

Pattern::Pattern(std::string_view expression) {
  limits::kPatternBytes.enforce(expression.size());
  const std::string valid = asValidUtf8(expression);
  const std::scoped_lock lock(compilingLock());
  OnigRegex compiled = nullptr;
  OnigErrorInfo details{};
  const int status = onig_new(&compiled, bytesAt(valid, 0), bytesAt(valid, valid.size()), ONIG_OPTION_NONE,
                              ONIG_ENCODING_UTF8, ONIG_SYNTAX_DEFAULT, &details);
  if (status != ONIG_NORMAL) {
    std::array<OnigUChar, ONIG_MAX_ERROR_MESSAGE_LEN> message{};
    const int length = onig_error_code_to_str(message.data(), status, &details);
    throw Error("the pattern {} is faulty: {}", printable(valid, 60),
                printable(std::string(message.begin(), message.begin() + length)));
  }
  compiled_.reset(compiled, onig_free);
}

Pattern Pattern::ofText(std::string_view text) {
  std::string expression;
  for (const Character character : Characters(text))
    expression += fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(character.code));
  return Pattern(expression);
}

void Pattern::forEachMatch(std::string_view text, const std::function<void(std::string_view)>& visit) const {
  // A pattern comes from a file, and may backtrack without end. Those in use go back a few times for each
  // byte.
  constexpr size_t kFreeRetries = 100'000;
  constexpr size_t kRetriesPerByte = 50;
  if (text.empty()) return;
  const std::unique_ptr<OnigMatchParam, decltype(&onig_free_match_param)> bounds(onig_new_match_param(),
                                                                                 onig_free_match_param);
  const auto region = newRegion();
  if (!bounds) throw std::bad_alloc();
  const size_t retries = kFreeRetries + kRetriesPerByte * text.size();
  onig_set_retry_limit_in_match_of_match_param(bounds.get(), retries);
  onig_set_retry_limit_in_search_of_match_param(bounds.get(), retries);

  const OnigUChar* end = bytesAt(text, text.size());
  std::optional<size_t> lastEnd;
  for (size_t from = 0; from <= text.size();) {
    const int start = onig_search_with_param(compiled_.get(), bytesAt(text, 0), end, bytesAt(text, from), end,
                                             region.get(), ONIG_OPTION_NONE, bounds.get());
    if (start == ONIG_MISMATCH) return;
    if (start < 0) throw Error("a pattern of the tokenizer passes the limit on backtracking");
    const auto stop = static_cast<size_t>(region->end[0]);
    // An empty match at the end of the last one does not count.
    if (lastEnd == stop) {
      from += from < text.size() ? firstCharacter(text.substr(from)).bytes.size() : 1;
      continue;
    }
    const size_t first = std::clamp<size_t>(region->beg[0], from, stop);
    visit(text.substr(first, stop - first));
    lastEnd = from = stop;
  }
}

std::string Pattern::replaceAll(std::string_view text, std::string_view with) const {
  std::string result;
  std::string_view rest = text;
  forEachMatch(text, [&](std::string_view match) {
    const auto skipped = static_cast<size_t>(match.data() - rest.data());
    result.append(rest.substr(0, skipped)).append(with);
    limits::kNormalisedBytes.enforce(result.size());
    rest.remove_prefix(skipped + match.size());
  });
  return result.append(rest);
}

std::optional<std::string> Pattern::replaceFirst(std::string_view text, std::string_view with) const {
  const auto region = newRegion();
  const OnigUChar* start = bytesAt(text, 0);
  const OnigUChar* end = bytesAt(text, text.size());
  if (onig_search(compiled_.get(), start, end, start, end, region.get(), ONIG_OPTION_NONE) < 0)
    return std::nullopt;

  std::string result(text.substr(0, region->beg[0]));
  for (size_t at = 0; at < with.size(); ++at) {
    const auto group = with[at] == '\\' ? parseNumber<int>(with.substr(at + 1, 1)) : std::nullopt;
    if (!group) {
      result += with[at];
      continue;
    }
    ++at;
    if (*group < region->num_regs && region->beg[*group] >= 0)
      result += text.substr(region->beg[*group], region->end[*group] - region->beg[*group]);
  }
  return result.append(text.substr(region->end[0]));
}

}  // namespace loupe
