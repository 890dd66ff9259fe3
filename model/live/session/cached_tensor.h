#pragma once

#include <array>
#include <memory>
#include <string>

#include "model/answers/analysis/channels.h"
#include "model/answers/analysis/contrast.h"
#include "model/answers/analysis/histogram.h"
#include "model/answers/analysis/spectrum.h"

namespace loupe {

class ResultCache;

inline constexpr std::array<double, 7> kShownPercentiles{0.1, 1, 25, 50, 75, 99, 99.9};

struct Picture {
  Raster raster;
  Contrast contrast;
};

/// A tensor that views ask about. Answers are cached, but never outlive the file's contents.
/// The functions that take a Work read values, so call them only on a worker.
class CachedTensor {
public:
  CachedTensor() = default;
  /// Tensors with the same key share their cached results, so they must have the same values.
  CachedTensor(TensorPtr tensor, std::string key, std::shared_ptr<ResultCache> cache)
      : tensor_(std::move(tensor)), key_(std::move(key)), cache_(std::move(cache)) {}

  explicit operator bool() const { return tensor_ != nullptr; }
  bool operator==(const CachedTensor& other) const { return key_ == other.key_; }
  const std::string& key() const { return key_; }
  const Tensor& tensor() const { return *tensor_; }

  std::shared_ptr<const Statistics> statistics(const Work& work) const;
  std::shared_ptr<const Histogram> histogram(int bins, std::optional<Interval> range, const Work& work) const;
  /// One for each of kShownPercentiles.
  std::shared_ptr<const std::vector<double>> percentiles(const Work& work) const;
  std::shared_ptr<const Picture> picture(const Plane& plane, const Raster::Request& request,
                                         const Work& work) const;
  std::shared_ptr<const Picture> sampledPicture(const Plane& plane, const Patch& patch,
                                                const Work& work) const;

  /// The statistics of each of the plane's rows, or of each of its columns.
  std::shared_ptr<const Channels> channels(const Plane& plane, Plane::Lines lines, const Work& work) const;
  std::shared_ptr<const std::vector<double>> distancesFromMean(const Plane& plane, Plane::Lines lines,
                                                               const Work& work) const;
  /// The singular values of the plane, or of a convolution's whole kernel if it has more than three axes.
  std::shared_ptr<const Spectrum> spectrum(const Plane& plane, int wanted, const Work& work,
                                           const ShowEstimate& showEstimate = {}) const;

private:
  /// The plane as a matrix whose axes are in the tensor's order, and the axis of it that numbers the lines.
  std::pair<TensorPtr, size_t> matrixOf(const Plane& plane, Plane::Lines lines) const;
  /// `values` says how many the answer reads, if not all.
  template <class Compute>
  auto cached(const std::string& question, const Compute& compute, int64_t values = -1) const;

  TensorPtr tensor_;
  std::string key_;
  std::shared_ptr<ResultCache> cache_;
};

}  // namespace loupe
