#include "model/live/session/cached_tensor.h"

#include "model/answers/analysis/percentiles.h"
#include "model/base/io/download_context.h"
#include "model/base/text/text.h"
#include "model/live/session/result_cache.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

constexpr int64_t kEntryOverheadBytes = 512;

template <class Item>
int64_t bytesOf(const std::vector<Item>& items) {
  return items.capacity() * sizeof(Item);
}

int64_t bytesOf(const Statistics& statistics) {
  return bytesOf(statistics.valueCounts);
}

int64_t bytesOf(const Histogram& histogram) {
  return bytesOf(histogram.edges) + bytesOf(histogram.counts);
}

int64_t bytesOf(const Spectrum& spectrum) {
  return bytesOf(spectrum.values);
}

int64_t bytesOf(const Picture& picture) {
  return bytesOf(picture.raster.buckets);
}

Picture pictureOf(Raster raster) {
  const Contrast contrast = contrastOf(raster);
  return {std::move(raster), contrast};
}

std::string keyOf(const Plane& plane, const Patch& patch) {
  Index numbers{static_cast<int64_t>(plane.rowAxis.value_or(-1)),
                static_cast<int64_t>(plane.columnAxis.value_or(-1))};
  for (const Range& range : plane.regionOf(patch)) numbers.insert(numbers.end(), {range.start, range.count});
  return bracketed(numbers);
}

}  // namespace

template <class Compute>
auto CachedTensor::cached(const std::string& question, const Compute& compute, int64_t values) const {
  using Result = std::invoke_result_t<Compute>;
  const std::string key = fmt::format("{} {}", key_, question);
  std::shared_ptr<const Result> result = cache_->find<Result>(key);
  if (result) {
    tensor_->verifyUnchanged();
  } else {
    const double share = values < 0 ? 1 : static_cast<double>(values) / std::max<double>(tensor_->count(), 1);
    DownloadContext::announce(static_cast<int64_t>(share * tensor_->missingBytes()), kUnaskedDownloadBytes);
    result = std::make_shared<const Result>(compute());
    cache_->insert(key, result, bytesOf(*result) + kEntryOverheadBytes);
  }
  return result;
}

std::shared_ptr<const Statistics> CachedTensor::statistics(const Work& work) const {
  return cached("statistics", [&] { return computeStatistics(*tensor_, work); });
}

std::shared_ptr<const Histogram> CachedTensor::histogram(int bins, std::optional<Interval> range,
                                                         const Work& work) const {
  return cached(
      fmt::format("histogram {}{}", bins,
                  range ? fmt::format(" {} {}", exactText(range->low), exactText(range->high)) : ""),
      [&] { return computeHistogram(*tensor_, *statistics(work), bins, range, work); });
}

std::shared_ptr<const std::vector<double>> CachedTensor::percentiles(const Work& work) const {
  return cached("percentiles",
                [&] { return computePercentiles(*tensor_, *statistics(work), kShownPercentiles, work); });
}

std::shared_ptr<const Picture> CachedTensor::picture(const Plane& plane, const Raster::Request& request,
                                                     const Work& work) const {
  return cached(
      fmt::format("picture {}{} {}", keyOf(plane, request.patch), request.rowsPerBucket,
                  request.columnsPerBucket),
      [&] { return pictureOf(reduceToRaster(*tensor_, plane, request, work)); },
      valueCount(plane.regionOf(request.patch)));
}

std::pair<TensorPtr, size_t> CachedTensor::matrixOf(const Plane& plane, Plane::Lines lines) const {
  if (plane.shape.empty()) throw Error("it is a single value");
  const TensorPtr cut = cutOut(tensor_, plane.regionOf(plane.whole()), [&](size_t axis) {
    return axis == plane.rowAxis || axis == plane.columnAxis;
  });
  const bool areRows = lines == Plane::Lines::Rows;
  if (cut->shape().size() < 2) return {reshaped(cut, {plane.rows(), plane.columns()}), areRows ? 0 : 1};
  return {plane.shape.size() == 2 ? tensor_ : cut, areRows == plane.isTransposed() ? 1 : 0};
}

std::shared_ptr<const Channels> CachedTensor::channels(const Plane& plane, Plane::Lines lines,
                                                       const Work& work) const {
  return cached(fmt::format("channels {}{}", keyOf(plane, plane.whole()), fmt::underlying(lines)), [&] {
    const auto [matrix, axis] = matrixOf(plane, lines);
    return measureChannels(*matrix, axis, work);
  });
}

std::shared_ptr<const std::vector<double>> CachedTensor::distancesFromMean(const Plane& plane,
                                                                           Plane::Lines lines,
                                                                           const Work& work) const {
  return cached(fmt::format("distances {}{}", keyOf(plane, plane.whole()), fmt::underlying(lines)), [&] {
    const auto [matrix, axis] = matrixOf(plane, lines);
    return loupe::distancesFromMean(*matrix, axis, work);
  });
}

std::shared_ptr<const Spectrum> CachedTensor::spectrum(const Plane& plane, int wanted, const Work& work,
                                                       const ShowEstimate& showEstimate) const {
  return cached(fmt::format("spectrum {}{}", keyOf(plane, plane.whole()), wanted), [&] {
    const TensorPtr matrix = plane.shape.size() > 3 ? tensor_ : matrixOf(plane, Plane::Lines::Rows).first;
    return computeSpectrum(*matrix, matrix == tensor_ ? *statistics(work) : computeSummary(*matrix, work),
                           wanted, work, showEstimate);
  });
}

std::shared_ptr<const Picture> CachedTensor::sampledPicture(const Plane& plane, const Patch& patch,
                                                            const Work& work) const {
  return cached(
      fmt::format("sample {}", keyOf(plane, patch)),
      [&] { return pictureOf(sampleToRaster(*tensor_, plane, patch, work)); },
      valueCount(plane.regionOf(patch)));
}

}  // namespace loupe
