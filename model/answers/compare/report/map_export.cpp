#include "model/answers/compare/report/map_export.h"

#include <algorithm>
#include <ostream>

#include "model/answers/compare/report/learned_rules.h"
#include "model/answers/export/output_file.h"
#include "model/base/io/digest.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

constexpr std::string_view kSealStart = "# Once this file is edited, --save-map no longer replaces it. ";

/// A last line that tells whether the rest is still as it was written.
std::string sealOf(std::string_view rules) {
  Digest digest;
  digest.add(asBytes(rules));
  return fmt::format("{}{}\n", kSealStart, digest.finish().substr(0, 8));
}

bool isSealed(std::string_view content) {
  const size_t start = content.rfind(kSealStart);
  return start != std::string_view::npos && content.substr(start) == sealOf(content.substr(0, start));
}

std::string withoutSeals(const std::string& rules) {
  std::vector<std::string> lines = linesOfMap(rules);
  std::erase_if(lines, [](const std::string& line) { return line.starts_with(kSealStart); });
  return joined(lines, "\n");
}

void requireWithinLimits(const std::string& text) try {
  limits::kRuleBytes.enforce(text.size());
  limits::kRules.enforce(std::ranges::count_if(linesOfMap(text), [](const std::string& line) {
    return !trimmed(line).empty() && !trimmed(line).starts_with('#');
  }));
} catch (const Error& error) {
  throw Error("the rules were not saved, since they could not be read again: {}", error.what());
}

}  // namespace

void saveLearnedMap(const Comparison& comparison, const std::string& path) {
  const std::string& own = comparison.options.rules;
  const std::string learned = learnedRules(comparison);
  const std::string rules = (own.empty() ? "" : withoutSeals(own) + '\n') +
                            (learned.empty() ? "# Nothing was inferred from the values.\n" : learned);
  const std::string text = rules + sealOf(rules);
  requireWithinLimits(text);
  // A tensor's name may hold what no line can, such as a line break.
  if (const std::string fault = errorIn([&] { readMap(text); }); !fault.empty())
    throw Error("the rules were not saved, since they could not be read again: {}", fault);

  const auto losesNothing = [&](const Path& /*path*/, std::string_view content) {
    return content.size() <= limits::kRuleBytes.most && (isSealed(content) || content == rules);
  };
  writeOutputFile(path, {"a map file just as --save-map wrote it", losesNothing}, {},
                  [&](std::ostream& out) { out << text; });
}

void saveTypedMap(const std::string& text, const std::string& path) {
  requireWithinLimits(text);
  const auto isMap = [](const Path& file, std::string_view /*content*/) {
    return errorIn([&] {
             const std::string older = readMapFile(file.string());
             if (lowerCase(file.extension().string()) != ".map") readMap(older);
           })
        .empty();
  };
  writeOutputFile(path, {"a map file", isMap}, {}, [&](std::ostream& out) { out << text; });
}

}  // namespace loupe
