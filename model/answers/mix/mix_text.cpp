#include "model/answers/mix/mix_text.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/results/places.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

std::string sumText(std::span<const double> shares, std::span<const std::string> parents) {
  std::string text;
  for (size_t parent = 0; parent < shares.size(); ++parent) {
    const bool isNegative = shareText(shares[parent]).starts_with('-');
    if (parent > 0) text += isNegative ? " − " : " + ";
    if (parent == 0 && isNegative) text += "−";
    text += fmt::format("{} × {}", shareText(std::abs(shares[parent])), parents[parent]);
  }
  return text;
}

template <class Test>
std::string placesWhere(const Mix& mix, const Test& holds) {
  TensorList all;
  TensorList some;
  for (const TensorMix& tensor : mix.tensors) {
    all.push_back(tensor.side.tensor);
    if (holds(tensor)) some.push_back(tensor.side.tensor);
  }
  return placesText(some, all);
}

/// Of the matrices, whose shares are the surest.
std::string rangeOfShares(const Mix& mix, std::span<const std::string> parents) {
  std::vector<double> shares;
  for (const TensorMix& tensor : mix.tensors)
    if (tensor.hasOwnShares || (!tensor.areParentsTooAlike && tensor.side.tensor->shape.size() > 1))
      shares.push_back(tensor.fit.shares.front());
  const auto [least, most] = std::ranges::minmax(shares);
  return fmt::format("the share of {} goes from {} to {}", parents.front(), shareText(least),
                     shareText(most));
}

bool isTaskArithmetic(const Mix& mix) {
  constexpr double kMargin = 0.02;
  return std::ranges::any_of(mix.shares, [](double share) { return std::abs(share - 0.5) > 0.5 + kMargin; });
}

std::string uncheckedText(const Mix& mix) {
  const auto first = std::ranges::find(mix.tensors, TensorMix::Kind::NotChecked, &TensorMix::kind);
  if (first == mix.tensors.end()) return {};
  const int64_t others = mix.countOf(TensorMix::Kind::NotChecked) - 1;
  return fmt::format("{} was not checked, since {}{}", first->side.label(), first->obstacle,
                     others > 0 ? ", nor were " + plural(others, "other tensor") : "");
}

MixWords wordsForMisfit(const Mix& mix, std::span<const std::string> parents) {
  const auto isUnexplained = [](const TensorMix& tensor) {
    return tensor.kind == TensorMix::Kind::Unexplained;
  };
  const int64_t unexplained = mix.countOf(TensorMix::Kind::Unexplained);
  std::string where = "all over";
  if (2 * unexplained > std::ssize(mix.tensors))
    where = fmt::format("in {} of {}", groupDigits(unexplained), plural(std::ssize(mix.tensors), "tensor"));
  else if (unexplained > 0)
    where = "in " + placesWhere(mix, isUnexplained);
  const std::string nearest =
      mix.areParentsTooAlike ? "the nearest mix" : "the nearest, " + sumText(mix.shares, parents) + ",";
  std::vector details{fmt::format("{} misses by {}", nearest, percentText(mix.leftover)), uncheckedText(mix)};
  std::erase(details, "");
  return {"No such mix: more than rounding is left over " + where, joined(details, "; ")};
}

}  // namespace

std::string shareText(double share) {
  // Adding zero turns -0 into 0.
  return fmt::format("{:g}", std::round(100 * share) / 100 + 0.0);
}

MixWords wordsFor(const Mix& mix, std::span<const std::string> parents) {
  constexpr double kChangeWorthNaming = 0.01;
  if (mix.shares.empty()) return {"Not known: the models have no weights in common", uncheckedText(mix)};
  if (mix.isLeftoverHigh || mix.countOf(TensorMix::Kind::Unexplained) > 0)
    return wordsForMisfit(mix, parents);

  std::string title = sumText(mix.shares, parents) + ", and rounding explains the rest";
  std::vector<std::string> details;
  if (mix.areParentsTooAlike) {
    title = fmt::format("The parents are too alike to tell apart, {}so their shares are not known",
                        parents.size() > 2 ? "or one is a mix of the others, " : "");
    details.emplace_back("it is a mix of them, within rounding");
  } else if (!mix.isUniform()) {
    title = "A mix whose shares vary by tensor, and rounding explains the rest";
    details = {rangeOfShares(mix, parents), "on the whole it is " + sumText(mix.shares, parents)};
  }
  if (!mix.areParentsTooAlike && isTaskArithmetic(mix))
    details.emplace_back("shares outside 0 to 1 are task arithmetic");
  details.push_back(fmt::format("what is left over is {} of the weights' size", percentText(mix.leftover)));
  if (mix.unseenChange > kChangeWorthNaming)
    details.push_back(fmt::format("a further change of under {} in a weight would go unseen",
                                  percentText(mix.unseenChange)));
  if (mix.isExplained()) return {title, joined(details, "; ")};
  details.insert(details.begin(), "of the others: " + title);
  return {"Not known: " + uncheckedText(mix), joined(details, "; ")};
}

std::string remarkOn(const TensorMix& tensor) {
  if (tensor.kind == TensorMix::Kind::NotChecked) return "not checked: " + tensor.obstacle;
  if (tensor.kind == TensorMix::Kind::Unexplained) return "more than rounding";
  return tensor.areParentsTooAlike ? "parents too alike" : "";
}

}  // namespace loupe
