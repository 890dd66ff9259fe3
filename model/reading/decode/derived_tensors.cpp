#include "model/reading/decode/derived_tensors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/reading/decode/deriving.h"
#include "model/reading/decode/transpose.h"

namespace loupe {
namespace {

/// The source's positions for `wanted`, from its number `first` on and for as long as they rise evenly.
Range evenRunAt(const Range& wanted, int64_t first, const std::function<int64_t(int64_t)>& sourcePosition) {
  Range run{.start = sourcePosition(wanted.at(first))};
  while (run.start != kNoPosition && first + run.count < wanted.count) {
    const int64_t next = sourcePosition(wanted.at(first + run.count));
    if (run.count == 1 && next > run.start) run.step = next - run.start;
    if (next != run.at(run.count)) break;
    ++run.count;
  }
  return run;
}

template <class Real>
Real realDifference(Real a, Real b) {
  const bool bothNan = std::isnan(static_cast<double>(a)) && std::isnan(static_cast<double>(b));
  return a == b || bothNan ? Real() : b - a;
}

}  // namespace

TensorPtr cutOut(TensorPtr source, Region region, const std::function<bool(size_t)>& keepsAxis) {
  Tensor::Layout layout{.kind = source->layout().kind, .fitsFloat = source->layout().fitsFloat};
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < region.size(); ++axis) {
    if (!keepsAxis(axis)) continue;
    axes.push_back(axis);
    layout.shape.push_back(region[axis].count);
    layout.strides.push_back(source->layout().strides[axis]);
  }
  return derive(layout, {std::move(source)},
                [part = std::move(region), axes](Readers& readers, const Region& wanted, auto out) {
                  Region inSource = part;
                  for (size_t i = 0; i < axes.size(); ++i) {
                    const Range& whole = part[axes[i]];
                    inSource[axes[i]] = {whole.at(wanted[i].start), wanted[i].count,
                                         whole.step * wanted[i].step};
                  }
                  readers[0]->read(inSource, out);
                });
}

TensorPtr squeezed(TensorPtr source) {
  const Shape shape = source->shape();
  return cutOut(std::move(source), wholeRegion(shape), [&](size_t axis) { return shape[axis] != 1; });
}

TensorPtr transposed(TensorPtr source) {
  Tensor::Layout layout = source->layout();
  const size_t last = layout.shape.size() - 1;
  std::swap(layout.shape[last - 1], layout.shape[last]);
  std::swap(layout.strides[last - 1], layout.strides[last]);
  return derive(
      layout, {std::move(source)}, [last]<class Out>(Readers& readers, Region region, std::span<Out> out) {
        const int64_t rows = region[last - 1].count;
        const int64_t columns = region[last].count;
        std::swap(region[last - 1], region[last]);
        const std::vector<Out> stored = readAll<Out>(*readers[0], region);
        static_assert(std::is_trivially_copyable_v<Out>);
        constexpr int64_t kWidth = sizeof(Out);
        for (size_t done = 0; done < out.size(); done += rows * columns)
          transposeBytes({reinterpret_cast<const uint8_t*>(&stored[done]), rows * kWidth},
                         {reinterpret_cast<uint8_t*>(&out[done]), columns * kWidth}, columns, rows, kWidth);
      });
}

TensorPtr reshaped(TensorPtr source, Shape shape) {
  const Shape before = source->shape();
  // The last axes that both shapes have are read as they are.
  size_t kept = 0;
  while (kept + 1 < std::min(before.size(), shape.size()) && before.rbegin()[kept] == shape.rbegin()[kept])
    ++kept;
  const Shape outerBefore(before.begin(), before.end() - kept);
  const Strides outerStrides = contiguousStrides({shape.begin(), shape.end() - kept});
  Tensor::Layout layout = source->layout();
  layout.shape = std::move(shape);
  layout.strides.clear();
  const Strides& stored = source->layout().strides;
  for (const int64_t stride : outerStrides) layout.strides.push_back(stride * stored[outerBefore.size() - 1]);
  layout.strides.insert(layout.strides.end(), stored.end() - kept, stored.end());

  return derive(layout, {std::move(source)}, [=](Readers& readers, const Region& region, auto out) {
    const Region runs(region.begin(), region.end() - kept - 1);
    const Region inner(region.end() - kept, region.end());
    const Range& along = region[runs.size()];
    for (int64_t run = 0; run < valueCount(runs); ++run) {
      const Index index = indexAt(runs, run);
      const int64_t start = std::inner_product(index.begin(), index.end(), outerStrides.begin(), int64_t{0});
      for (int64_t done = 0; done < along.count;) {
        Region piece = regionAt(indexAt(wholeRegion(outerBefore), start + along.at(done)));
        Range& range = piece.back();
        const int64_t room = along.step > 0 ? outerBefore.back() - range.start : range.start + 1;
        range = {range.start, std::min(along.count - done, divideRoundingUp(room, std::abs(along.step))),
                 along.step};
        done += range.count;
        piece.insert(piece.end(), inner.begin(), inner.end());
        readers[0]->read(piece, out.first(valueCount(piece)));
        out = out.subspan(valueCount(piece));
      }
    }
  });
}

TensorPtr withPositionsFrom(TensorPtr source, size_t axis, int64_t count,
                            std::function<int64_t(int64_t)> sourcePosition) {
  Tensor::Layout layout = source->layout();
  layout.shape[axis] = count;
  const auto read = [axis, sourcePosition = std::move(sourcePosition)]<class Out>(
                        Readers& readers, const Region& region, std::span<Out> out) {
    const int64_t outer = valueCount({region.begin(), region.begin() + axis});
    const int64_t inner = std::ssize(out) / outer / region[axis].count;
    Region piece = region;
    for (int64_t done = 0; done < region[axis].count; done += piece[axis].count) {
      piece[axis] = evenRunAt(region[axis], done, sourcePosition);
      const int64_t length = piece[axis].count * inner;
      if (outer == 1 && piece[axis].start != kNoPosition) {
        readers[0]->read(piece, out.subspan(done * inner, length));
        continue;
      }
      const std::vector<Out> values = piece[axis].start == kNoPosition ? std::vector<Out>(outer * length)
                                                                       : readAll<Out>(*readers[0], piece);
      for (int64_t i = 0; i < outer; ++i)
        std::copy_n(&values[i * length], length, &out[(i * region[axis].count + done) * inner]);
    }
  };
  return derive(layout, {std::move(source)}, read);
}

TensorPtr joinedRows(std::vector<TensorPtr> sources) {
  if (sources.size() == 1) return sources.front();
  Shape shape = sources.front()->shape();
  std::vector<int64_t> starts{0};
  for (const TensorPtr& source : sources) starts.push_back(starts.back() + source->shape().front());
  shape.front() = starts.back();
  return derive({shape, contiguousStrides(shape)}, sources, [=](Readers& readers, Region region, auto out) {
    const Range rows = region.front();
    const size_t each = out.size() / rows.count;
    for (int64_t row = 0; row < rows.count; ++row) {
      const size_t source = std::ranges::upper_bound(starts, rows.at(row)) - starts.begin() - 1;
      region.front() = {rows.at(row) - starts[source], 1};
      readers[source]->read(region, out.subspan(row * each, each));
    }
  });
}

TensorPtr scaledAndShifted(TensorPtr source, float factor, float offset) {
  const Tensor::Layout layout{source->shape(), source->layout().strides};
  return derive(layout, {std::move(source)}, [=](Readers& readers, const Region& region, auto out) {
    std::ranges::transform(readAll<float>(*readers[0], region), out.begin(),
                           [=](float value) { return value * factor + offset; });
  });
}

TensorPtr scaledAlongFirstAxis(TensorPtr source, TensorPtr factors) {
  const Tensor::Layout layout{source->shape(), source->layout().strides};
  const auto read = [all = wholeRegion(factors->shape())](Readers& readers, const Region& region, auto out) {
    Region wanted = all;
    if (valueCount(all) > 1) wanted.front() = region.front();
    const std::vector<float> scales = readAll<float>(*readers[1], wanted);
    const std::vector<float> values = readAll<float>(*readers[0], region);
    const size_t each = values.size() / scales.size();
    for (size_t i = 0; i < scales.size(); ++i)
      std::transform(values.begin() + i * each, values.begin() + (i + 1) * each, out.begin() + i * each,
                     [scale = scales[i]](float value) { return value * scale; });
  };
  return derive(layout, {std::move(source), std::move(factors)}, read);
}

TensorPtr negatedExponential(TensorPtr source) {
  const Tensor::Layout layout{source->shape(), source->layout().strides};
  return derive(layout, {std::move(source)}, [](Readers& readers, const Region& region, auto out) {
    std::ranges::transform(readAll<double>(*readers[0], region), out.begin(),
                           [](double value) { return static_cast<float>(-std::exp(value)); });
  });
}

TensorPtr dequantised(const TensorPtr& codes, TensorPtr scales, TensorPtr zeroPoints) {
  return derive({codes->shape(), codes->layout().strides}, {codes, std::move(scales), std::move(zeroPoints)},
                [](Readers& readers, const Region& region, auto out) {
                  const auto values = readAll<double>(*readers[0], region);
                  const auto factors = readAll<double>(*readers[1], region);
                  const auto zeros = readAll<double>(*readers[2], region);
                  for (size_t i = 0; i < out.size(); ++i)
                    out[i] = static_cast<float>((values[i] - zeros[i]) * factors[i]);
                });
}

Wide differenceOf(const Scalar& a, const Scalar& b) {
  const auto [realA, imaginaryA] = partsOf(a);
  const auto [realB, imaginaryB] = partsOf(b);
  const bool isComplex = std::holds_alternative<Complex>(a) || std::holds_alternative<Complex>(b);
  const Wide real = realDifference(realA, realB);
  if (!isComplex) return real;
  const Wide imaginary = realDifference(imaginaryA, imaginaryB);
  return sqrt(real * real + imaginary * imaginary);
}

TensorPtr difference(TensorPtr a, TensorPtr b) {
  const Tensor::Layout layout{a->shape(), a->layout().strides, ValueKind::Double, false};
  const bool bothFloats = a->layout().fitsFloat && b->layout().fitsFloat;
  return derive(layout, {std::move(a), std::move(b)},
                [=]<class Out>(Readers& readers, const Region& region, std::span<Out> out) {
                  const auto subtract = [&]<class Value>(auto minus, Value /*type*/) {
                    std::ranges::transform(readAll<Value>(*readers[0], region),
                                           readAll<Value>(*readers[1], region), out.begin(),
                                           [&](const Value& x, const Value& y) {
                                             return static_cast<Out>(static_cast<double>(minus(x, y)));
                                           });
                  };
                  if (bothFloats) return subtract(realDifference<double>, float());
                  subtract(differenceOf, Scalar());
                });
}

}  // namespace loupe
