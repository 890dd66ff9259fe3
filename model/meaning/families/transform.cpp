#include "model/meaning/families/transform.h"

#include <algorithm>
#include <cmath>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/meaning/families/strided_range.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

using Kind = Transform::Kind;
using Positions = Transform::Positions;

struct Form {
  std::string_view name;
  size_t fewestArguments;
  size_t mostArguments;
  std::string_view example;
  bool allowsNegatives = false;
};

/// In the order of Kind.
constexpr auto kForms = std::to_array<Form>({
    {"transpose", 0, 0, ""},
    {"permute", 1, 2, "1"},
    {"unpermute", 1, 2, "1"},
    {"regroup", 1, 1, "1"},
    {"ungroup", 1, 1, "1"},
    {"swap", 0, 0, ""},
    {"reorder", 4, 4, "0,2,3,64", true},
    {"add", 1, 1, "1", true},
    {"scale", 1, 1, "1", true},
    {"negexp", 0, 0, ""},
    {"reshape", 1, limits::kRank.most, "4,-1", true},
    {"trim", 1, 2, "512"},
    {"pad", 1, 1, "512"},
    {"half", 1, 1, "1"},
    {"part", 3, 4, "0,1,3", true},
    {"every", 3, 3, "-1,0,2", true},
    {"pick", 4, 4, "0,8,0,64", true},
    {"slice", 3, 64, "0,128,64", true},
    {"expert", 1, 1, "1"},
    {"join", 2, 2, "0,-1", true},
    {"into", 2, 3, "0,128", true},
});

/// Nothing if the range is empty, is longer than the axis or leaves it.
std::optional<Positions> along(const Shape& shape, size_t axis, const StridedRange& range) {
  double size = 1;
  auto lowest = static_cast<double>(range.start);
  double highest = lowest;
  for (const StridedRange::Loop& loop : range.loops) {
    if (loop.count < 1 || loop.step == 0) return std::nullopt;
    size *= loop.count;
    (loop.step < 0 ? lowest : highest) += (loop.count - 1.0) * loop.step;
  }
  if (size > shape[axis] || lowest < 0 || highest >= shape[axis]) return std::nullopt;
  return Positions{axis, range.size(), [range](int64_t number) { return range.at(number); }};
}

/// Sees the positions as [first, second, inner], and swaps the first two.
StridedRange swapping(int64_t first, int64_t second, int64_t inner) {
  return {0, {{second, inner}, {first, second * inner}, {inner, 1}}};
}

/// In each `period` of the axis, the range rearranges the positions from its start on, and the others stay.
Positions rearranging(const Shape& shape, size_t axis, int64_t period, const StridedRange& range) {
  return {axis, shape[axis], [=, size = range.size()](int64_t position) {
            const int64_t number = position % period - range.start;
            return number < 0 || number >= size ? position : position - position % period + range.at(number);
          }};
}

/// Nothing unless the axis is that many equal parts.
std::optional<int64_t> partSize(int64_t length, int64_t parts) {
  return parts > 0 && length > 0 && length % parts == 0 ? std::optional(length / parts) : std::nullopt;
}

std::optional<Positions> positionsOfRows(const Transform& transform, const Shape& shape) {
  const int64_t rows = shape.front();
  if (transform.kind == Kind::Swap)
    return partSize(rows, 2) ? along(shape, 0, {rows / 2, {{2, -rows / 2}, {rows / 2, 1}}}) : std::nullopt;
  const int64_t first = transform.whole(0);
  const auto second = transform.arguments.size() > 1 ? std::optional(transform.whole(1)) : std::nullopt;
  if (transform.kind == Kind::Trim)
    return along(shape, 0, StridedRange::run(second.value_or(0), std::min(first, rows - second.value_or(0))));
  if (transform.kind == Kind::Pad)
    return Positions{0, std::max(first, rows),
                     [rows](int64_t row) { return row < rows ? row : kNoPosition; }};
  const auto perHead = partSize(rows, first);
  if (!perHead) return std::nullopt;
  if (transform.kind == Kind::Regroup || transform.kind == Kind::Ungroup) {
    if (*perHead % 3 != 0) return std::nullopt;
    return along(shape, 0,
                 transform.kind == Kind::Regroup ? swapping(first, 3, *perHead / 3)
                                                 : swapping(3, first, *perHead / 3));
  }
  const auto half = partSize(second.value_or(*perHead), 2);
  if (!half || 2 * *half > *perHead) return std::nullopt;
  return rearranging(shape, 0, *perHead,
                     transform.kind == Kind::Permute ? swapping(2, *half, 1) : swapping(*half, 2, 1));
}

/// The first argument is the axis.
std::optional<Positions> positionsOnAxis(const Transform& transform, const Shape& shape) {
  const auto axis = axisIn(shape, transform.whole(0));
  if (!axis || transform.arguments.size() < 3) return std::nullopt;
  const int64_t length = shape[*axis];
  const int64_t a = transform.whole(1);
  const int64_t b = transform.whole(2);
  if (transform.kind == Kind::Part || transform.kind == Kind::Every) {
    const auto size = partSize(length, b);
    const int64_t parts = transform.arguments.size() > 3 ? transform.whole(3) : 1;
    if (!size || a < 0 || a + parts > b) return std::nullopt;
    return along(shape, *axis,
                 transform.kind == Kind::Part ? StridedRange::run(a * *size, parts * *size)
                                              : StridedRange{a, {{*size, b}}});
  }
  if (transform.kind == Kind::Pick) {
    const auto size = partSize(length, a);
    if (!size || b + transform.whole(3) > *size) return std::nullopt;
    return along(shape, *axis, {b, {{a, *size}, {transform.whole(3), 1}}});
  }
  if (transform.kind == Kind::Reorder) {
    StridedRange range = swapping(a, b, transform.whole(3));
    if (!along(shape, *axis, range)) return std::nullopt;
    range.start = length - range.size();
    return rearranging(shape, *axis, length, range);
  }
  StridedRange range{a};
  for (size_t i = 2; i < transform.arguments.size(); i += 2)
    range.loops.push_back(
        {transform.whole(i), i + 1 < transform.arguments.size() ? transform.whole(i + 1) : 1});
  return along(shape, *axis, range);
}

/// One size may be -1, for what the others leave.
std::optional<Shape> filledShape(const Transform& reshape, int64_t count) {
  Shape shape(reshape.arguments.begin(), reshape.arguments.end());
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  if (!isSoundShape(shape) || elementCount(shape) == 0) return std::nullopt;
  if (open != shape.end()) *open = count / elementCount(shape);
  return count > 0 && elementCount(shape) == count ? std::optional(shape) : std::nullopt;
}

}  // namespace

Kind Transform::kindOf(std::string_view text) {
  const std::string name = lowerCase(text.substr(0, text.find('(')));
  const auto* form = std::ranges::find(kForms, name, &Form::name);
  if (form == kForms.end()) {
    std::vector<std::string> names(kForms.size());
    std::ranges::transform(kForms, names.begin(), [](const Form& each) { return std::string(each.name); });
    throw Error("there is no transform '{}'; there are {}", printable(name, 50), joined(names, ", "));
  }
  return static_cast<Kind>(form - kForms.begin());
}

std::optional<Transform> Transform::parse(std::string_view text, const QuantityLookup& lookUp) {
  Transform transform{kindOf(text)};
  const Form* form = &kForms[static_cast<size_t>(transform.kind)];
  const std::string_view name = form->name;
  const std::string lower = lowerCase(text);
  if (form->mostArguments == 0) return transform;

  const auto refuse = [&](std::string_view cause = {}) {
    const std::string_view kind = transform.calculates() ? "number" : "whole number";
    throw Error("{}{}{} needs {} in brackets, with no spaces, as in {}({})", cause, cause.empty() ? "" : "; ",
                name,
                form->fewestArguments == 1 ? fmt::format("a {}", kind) : plural(form->fewestArguments, kind),
                name, form->example);
  };
  if (!lower.ends_with(')')) refuse();
  const auto expressions =
      split(std::string_view(lower).substr(name.size() + 1, lower.size() - name.size() - 2), ',');
  if (expressions.size() < form->fewestArguments || expressions.size() > form->mostArguments) refuse();
  for (const std::string_view expression : expressions) {
    std::optional<Quantity> value;
    try {
      value = evaluate(expression, lookUp);
    } catch (const Error& error) {
      refuse(error.what());
    }
    if (!value || !value->word.empty()) continue;
    const double number = value->number;
    const bool isWhole = std::abs(number) < 1e9 && number == std::floor(number);
    if ((isWhole || transform.calculates()) && (number >= 0 || form->allowsNegatives))
      transform.arguments.push_back(number);
    else if (!value->isStated)
      refuse();
  }
  return transform.arguments.size() == expressions.size() ? std::optional(transform) : std::nullopt;
}

std::string Transform::text() const {
  std::vector<std::string> numbers(arguments.size());
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = calculates() ? exactText(arguments[i]) : fmt::to_string(whole(i));
  const std::string name(kForms[static_cast<size_t>(kind)].name);
  return numbers.empty() ? name : fmt::format("{}({})", name, joined(numbers, ","));
}

std::optional<Positions> Transform::positionsIn(const Shape& shape) const {
  if (shape.empty() || kind == Kind::Transpose || kind == Kind::Reshape || kind == Kind::Join || calculates())
    return std::nullopt;
  if (kind == Kind::Expert) return along(shape, 0, StridedRange::run(whole(0), 1));
  if (kind == Kind::Half)
    return positionsOnAxis(of(Kind::Part, shape.size() > 1 ? -2 : 0, whole(0), 2), shape);
  const bool isOfRows = kind < Kind::Reorder || kind == Kind::Trim || kind == Kind::Pad;
  return isOfRows ? positionsOfRows(*this, shape) : positionsOnAxis(*this, shape);
}

std::optional<Shape> Transform::shapeAfter(Shape shape) const {
  if (calculates()) return shape;
  if (kind == Kind::Reshape) return shape.empty() ? std::nullopt : filledShape(*this, elementCount(shape));
  if (kind == Kind::Transpose) {
    if (shape.size() < 2) return std::nullopt;
    std::swap(shape.rbegin()[0], shape.rbegin()[1]);
    return shape;
  }
  const auto positions = positionsIn(shape);
  if (!positions) return std::nullopt;
  shape[positions->axis] = positions->count;
  if (kind == Kind::Expert) shape.erase(shape.begin());
  return isSoundShape(shape) ? std::optional(shape) : std::nullopt;
}

TensorPtr Transform::apply(TensorPtr tensor) const {
  const Shape before = tensor->shape();
  const auto after = shapeAfter(before);
  expect(after.has_value(), "a transform that fits its tensor");
  if (kind == Kind::Add) return scaledAndShifted(std::move(tensor), 1, static_cast<float>(arguments[0]));
  if (kind == Kind::Scale) return scaledAndShifted(std::move(tensor), static_cast<float>(arguments[0]), 0);
  if (kind == Kind::NegExp) return negatedExponential(std::move(tensor));
  if (kind == Kind::Transpose) return transposed(std::move(tensor));
  if (selects() && kind != Kind::Slice && after == before) return tensor;
  const auto positions = positionsIn(before);
  if (!positions) return reshaped(std::move(tensor), after.value_or(before));
  const bool isOneRun = kind == Kind::Trim || kind == Kind::Half || kind == Kind::Part || isOfPartner();
  if (!isOneRun)
    return withPositionsFrom(std::move(tensor), positions->axis, positions->count, positions->at);
  Region region = wholeRegion(before);
  region[positions->axis] = {positions->at(0), positions->count};
  return cutOut(std::move(tensor), region, [this](size_t axis) { return axis > 0 || kind != Kind::Expert; });
}

Shape shapeAfter(const Transforms& transforms, Shape shape) {
  for (const Transform& transform : transforms) shape = transform.shapeAfter(shape).value_or(shape);
  return shape;
}

std::optional<size_t> axisIn(const Shape& shape, int64_t axis) {
  if (axis < 0) axis += std::ssize(shape);
  return axis >= 0 && axis < std::ssize(shape) ? std::optional<size_t>(axis) : std::nullopt;
}

}  // namespace loupe
