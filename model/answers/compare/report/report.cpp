#include "model/answers/compare/report/report.h"

#include <ostream>

#include "model/answers/compare/judge/losses.h"
#include "model/answers/compare/judge/relation_text.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/export/csv.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::array kSideNames{"a", "b"};
constexpr std::array kMeasureNames{"max_abs", "rmse", "rel_rmse", "cosine", "usual_rel_rmse"};

std::array<std::optional<double>, kMeasureNames.size()> measuresOf(const Pair& pair) {
  const std::optional<Difference> difference = pair.differenceFromA();
  if (!difference) return {};
  return {difference->maxAbs(), difference->rmse(), difference->relativeRmse(), difference->cosine(),
          pair.usualError};
}

void writePair(JsonWriter& json, const Pair& pair) {
  for (const size_t side : {kA, kB}) {
    const TensorInfo* tensor = pair.side(side).tensor;
    json.field(kSideNames[side], tensor ? std::optional(tensor->name) : std::nullopt);
  }
  json.field("status", statusName(pair.status()));
  json.field("paired_by", unlessEmpty(std::string(nameOf(pair.pairedBy))));
  json.field("transforms", transformTextsOf(pair));
  json.field("hint", unlessEmpty(hintOf(pair)));
  json.field("suspicion", unlessEmpty(suspicionOf(pair)));
  json.field("caveat", unlessEmpty(caveatOf(pair)));
  for (size_t i = 0; const auto& measure : measuresOf(pair)) json.field(kMeasureNames[i++], measure);
  json.field("weighted_rel_rmse", pair.weightedError());
  const RoundingSurvey* survey = pair.survey();
  const int64_t groups = survey ? survey->groups : 0;
  json.field("sampled_groups", groups);
  json.field("reversed_share", groups > 0 ? std::optional(survey->reversedShare()) : std::nullopt);
  const Alteration alteration = pair.alteration.value_or(Alteration());
  const RankEstimate rank = alteration.rank.value_or(RankEstimate());
  json.field("rank", rank.kind == RankEstimate::Kind::Exact ? std::optional(rank.rank) : std::nullopt);
  json.field("removed_share", alteration.removedShare);
}

void writeRelation(JsonWriter& json, const Relation& relation, const Comparison& comparison) {
  json.field("kind", unlessEmpty(nameOf(relation.kind())));
  json.key("kinds").array([&] {
    for (const Relation::Kind kind : relation.kinds()) json.value(nameOf(kind));
  });
  json.field("message", relationSentence(comparison));
  json.field("change", relation.training ? std::optional(relation.training->change) : std::nullopt);
  const auto& update = relation.update;
  json.field("rank", update && !update->isBound ? std::optional(update->rank) : std::nullopt);
  json.field("least_rank", update && update->isBound ? std::optional(update->rank) : std::nullopt);
  json.field("layers",
             relation.layers.empty() ? std::nullopt : std::optional(relation.layers.front().origins));
  json.objects("stacks", relation.layers, [&](const LayerOrigins& stack) {
    json.field("name", stack.stack);
    json.field("layers", stack.origins);
  });
  json.field("added_tokens", relation.tokens.value_or(TokenChanges()).added);
  json.objects("moved_tokens", relation.movedTokens, [&](const MovedToken& token) {
    json.field("id", token.id);
    json.field("text", token.text);
    json.field("change", token.change);
  });
  json.field("changed_matrices", relation.changedMatrices);
  json.field("sampled_matrices", relation.sampledMatrices);
}

void writeAccount(JsonWriter& json, const Account& account) {
  json.key("account").object([&] {
    for (const AccountPart part : kAccountParts) {
      const AccountTally& tally = account.of(part);
      json.key(lowerCase(titleOf(part))).object([&] {
        json.field("kept", tally.kept);
        json.field("harmless", tally.harmless);
        json.field("changed", tally.changed);
        json.field("unchecked", tally.unchecked);
      });
    }
  });
  json.objects("unchecked", account.unchecked, [&](const UncheckedItem& item) {
    json.field("item", item.name);
    json.field("reason", item.reason);
  });
}

std::string hintWithCaveat(const Pair& pair) {
  std::vector parts{caveatOf(pair), hintOf(pair)};
  std::erase(parts, "");
  return joined(parts, "; ");
}

}  // namespace

void writeComparisonJson(const Comparison& comparison, std::ostream& out) {
  JsonWriter json(out);
  json.document([&] {
    const Verdict verdict = verdictOf(comparison);
    json.field("headline", verdict.headline());
    writeComparisonFields(comparison, verdict, json);
  });
}

void writeComparisonFields(const Comparison& comparison, const Verdict& verdict, JsonWriter& json) {
  json.field("verdict", unlessEmpty(std::string(verdict.name())));
  json.field("counts", comparison.counts());
  json.field("rel_rmse", overallErrorOf(comparison));
  json.field("weighted_rel_rmse", overallWeightedErrorOf(comparison));
  writeAccount(json, verdict.account);
  json.key("relation");
  if (const auto& relation = comparison.relation)
    json.object([&] { writeRelation(json, *relation, comparison); });
  else
    json.null();
  const auto& divergence = comparison.divergence;
  const auto jump = divergence ? divergence->jump : std::nullopt;
  json.field("only_layer_known", divergence && jump && !divergence->onlyLayer.empty());
  json.field("first_divergence",
             jump ? std::optional(comparison.pairs[*jump].side(kA).tensor->name) : std::nullopt);
  json.objects("pairs", comparison.pairs, [&](const Pair& pair) { writePair(json, pair); });
  const auto writeDifference = [&](const MetadataDifference& difference) {
    json.field("key", difference.label());
    for (const size_t side : {kA, kB}) {
      const auto& value = difference.values[side];
      json.key(kSideNames[side]).metadata(value ? *value : MetadataValue());
    }
  };
  json.objects("metadata", comparison.metadata, writeDifference);
  json.objects("side_files", comparison.sideFiles.keys, writeDifference);
}

void writeComparisonCsv(const Comparison& comparison, std::ostream& out) {
  out << "a,a_dtype,a_shape,b,b_dtype,b_shape,status,transforms,hint,suspicion,"
      << joined({kMeasureNames.begin(), kMeasureNames.end()}, ",") << ",paired_by,weighted_rel_rmse"
      << kCsvLineEnd;
  for (const Pair& pair : comparison.pairs) {
    for (const PairSide& side : pair.sides()) {
      out << csvCell(side.tensor ? printable(side.tensor->name) : "") << ',';
      out << csvCell(side.tensor ? printable(side.tensor->dtypeName()) : "") << ',';
      out << csvCell(side.tensor ? bracketed(side.tensor->shape) : "") << ',';
    }
    for (const std::string& text :
         {std::string(statusName(pair.status())), joined(transformTextsOf(pair), " "), hintWithCaveat(pair),
          suspicionOf(pair)})
      out << csvCell(text) << ',';
    std::vector<std::string> numbers;
    for (const auto& measure : measuresOf(pair)) numbers.push_back(measure ? exactText(*measure) : "");
    const std::optional<double> weighted = pair.weightedError();
    out << joined(numbers, ",") << ',' << nameOf(pair.pairedBy) << ','
        << (weighted ? exactText(*weighted) : "") << kCsvLineEnd;
  }
}

}  // namespace loupe
