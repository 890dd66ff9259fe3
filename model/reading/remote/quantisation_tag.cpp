#include "model/reading/remote/quantisation_tag.h"

#include <re2/re2.h>
#include <algorithm>
#include <ranges>

#include "model/base/facts/facts.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// A whole model or its first part, and no projector, draft model or importance matrix.
bool opensModel(const std::string& path) {
  static const re2::RE2 kLaterPart(R"(-0*(?:[2-9]|[1-9]\d+)-of-\d+\.gguf$)", re2::RE2::Latin1);
  const std::string name = lowerCase(Path(path).filename().string());
  return name.ends_with(".gguf") && !re2::RE2::PartialMatch(name, kLaterPart) &&
         !facts("files", "companions of a GGUF").matches(name);
}

/// As a whole word, so that F16 does not name a BF16 file, nor Q4_K a Q4_K_M one.
bool hasTag(const std::string& path, const std::string& tag) {
  const re2::RE2 word("(?i)(^|[-./])" + re2::RE2::QuoteMeta(tag) + "([-./]|$)", re2::RE2::Latin1);
  return re2::RE2::PartialMatch(path, word);
}

}  // namespace

std::string fileWithTag(const HubListing& listing, const std::string& tag) {
  std::vector<std::string> models;
  std::ranges::copy_if(std::views::keys(listing.files), std::back_inserter(models), opensModel);
  if (models.empty()) throw Error("the tag {} names a GGUF, but the repository has none", printable(tag));
  std::vector<std::string> tagged;
  std::ranges::copy_if(models, std::back_inserter(tagged),
                       [&](const std::string& path) { return hasTag(path, tag); });
  if (tagged.size() == 1) return tagged.front();

  std::string message =
      fmt::format("{} GGUF has the tag {}; name one of these files:", tagged.empty() ? "no" : "more than one",
                  printable(tag));
  for (const std::string& path : tagged.empty() ? models : tagged) message += "\n  " + printable(path);
  throw Error(message);
}

}  // namespace loupe
