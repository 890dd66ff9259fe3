#include "model/families/transform.h"

#include <algorithm>
#include <cmath>

#include "model/decode/derived_tensors.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

using Kind = Transform::Kind;

constexpr auto kNames = std::to_array<std::string_view>(
    {"transpose", "permute", "unpermute", "regroup", "ungroup", "add", "scale", "half", "expert"});

/// Sees the rows as [outer, first, second, inner], and swaps the two axes in the middle.
TensorPtr withRowAxesSwapped(TensorPtr tensor, int64_t first, int64_t second, int64_t inner) {
  return withRowsFrom(std::move(tensor), [=](int64_t row) {
    const int64_t middle = row / inner % (first * second);
    return row + (middle % first * second + middle / first - middle) * inner;
  });
}

}  // namespace

Transform Transform::parse(std::string_view text, const HeadCounts& counts) {
  const std::string lower = lowerCase(text);
  const std::string name = lower.substr(0, lower.find('('));
  const auto* known = std::ranges::find(kNames, name);
  if (known == kNames.end()) {
    throw Error("there is no transform '{}'; there are {}", printable(name, 50),
                joined({kNames.begin(), kNames.end()}, ", "));
  }
  Transform transform{static_cast<Kind>(known - kNames.begin())};
  if (transform.kind == Kind::Transpose) return transform;

  const std::string argument =
      lower.ends_with(')') ? lower.substr(name.size() + 1, lower.size() - name.size() - 2) : "";
  std::optional<double> amount = parseNumber<double>(argument);
  if (argument == "heads") amount = counts.heads;
  if (argument == "kv_heads") amount = counts.keyValueHeads;
  transform.amount = amount.value_or(NAN);
  const bool isCount =
      transform.amount >= 0 && transform.amount < 1e9 && transform.amount == std::floor(transform.amount);
  const bool takesAnyNumber = transform.kind == Kind::Add || transform.kind == Kind::Scale;
  if (takesAnyNumber ? !std::isfinite(transform.amount) : !isCount) {
    throw Error("{} needs a {}number in brackets, with no spaces, as in {}(1)", name,
                takesAnyNumber ? "" : "whole ", name);
  }
  return transform;
}

std::string Transform::text() const {
  const std::string_view name = kNames[static_cast<size_t>(kind)];
  return kind == Kind::Transpose ? std::string(name) : fmt::format("{}({})", name, exactText(amount));
}

std::optional<Shape> Transform::shapeAfter(Shape shape) const {
  if (kind == Kind::Add || kind == Kind::Scale) return shape;
  if (kind == Kind::Transpose) return shape.size() == 2 ? std::optional(reversed(shape)) : std::nullopt;
  if (shape.empty()) return std::nullopt;
  const auto count = static_cast<int64_t>(amount);
  if (kind == Kind::Expert)
    return count < shape[0] ? std::optional(Shape(shape.begin() + 1, shape.end())) : std::nullopt;
  if (kind == Kind::Half) {
    int64_t& rows = shape[shape.size() > 1 ? shape.size() - 2 : 0];
    if (count > 1 || rows % 2 != 0) return std::nullopt;
    rows /= 2;
    return shape;
  }
  const int64_t parts = count * (kind <= Kind::Unpermute ? 2 : 3);
  return parts > 0 && shape[0] % parts == 0 ? std::optional(shape) : std::nullopt;
}

TensorPtr Transform::apply(TensorPtr tensor) const {
  if (kind == Kind::Add) return scaledAndShifted(std::move(tensor), 1, static_cast<float>(amount));
  if (kind == Kind::Scale) return scaledAndShifted(std::move(tensor), static_cast<float>(amount), 0);
  const auto count = static_cast<int64_t>(amount);
  Region region = wholeRegion(tensor->shape());
  const int64_t perHead = region[0].count / std::max<int64_t>(count, 1);
  switch (kind) {
    case Kind::Permute: return withRowAxesSwapped(std::move(tensor), 2, perHead / 2, 1);
    case Kind::Unpermute: return withRowAxesSwapped(std::move(tensor), perHead / 2, 2, 1);
    case Kind::Regroup: return withRowAxesSwapped(std::move(tensor), count, 3, perHead / 3);
    case Kind::Ungroup: return withRowAxesSwapped(std::move(tensor), 3, count, perHead / 3);
    case Kind::Expert:
      region[0] = {.start = count};
      return cutOut(std::move(tensor), region, [](size_t axis) { return axis > 0; });
    case Kind::Half: {
      Range& rows = region[region.size() > 1 ? region.size() - 2 : 0];
      rows = {count * rows.count / 2, rows.count / 2};
      return cutOut(std::move(tensor), region, [](size_t /*axis*/) { return true; });
    }
    default: return transposed(std::move(tensor));
  }
}

}  // namespace loupe
