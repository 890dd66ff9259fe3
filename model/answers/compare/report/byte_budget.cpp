#include "model/answers/compare/report/byte_budget.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

#include "model/answers/compare/results/usual_error.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

/// From the fewest bits on. None of them needs an importance matrix.
constexpr std::array kLadder{DType::Q3_K, DType::IQ4_XS, DType::Q4_K, DType::IQ4_NL, DType::Q5_K,
                             DType::Q5_0, DType::Q5_1,   DType::Q6_K, DType::Q8_0};

/// Some kinds have large inputs, which a plain error misses.
double sensitivityOf(ModuleKind kind, const Pair& pair) {
  const size_t column = pair.weightedError() ? 2 : 1;
  for (const Facts::Row& row : facts("sensitivities", "sensitivities").rows())
    if (moduleKindOf(fmt::format("{}.weight", row[0])) == kind)
      return parseNumber<double>(row[column]).value_or(1);
  return 1;
}

/// A tensor, in the type that it has been given so far.
struct Spender {
  const TensorInfo* tensor = nullptr;
  /// Of the KL, in its stored type.
  double share = 0;
  DType dtype = tensor->dtype;

  int64_t bytesIn(DType type) const { return traitsOf(type).bytesFor(tensor->count()); }

  double shareIn(DType type) const {
    const double ratio = roundingErrorOf({.dtype = type}).value_or(1) / roundingErrorOf(*tensor).value_or(1);
    return share * ratio * ratio;
  }
};

struct Offer {
  double gainPerByte = 0;
  size_t spender = 0;
  DType dtype = DType::Unknown;

  bool operator<(const Offer& other) const {
    return std::pair(gainPerByte, other.spender) < std::pair(other.gainPerByte, spender);
  }
};

std::vector<Spender> spendersOf(std::span<const Pair* const> pairs, const Checkpoint& gguf) {
  const bool isTied = std::ranges::none_of(gguf.tensors, isOutputHead, &TensorInfo::name);
  const auto kindOf = [&](const TensorInfo& tensor) {
    const ModuleKind kind = moduleKindOf(tensor.name);
    return kind == ModuleKind::TokenEmbedding && isTied ? ModuleKind::OutputHead : kind;
  };
  // A kind's sensitivity is that of all its layers together, whatever types those have.
  std::map<ModuleKind, int> tensorsOfKind;
  for (const TensorInfo& tensor : gguf.tensors)
    tensorsOfKind[kindOf(tensor)] += tensor.shape.size() > 1 ? 1 : 0;

  // A stack of experts may have a pair for each.
  std::map<const TensorInfo*, std::vector<const Pair*>> pairsOfTensor;
  for (const Pair* pair : pairs) pairsOfTensor[pair->converted.tensor].push_back(pair);

  std::vector<Spender> spenders;
  for (const auto& [tensor, pieces] : pairsOfTensor) {
    double squares = 0;
    for (const Pair* piece : pieces) squares += std::pow(piece->weightedError().value_or(piece->error()), 2);
    const ModuleKind kind = kindOf(*tensor);
    const double share =
        squares / std::ssize(pieces) * sensitivityOf(kind, *pieces.front()) / tensorsOfKind[kind];
    if (std::isfinite(share)) spenders.push_back({tensor, share});
  }
  return spenders;
}

/// Its gain is zero if no finer type fits the budget.
Offer bestOfferOf(const Spender& spender, size_t number, int64_t budget) {
  Offer best{.spender = number};
  for (const DType type : kLadder) {
    if (spender.tensor->shape.back() % traitsOf(type).blockValues != 0) continue;
    const int64_t growth = spender.bytesIn(type) - spender.bytesIn(spender.dtype);
    if (growth <= 0 || growth > budget) continue;
    const double gainPerByte =
        (spender.shareIn(spender.dtype) - spender.shareIn(type)) / static_cast<double>(growth);
    if (gainPerByte > best.gainPerByte) best = {gainPerByte, number, type};
  }
  return best;
}

}  // namespace

std::vector<Raise> bestRaisesWithin(std::span<const Pair* const> pairs, const Checkpoint& gguf,
                                    int64_t budget) {
  std::vector<Spender> spenders = spendersOf(pairs, gguf);
  std::priority_queue<Offer> offers;
  for (size_t number = 0; number < spenders.size(); ++number)
    offers.push(bestOfferOf(spenders[number], number, budget));
  while (!offers.empty() && offers.top().gainPerByte > 0) {
    const Offer offer = offers.top();
    offers.pop();
    Spender& spender = spenders[offer.spender];
    // The budget may have shrunk since the offer was made.
    if (const int64_t growth = spender.bytesIn(offer.dtype) - spender.bytesIn(spender.dtype);
        growth <= budget) {
      budget -= growth;
      spender.dtype = offer.dtype;
    }
    offers.push(bestOfferOf(spender, offer.spender, budget));
  }
  std::vector<Raise> raises;
  for (const Spender& spender : spenders)
    if (spender.dtype != spender.tensor->dtype) raises.push_back({spender.tensor, spender.dtype});
  return raises;
}

}  // namespace loupe
