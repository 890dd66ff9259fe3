#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Of several, such as an encoder's and a decoder's, the one with the most rows.
std::optional<TensorId> tallestMatrix(const Examination& examined, ModuleKind kind) {
  std::optional<TensorId> tallest;
  for (const TensorId id : examined.checkpoint->allTensors()) {
    const TensorInfo& tensor = examined.tensor(id);
    if (tensor.shape.size() != 2 || tensor.shape[1] == 1 || tensor.count() == 0 ||
        examined.roles.kindOf(id) != kind)
      continue;
    if (!tallest || tensor.shape[0] > examined.tensor(*tallest).shape[0]) tallest = id;
  }
  return tallest;
}

struct TokenCount {
  int64_t tokens;
  std::string origin;

  std::string text() const { return fmt::format("{} has {}", origin, plural(tokens, "token")); }
};

/// A text model may share its tokenizer with a sibling that sees or hears.
bool onlyUnusedTokensLackRows(const Examination& examined, int64_t rows,
                              const std::vector<TokenCount>& counts) {
  constexpr int64_t kMostPlaceholders = 4;
  const std::optional<Tokenizer>& tokenizer = examined.tokenizer;
  if (!tokenizer || examined.checkpoint->isGguf() || tokenizer->size - rows > kMostPlaceholders ||
      (counts.size() > 1 && counts.back().tokens > rows))
    return false;
  for (int64_t id = rows; id < tokenizer->size; ++id)
    if (!facts("tokens", "stand for pictures or sound").matches(tokenizer->at(id).text)) return false;
  return true;
}

void checkRows(Examination& examined, const TensorInfo& tensor, const std::vector<TokenCount>& counts) {
  const auto isExplained = [&](const Finding& finding) {
    return finding.tensor == tensor.name && finding.code == codes::kConfigMismatch &&
           tensor.shape[1] > tensor.shape[0];
  };
  if (counts.empty() || std::ranges::any_of(examined.findings, isExplained)) return;
  const int64_t rows = tensor.shape[0];
  const auto [fewest, most] = std::ranges::minmax(counts, {}, &TokenCount::tokens);
  if (rows < most.tokens && onlyUnusedTokensLackRows(examined, rows, counts)) {
    examined.findings.push_back(
        {codes::kVocabMismatch.as(Severity::Note),
         fmt::format(
             "it has {}, and {}; the rest stand for pictures or sound, which this model does not take",
             plural(rows, "row"), most.text()),
         tensor.name});
  } else if (rows < most.tokens) {
    examined.findings.push_back({codes::kVocabMismatch,
                                 fmt::format("it has {}, but {}, so the ids from {} on have no row",
                                             plural(rows, "row"), most.text(), rows),
                                 tensor.name});
  } else if (rows > fewest.tokens) {
    examined.findings.push_back(
        {codes::kPaddedVocabulary,
         fmt::format("it has {} and {}; the rest is padding", plural(rows, "row"), fewest.text()),
         tensor.name});
  }
}

bool areOneTensor(const TensorInfo& a, const TensorInfo& b) {
  return a.storage && a.storage == b.storage && a.file == b.file && a.sourceOffset == b.sourceOffset;
}

}  // namespace

void checkVocabulary(Examination& examined) {
  const Settings& given = examined.settings;
  const auto embeddingNumber = examined.embedding = tallestMatrix(examined, ModuleKind::TokenEmbedding);
  if (!embeddingNumber) return;
  const TensorInfo& embedding = examined.tensor(*embeddingNumber);
  const auto outputNumber = examined.output = tallestMatrix(examined, ModuleKind::OutputHead);

  std::vector<TokenCount> counts;
  if (examined.tokenizer) counts.push_back({examined.tokenizer->size, examined.tokenizer->origin});
  if (const auto size = given.size(Size::Vocabulary))
    counts.push_back({size->value, fmt::format("{} in {}", size->source, given.origin())});
  checkRows(examined, embedding, counts);

  if (!outputNumber) {
    if (given.tiesOutput() && !isIncomplete(*examined.checkpoint))
      examined.findings.push_back({codes::kTiedWeights,
                                   "there is no output head, so a loader uses this embedding for it",
                                   embedding.name});
    return;
  }
  const TensorInfo& output = examined.tensor(*outputNumber);
  if (areOneTensor(embedding, output)) {
    examined.findings.push_back({codes::kTiedWeights,
                                 fmt::format("it is the embedding, {}", printable(embedding.name, 200)),
                                 output.name});
  } else if (examined.expectedShapes[*outputNumber]) {
    // Outside the known families, a head may predict fewer tokens, or something else.
    checkRows(examined, output, counts);
  }
}

}  // namespace loupe
