#include <algorithm>
#include <iosfwd>
#include <ostream>
#include <ranges>

#include "app/cli/command.h"
#include "app/cli/findings_report.h"
#include "app/cli/text_table.h"
#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/measure/importance.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/relate/lora_export.h"
#include "model/answers/compare/relate/relating.h"
#include "model/answers/compare/report/map_export.h"
#include "model/answers/compare/report/quantise_flags.h"
#include "model/answers/compare/report/report.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/merge/merge_check.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/sizes.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"

namespace loupe::cli {
namespace {

/// Writes the `merge` field.
void writeMerge(JsonWriter& json, const MergeReport& report) {
  json.key("merge").object([&] {
    json.field("correct", report.isCorrect());
    json.field("other_differences", report.otherDifferences);
    const std::optional<MergeReport::Survival> survival = report.survival();
    json.field("survived", survival ? std::optional(survival->share) : std::nullopt);
    json.field("unchanged", survival ? std::optional(survival->unchangedShare) : std::nullopt);
    json.field("advice", unlessEmpty(report.advice()));
    json.objects("targets", report.targets, [&](const TargetMerge& target) {
      json.field("module", target.module);
      json.field("base", unlessEmpty(target.baseName));
      json.field("verdict", nameOf(target.verdict));
      json.field("factor", target.factor);
      json.field("applied_factor", target.appliedFactor);
      json.field("leftover", target.leftover);
      json.field("differs_otherwise", target.differsOtherwise);
      json.field("hint", unlessEmpty(target.obstacle));
    });
  });
}

void printMerge(std::ostream& out, const MergeReport& report) {
  const auto cell = [](std::optional<double> number) { return number ? rounded(*number, 3) : ""; };
  TextTable table("<>>><");
  table.add({"target", "factor", "before rounding", "left over"});
  for (const TargetMerge& target : report.targets)
    table.add({printable(target.baseName.empty() ? target.module : target.baseName), cell(target.factor),
               cell(target.appliedFactor), cell(target.leftover), target.text()});
  table.print(out);
  if (const std::string advice = report.advice(); !advice.empty()) out << '\n' << advice << '\n';
}

CompareOptions optionsFrom(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  CompareOptions options{arguments.amount("atol"),
                         arguments.amount("max-rel-rmse"),
                         arguments.has("strict"),
                         arguments.has("headers-only"),
                         !arguments.has("no-transforms"),
                         arguments.has("unpack") || arguments.has("adapter") || arguments.has("verdict") ||
                             arguments.has("save-lora")};
  options.infers = !arguments.has("no-infer");
  options.ordersByTime = arguments.has("file-times");
  if (const auto path = arguments.text("map")) {
    invocation.setSubject(*path);
    options.rules = readMapFile(*path);
    readMap(options.rules);
  }
  if (const auto path = arguments.text("projector")) options.projector = invocation.open(*path);
  if (const auto path = arguments.text("imatrix")) {
    invocation.setSubject(*path);
    options.importance = std::make_shared<Importance>(*path);
  }
  return options;
}

std::vector<std::string> rowOf(const Pair& pair) {
  std::vector<std::string> row{std::string(statusText(pair.status()))};
  for (const PairSide& side : pair.sides()) {
    row.push_back(side.tensor ? side.label() : "-");
    row.push_back(side.tensor ? printable(side.tensor->dtypeName()) : "");
  }
  const auto cell = [](std::optional<double> number, int digits) {
    return number ? rounded(*number, digits) : "";
  };
  if (pair.difference() && pair.difference()->unequal > 0) {
    row.insert(row.end(), {cell(pair.errorFromA(), 3), cell(pair.usualError, 2),
                           cell(pair.difference()->maxAbs(), 3), cell(pair.difference()->cosine(), 6)});
  }
  row.resize(9);
  std::vector<std::string> notes;
  if (const auto weighted = pair.weightedError()) notes.push_back("weighted " + rounded(*weighted, 3));
  if (pair.status() == PairStatus::OtherShape)
    notes.push_back(
        fmt::format("{} against {}", bracketed(pair.side(kA).shape()), bracketed(pair.side(kB).shape())));
  if (!notesOf(pair).empty()) notes.push_back(notesOf(pair));
  row.push_back(joined(notes, "; "));
  return row;
}

/// Those that are not of one pair.
std::vector<Finding> notesOf(const Comparison& comparison) {
  std::vector<Finding> notes = comparison.sideFiles.findings();
  for (const auto& checkpoint : comparison.checkpoints)
    std::ranges::copy_if(checkpoint->findings, std::back_inserter(notes),
                         [](const Finding& finding) { return finding.code == codes::kPacked; });
  return notes;
}

struct Answer {
  const Comparison& comparison;
  Verdict verdict;
  std::optional<MergeReport> merge;
  std::optional<QuantiseFlags> flags;
  std::optional<SavedLora> lora;

  std::string headline() const { return merge ? merge->headline() : verdict.headline(); }
};

void writeAnswer(const Answer& answer, std::ostream& out) {
  std::vector<Finding> findings = notesOf(answer.comparison);
  if (!answer.merge) std::ranges::copy(answer.verdict.findings, std::back_inserter(findings));
  JsonWriter json(out);
  json.document([&] {
    json.field("headline", answer.headline());
    if (answer.merge) writeMerge(json, *answer.merge);
    if (const auto& flags = answer.flags) {
      json.field("quantise_flags", flags->text);
      json.field("added_bytes", flags->addedBytes);
    }
    if (const auto& lora = answer.lora) {
      json.key("saved_lora").object([&] {
        json.field("rank", lora->rank);
        json.field("targets", lora->targets);
        json.field("held", lora->heldShare);
        json.field("left_out", lora->leftOut);
      });
    }
    writeComparisonFields(answer.comparison, answer.verdict, json);
    writeFindings(json, findings);
  });
}

void printPairs(std::span<const Pair* const> pairs, std::ostream& out) {
  TextTable table("<<<<<>>>><");
  table.add({"status", "A", "", "B", "", "rel_rmse", "usual", "max_abs", "cosine"});
  for (const Pair* pair : pairs) table.add(rowOf(*pair));
  table.print(out);
}

void printKeys(const Comparison& comparison, std::ostream& out) {
  TextTable table("<<<");
  table.add({"key", "A", "B"});
  const std::vector<MetadataDifference> keys = comparison.differingKeys();
  for (const MetadataDifference& key : keys) {
    const auto& values = key.values;
    table.add({printable(key.label()), values[kA] ? summaryText(*values[kA], 40) : "-",
               values[kB] ? summaryText(*values[kB], 40) : "-"});
  }
  if (!keys.empty()) table.print(out << '\n');
}

void printNotes(const Comparison& comparison, std::ostream& out) {
  for (const auto& checkpoint : comparison.checkpoints)
    if (exitCodeFor(checkpoint->findings) != 0)
      printFindings(out << '\n' << printable(checkpoint->path) << " is damaged:", checkpoint->findings);
  printFindings(out, notesOf(comparison));
}

void printTallies(const Account& account, std::ostream& out) {
  TextTable table("<<");
  for (const AccountPart part : kAccountParts)
    if (!account.of(part).isEmpty()) table.add({std::string(titleOf(part)), account.of(part).text()});
  table.print(out);
}

/// A line for each reason, so that a thousand inferred pairs take one.
void printUnchecked(const Account& account, std::ostream& out) {
  constexpr size_t kMostReasons = 12;
  std::map<std::string_view, std::vector<std::string>> byReason;
  for (const UncheckedItem& item : account.unchecked)
    byReason[item.reason].push_back(printable(item.name, 100));
  if (!byReason.empty()) out << "\nNot checked:\n";
  for (const auto& [reason, names] : byReason | std::views::take(kMostReasons))
    out << "  " << someOf(names, 4) << ": " << reason << '\n';
  if (byReason.size() > kMostReasons) out << "  and more, which --json lists\n";
}

void printEveryPair(const Answer& answer, std::ostream& out) {
  const Comparison& comparison = answer.comparison;
  std::vector<const Pair*> pairs(comparison.pairs.size());
  std::ranges::transform(comparison.pairs, pairs.begin(), [](const Pair& pair) { return &pair; });
  printPairs(pairs, out);
  printKeys(comparison, out);
  printNotes(comparison, out);
  if (answer.merge) printMerge(out << '\n', *answer.merge);
  if (!answer.merge) printTallies(answer.verdict.account, out << '\n');
  out << '\n';
  if (!answer.merge && !answer.verdict.statesCounts) out << comparison.counts() << '\n';
  out << answer.headline() << '\n';
}

bool isProblem(const Pair& pair) {
  if (pair.alteration) return false;
  return pair.suspicion || pair.mistake() != nullptr || (pair.differs() && !pair.usualError) ||
         pair.status() == PairStatus::OtherShape;
}

/// The account, and only the pairs that are problems.
void printVerdict(const Answer& answer, std::ostream& out) {
  constexpr size_t kMostPairs = 10;
  printTallies(answer.verdict.account, out);
  std::vector<const Pair*> problems;
  for (const Pair& pair : answer.comparison.pairs)
    if (isProblem(pair)) problems.push_back(&pair);
  if (!problems.empty())
    printPairs(std::span(problems).first(std::min(problems.size(), kMostPairs)), out << '\n');
  if (problems.size() > kMostPairs)
    out << "and " << groupDigits(std::ssize(problems) - kMostPairs)
        << " more; without --verdict, all are listed\n";
  printNotes(answer.comparison, out);
  printUnchecked(answer.verdict.account, out);
  out << '\n' << answer.headline() << '\n';
}

void printFlags(const QuantiseFlags& flags, std::ostream& out) {
  if (flags.text.empty())
    out << "\nNo tensor of a quantised GGUF can be made finer for that size\n";
  else
    out << "\nFor " << humanBytes(flags.addedBytes) << " more, give llama-quantize these flags:\n"
        << flags.text << '\n';
}

std::optional<int64_t> budgetIn(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.text("spend");
  if (!text) return std::nullopt;
  if (arguments.has("headers-only"))
    throw UsageError("--spend needs the values, so it does not go with --headers-only");
  const std::optional<int64_t> bytes = parseLargeBytes(*text);
  if (!bytes) throw UsageError("--spend takes a size, such as 2MiB or 500MB");
  return bytes;
}

void refuseClashingFlags(const Arguments& arguments, const CompareOptions& options) {
  if (arguments.has("adapter") &&
      (options.headersOnly || arguments.has("match") || !options.appliesTransforms))
    throw UsageError(
        "--adapter needs every value, so it does not go with --headers-only, --match or --no-transforms");
  if (options.headersOnly && (arguments.has("verdict") || arguments.has("save-map")))
    throw UsageError("--verdict and --save-map need the values, so they do not go with --headers-only");
  if (arguments.count("rank", kHighestSavedRank) && !arguments.has("save-lora"))
    throw UsageError("--rank needs --save-lora");
  if (!options.infers && arguments.has("save-map"))
    throw UsageError("--save-map saves what is inferred, so it does not go with --no-infer");
}

void report(const Answer& answer, void (*printText)(const Answer&, std::ostream&), Invocation& invocation) {
  if (invocation.wantsJson()) return writeAnswer(answer, invocation.out());
  printText(answer, invocation.out());
  if (answer.flags) printFlags(*answer.flags, invocation.out());
  if (answer.lora) invocation.out() << "\nSaved " << answer.lora->text() << '\n';
}

std::optional<SavedLora> saveLoraIfAsked(const Comparison& comparison, Invocation& invocation) {
  const std::optional<std::string> folder = invocation.arguments().text("save-lora");
  if (!folder) return std::nullopt;
  const std::optional<int> given = invocation.arguments().count("rank", kHighestSavedRank);
  const std::optional<int64_t> rank = given ? std::optional<int64_t>(*given) : suggestedRankOf(comparison);
  if (!rank && obstacleToLora(comparison).empty())
    throw UsageError("the change is not of low rank, so --save-lora needs --rank");
  return saveLora(comparison, rank.value_or(1), *folder, invocation.work());
}

int exitCodeOf(const Answer& answer, const Arguments& arguments) {
  if (answer.merge) return answer.merge->isCorrect() ? 0 : 1;
  if (arguments.has("verdict")) return answer.verdict.isSound() ? 0 : 1;
  // Reordered layers are each identical to their origins.
  const Comparison& comparison = answer.comparison;
  return comparison.isRelationKnown() || std::ranges::any_of(comparison.pairs, &Pair::differs) ? 1 : 0;
}

int runCompare(Invocation& invocation) {
  CompareOptions options = optionsFrom(invocation);
  const Arguments& arguments = invocation.arguments();
  const auto adapterPath = arguments.text("adapter");
  refuseClashingFlags(arguments, options);
  const std::optional<int64_t> budget = budgetIn(arguments);
  const ModelPair models{invocation.open(arguments.operands()[kA]),
                         invocation.open(arguments.operands()[kB])};
  const auto adapter = adapterPath ? std::optional(examine(invocation.open(*adapterPath))) : std::nullopt;
  const AdapterFit fit = adapter ? fitAdapter(*adapter, models[kA]) : AdapterFit();
  invocation.setSubject(joined(invocation.arguments().operands(), " or "));
  Comparison comparison = pairModels(models, std::move(options), invocation.work());
  comparison.isPartial = arguments.has("match");
  invocation.keepMatching(comparison.pairs, [&](const Pair& pair) {
    return std::ranges::any_of(pair.sides(), [&](const PairSide& side) {
      return side.tensor && invocation.matches(side.tensor->name);
    });
  });
  measureAndJudge(comparison, invocation.work());
  if (const auto path = arguments.text("save-map")) {
    invocation.setSubject(*path);
    saveLearnedMap(comparison, *path);
  }
  const bool isThorough = arguments.has("thorough") || arguments.has("save-lora");
  const Coverage coverage = isThorough ? Coverage::EveryTensor : Coverage::FewOfEachRole;
  if (!adapter) relate(comparison, coverage, invocation.work());
  if (adapter) printFindings(invocation.err(), adapter->model->sideFiles().faults());
  Answer answer{comparison, verdictOf(comparison)};
  if (adapter) answer.merge = checkMerge(*adapter, fit, comparison, invocation.work());
  if (budget) answer.flags = quantiseFlagsWithin(comparison, *budget);
  answer.lora = saveLoraIfAsked(comparison, invocation);
  const bool wantsVerdict = arguments.has("verdict") && !answer.merge;
  report(answer, wantsVerdict ? printVerdict : printEveryPair, invocation);
  return exitCodeOf(answer, arguments);
}

}  // namespace

Command compareCommand() {
  return {"compare",
          "A B",
          "Say whether B kept the model in A, and measure each pair of tensors",
          {{"atol", "X", "call a pair close if no value differs by more than X"},
           {"max-rel-rmse", "X", "call a pair close if its relative RMSE is at most X"},
           {"map", "FILE", "rules that pair names, before the built-in ones"},
           {"no-transforms", "", "do not apply the built-in conversions' transforms"},
           {"strict", "", "dtypes and dimensions of size 1 must agree too"},
           {"headers-only", "", "compare names and shapes, and read no values"},
           {"adapter", "PATH", "say whether B is A with this LoRA merged into it; implies --unpack"},
           {"unpack", "", "take packed weights as the values that they stand for"},
           kMatchFlag,
           {"verdict", "",
            "list only the problems, and exit 0 for identical, faithful or traced; implies --unpack"},
           {"no-infer", "", "pair by names and rules alone, and not by values"},
           {"save-map", "FILE", "write the rules that were inferred, as --map reads them"},
           {"projector", "PATH", "take this projector together with the GGUF model"},
           {"imatrix", "FILE", "also weight each error by this imatrix (importance matrix) of llama-imatrix"},
           {"file-times", "", "order folders of activations by the times of their files"},
           {"spend", "SIZE", "give the flags for llama-quantize that gain most from this many more bytes"},
           {"thorough", "", "for a relative: rank the change of every weight, and list the tokens that moved",
            true},
           {"save-lora", "FOLDER", "for a relative: write B - A as an adapter that PEFT loads", true},
           {"rank", "N", "give that adapter this rank, in place of the one that was found", true}},
          runCompare};
}

}  // namespace loupe::cli
