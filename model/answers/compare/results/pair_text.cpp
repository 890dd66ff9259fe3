#include "model/answers/compare/results/pair_text.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/results/places.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

using Step = Transform::Kind;

struct StatusWords {
  std::string_view name;
  std::string_view text;
};

/// In the order of PairStatus.
constexpr auto kStatusWords = std::to_array<StatusWords>({{"identical", "identical"},
                                                          {"close", "close"},
                                                          {"changed", "changed"},
                                                          {"same_shape", "same shape"},
                                                          {"shape", "other shape"},
                                                          {"dtype", "other dtype"},
                                                          {"only_a", "only in A"},
                                                          {"only_b", "only in B"},
                                                          {"explained", "explained"},
                                                          {"unreadable", "unreadable"}});

std::string_view letterOf(size_t side) {
  return side == kA ? "A" : "B";
}

std::string joinedIfAny(std::vector<std::string> parts) {
  std::erase(parts, "");
  return joined(parts, "; ");
}

struct MistakeWords {
  std::string hint;
  std::string deed;
};

std::string_view afterTransforms(const Match& match) {
  return match.hasTransforms() ? "after the transforms, " : "";
}

MistakeWords wordsForOffset(double offset, const Match& match) {
  const std::string amount = rounded(std::abs(offset), 3);
  const bool isRaised = offset > 0;
  const bool isBAbove = isRaised == (match.sourceSide == kA);
  std::string hint = fmt::format("{}B is A {} {}", afterTransforms(match), isBAbove ? '+' : '-', amount);
  const bool isOffByOne = std::abs(std::abs(offset) - 1) < 0.0005;
  if (match.source.hasTransform(Step::Add) && isOffByOne)
    return {std::move(hint), isRaised ? "raised by 1 twice" : "not raised by 1"};
  return {std::move(hint), fmt::format("{} by {}", isRaised ? "raised" : "lowered", amount)};
}

MistakeWords wordsForFactor(double factor, const Match& match) {
  const double fromAToB = match.sourceSide == kA ? factor : 1 / factor;
  return {fmt::format("{}B is A times {}", afterTransforms(match), rounded(fromAToB, 4)),
          "multiplied by " + rounded(factor, 4)};
}

MistakeWords wordsForShuffle(const Mistake& mistake, const Match& match) {
  const Transform& shuffle = mistake.step;
  const PairSide& shuffled = mistake.isStepOfConverted ? match.converted : match.source;
  if (shuffle.kind == Step::Transpose) {
    if (shuffled.hasTransform(Step::Transpose)) return {"the transpose was forgotten", "not transposed"};
    return {"B is A transposed", "transposed"};
  }
  if (shuffle.kind == Step::Swap) {
    if (shuffled.hasTransform(Step::Swap))
      return {"the swap of its halves, the scale and the shift, was forgotten",
              "left with the halves unswapped"};
    return {"B is A with its halves swapped", "stored with the halves swapped"};
  }

  const bool isRotary = shuffle.kind == Step::Permute || shuffle.kind == Step::Unpermute;
  const bool undoes = shuffle.kind == Step::Unpermute || shuffle.kind == Step::Ungroup;
  const std::string_view what =
      isRotary ? "the rotary permutation of the rows" : "the regrouping of Q, K and V";
  const std::string_view deed = isRotary ? "permuted" : "regrouped";
  if (shuffled.hasTransform(isRotary ? Step::Permute : Step::Regroup)) {
    if (undoes) return {fmt::format("{} was forgotten", what), fmt::format("not {}", deed)};
    return {fmt::format("{} was done twice", what), fmt::format("{} twice", deed)};
  }
  // If the step has to be undone on a side, it was done to that side. Otherwise it was done to the other.
  const size_t shuffledSide = mistake.isStepOfConverted ? 1 - match.sourceSide : match.sourceSide;
  const size_t doneTo = undoes ? shuffledSide : 1 - shuffledSide;
  return {
      fmt::format("{} was done to {} only ({})", what, letterOf(doneTo), plural(shuffle.whole(0), "head")),
      fmt::format("wrongly {}", deed)};
}

MistakeWords wordsForForgotten(const Transform& step) {
  std::string hint = step.text() + " was forgotten";
  if (step.kind == Step::Reorder) return {std::move(hint), "not put in ggml's order of heads"};
  if (step.kind == Step::NegExp) return {std::move(hint), "not turned into -exp of the source"};
  return {std::move(hint), "not permuted"};
}

std::string hintForMisplaced(const PairSide& held, const Match& match) {
  const bool isOtherPiece = held.tensor == match.source.tensor;
  // A hint stands beside B's name.
  return fmt::format("{} holds the values of {}", match.sourceSide == kA ? "this" : "A",
                     isOtherPiece ? held.label() : placeInModel(*held.tensor, {}));
}

MistakeWords wordsFor(const Mistake& mistake, const Match& match) {
  switch (mistake.kind) {
    case Mistake::Kind::Offset: return wordsForOffset(mistake.amount, match);
    case Mistake::Kind::Factor: return wordsForFactor(mistake.amount, match);
    case Mistake::Kind::ConvertedIsZero:
      return {fmt::format("{} is all zeros", letterOf(1 - match.sourceSide)), "left as zeros"};
    case Mistake::Kind::Shuffle: return wordsForShuffle(mistake, match);
    case Mistake::Kind::ForgottenStep: return wordsForForgotten(mistake.step);
    case Mistake::Kind::Misplaced: break;
  }
  return {hintForMisplaced(mistake.heldInstead, match)};
}

std::string hintFromHeaders(const Match& match) {
  if (match.kind == Match::Kind::MayBeTied)
    return fmt::format("presumably a tied copy of {}", printable(match.tiedTo->name, 200));
  if (match.kind != Match::Kind::Damaged) return match.note;
  const size_t damaged = match.side(kA).tensor->fault ? kA : kB;
  return fmt::format("in {}, {}", letterOf(damaged), match.side(damaged).tensor->fault->message);
}

/// For a pair with both sides and no known mistake.
std::string hintFromValues(const Pair& pair) {
  const Difference* difference = pair.difference();
  const Shape before = withoutOnes(pair.source.shape());
  if (!difference) {
    const bool areTransposes = before.size() == 2 && reversed(before) == withoutOnes(pair.converted.shape());
    return pair.note.empty() && areTransposes ? "the shapes are each other's transpose" : pair.note;
  }
  if (elementCount(before) != elementCount(pair.converted.shape()))
    return fmt::format("the measures cover the {} that both have",
                       plural(pair.commonShape().value_or(before).front(), "row"));
  const bool isSourceZero =
      pair.differs() && difference->referenceSquares == 0 && difference->otherSquares > 0;
  return isSourceZero ? fmt::format("{} is all zeros", letterOf(pair.sourceSide)) : pair.note;
}

std::string timesText(double ratio) {
  return ratio >= 10 && ratio < 1e9 ? groupDigits(std::llround(ratio)) : rounded(ratio, 2);
}

}  // namespace

std::string_view statusName(PairStatus status) {
  return kStatusWords[static_cast<size_t>(status)].name;
}

std::string_view statusText(PairStatus status) {
  return kStatusWords[static_cast<size_t>(status)].text;
}

std::string_view nameOf(PairedBy by) {
  constexpr auto kNames = std::to_array<std::string_view>({"", "name", "rule", "rule", "values"});
  return kNames[static_cast<size_t>(by)];
}

std::vector<std::string> transformTextsOf(const Pair& pair) {
  std::vector<std::string> texts;
  for (const PairSide& side : pair.sides())
    for (const Transform& transform : side.transforms) texts.push_back(transform.text());
  return texts;
}

std::string caveatOf(const Pair& pair) {
  std::vector<std::string> parts;
  for (const size_t side : {kA, kB}) {
    const TensorInfo* tensor = pair.side(side).tensor;
    if (tensor && !tensor->caveat.empty())
      parts.push_back(fmt::format("{}: {}", letterOf(side), tensor->caveat));
  }
  return joined(parts, "; ");
}

std::string hintOf(const Pair& pair) {
  if (!pair.measurement) return hintFromHeaders(pair);
  if (const Mistake* mistake = pair.mistake()) return wordsFor(*mistake, pair).hint;
  switch (pair.measurement->kind) {
    case Measurement::Kind::Unreadable: return pair.measurement->failure;
    case Measurement::Kind::IdenticalByHash: return "not read, since the Hub gives one hash for both files";
    case Measurement::Kind::TiedCopy:
      return fmt::format("a tied copy of {}", printable(pair.tiedTo->name, 200));
    case Measurement::Kind::NoTiedCopy:
      if (!isOutputHead(pair.mainSide().tensor->name)) return {};
      return fmt::format("it is no copy of {}, so the weights are not tied",
                         printable(pair.tiedTo->name, 200));
    default: return hintFromValues(pair);
  }
}

std::string suspicionOf(const Pair& pair) {
  if (!pair.suspicion || pair.alteration) return {};
  const double amount = pair.suspicion->amount;
  switch (pair.suspicion->kind) {
    case Suspicion::Kind::NotFinite:
      return fmt::format("NaN or Inf on one side only, in {}",
                         plural(pair.difference()->unequalNotFinite, "place"));
    case Suspicion::Kind::AboveUsual:
      return fmt::format("{} times the usual error of these dtypes", timesText(amount));
    case Suspicion::Kind::PartlyDamaged: return damageText(pair, "");
    case Suspicion::Kind::ScaledRow: return fmt::format("one row is {} times its source", rounded(amount, 3));
    case Suspicion::Kind::OtherSize:
      return fmt::format("it is {} times as large in B as in A", rounded(amount, 3));
    case Suspicion::Kind::OutOfOrder:
      return fmt::format(
          "it is no rounding of its source: values have changed places in {}% of a sample of groups",
          rounded(100 * amount, 2));
    case Suspicion::Kind::AbovePeers:
      return fmt::format("{} times the error of this role in other layers", timesText(amount));
    case Suspicion::Kind::OthersAreExact:
      return fmt::format("other {} pairs are identical, so {} does not explain this",
                         pair.source.tensor->dtypeName(), pair.haveOneDType() ? "quantising" : "rounding");
    case Suspicion::Kind::InFirstDivergentLayer:
      return "it may be the first divergence: " + jumpText(pair, amount);
    case Suspicion::Kind::FirstDivergence: break;
  }
  return "the first divergence: " + jumpText(pair, amount);
}

std::string alterationOf(const Pair& pair) {
  const Alteration alteration = pair.alteration.value_or(Alteration());
  if (const std::optional<double> share = alteration.removedShare)
    return percentText(*share) + " of the direction is gone";
  if (pair.isOnlyRounded()) return "only rounded to half precision";
  if (!alteration.rank) return {};
  switch (alteration.rank->kind) {
    case RankEstimate::Kind::Exact: return fmt::format("of rank {}", alteration.rank->rank);
    case RankEstimate::Kind::AtLeast: return fmt::format("of rank {} or more", alteration.rank->rank);
    case RankEstimate::Kind::Hidden: return {};
    case RankEstimate::Kind::Full: break;
  }
  return fmt::format("of a rank above {}", alteration.rank->rank);
}

std::string damageText(const Pair& pair, std::string_view tensor) {
  const Damage& damage = pair.survey()->damage;
  const std::string token = pair.measurement ? pair.measurement->damagedToken : "";
  const Shape shape = pair.commonShape().value_or(Shape{1});
  const bool areWholeRows = shape.size() > 1 && 10 * damage.values >= 9 * damage.rows * shape.back();
  const std::string within = tensor.empty() ? "" : fmt::format(" in {}", tensor);
  const std::string_view state = damage.isZeros() ? "zero" : "damaged";
  const std::string row = token.empty() ? fmt::format("row {}", damage.firstRow) : "the row of " + token;

  if (shape.size() < 2)
    return fmt::format("a part{} is {}", tensor.empty() ? "" : fmt::format(" of {}", tensor), state);
  if (damage.rows == 1 && areWholeRows) return fmt::format("{}{} is {}", row, within, state);
  if (damage.rows == 1) return fmt::format("a part of {}{} is {}", row, within, state);
  return fmt::format("{}{}{} are {}, from row {} on", areWholeRows ? "" : "parts of ",
                     plural(damage.rows, "row"), within, state, damage.firstRow);
}

std::string jumpText(const Pair& pair, double errorBefore) {
  if (pair.status() == PairStatus::OtherShape)
    return fmt::format("the shape is {} against {}", bracketed(pair.side(kA).shape()),
                       bracketed(pair.side(kB).shape()));
  if (pair.hasNanOnOneSide()) return "NaN or Inf appears on one side only";
  return fmt::format("the error jumps from {} to {}", rounded(errorBefore, 2), rounded(pair.error(), 2));
}

std::string remarksOf(const Pair& pair) {
  return joinedIfAny({caveatOf(pair), hintOf(pair), suspicionOf(pair)});
}

std::string notesOf(const Pair& pair) {
  return joinedIfAny({remarksOf(pair), pair.pairedBy == PairedBy::Values ? "inferred" : "",
                      joined(transformTextsOf(pair), " ")});
}

std::string deedOf(const Mistake& mistake, const Match& match) {
  return wordsFor(mistake, match).deed;
}

std::string placeInModel(const TensorInfo& tensor, const TensorInfo& beside) {
  const SplitName name = splitAtLayer(tensor.name);
  if (!name.layer) return printable(tensor.name, 200);
  std::string_view module = withoutWeightEnding(tensor.name);
  module.remove_prefix(std::min(numbersIn(tensor.name).front().end + 1, module.size()));
  // "mlp.up_proj" needs no "mlp".
  const bool isPlainMatrix = Tags(tensor.name).has(Tag::Matrix) && numbersIn(module).empty();
  if (isPlainMatrix && std::ranges::count(module, '.') == 1) module.remove_prefix(module.find('.') + 1);
  const std::string shown = printable(module, 100);
  return name.layer == splitAtLayer(beside.name).layer ? shown
                                                       : fmt::format("layer {}'s {}", *name.layer, shown);
}

}  // namespace loupe
