#include "model/answers/probe/layer_errors.h"

#include <Eigen/Core>
#include <algorithm>
#include <atomic>
#include <cmath>

namespace loupe {
namespace {

/// Each thread holds pages of four files.
constexpr int kMostLayersAtOnce = 4;

Eigen::Map<Eigen::VectorXf> asVector(std::span<float> row) {
  return {row.data(), std::ssize(row)};
}

double relativeError(const Eigen::VectorXf& reference, const Eigen::VectorXf& other) {
  const double gap = (other - reference).cast<double>().norm();
  return gap == 0 ? 0 : gap / reference.cast<double>().norm();
}

/// One place in the stream, in both models.
struct StreamPair {
  TensorPtr reference;
  TensorPtr other;

  bool isComparable() const { return reference && other && reference->shape() == other->shape(); }
};

struct ErrorsByToken {
  std::vector<double> ofStream;
  std::vector<double> ofUpdate;

  StepError medians() const {
    constexpr int64_t kFewestLate = 32;
    const int64_t late = std::min(std::max(std::ssize(ofStream) / 8, kFewestLate), std::ssize(ofStream));
    return {medianError(ofStream), medianError(ofUpdate),
            medianError({ofStream.end() - late, ofStream.end()})};
  }
};

TokenError worstInBoth(const ErrorsByToken& first, const ErrorsByToken& second) {
  TokenError worst;
  for (int64_t token = 0; token < std::ssize(first.ofStream); ++token)
    if (const double error = std::min(first.ofStream[token], second.ofStream[token]); error > worst.error)
      worst = {token, error};
  return worst;
}

/// Where the stream before the step is not known, all of it counts as the step's update.
ErrorsByToken errorsOfStep(const StreamPair& before, const StreamPair& after, const Work& work) {
  const int64_t tokens = after.reference->shape()[0];
  const bool knowsBefore = before.isComparable() && before.reference->shape() == after.reference->shape();
  std::vector<TokenRowReader> readers;
  readers.reserve(4);
  for (const TensorPtr& matrix : {after.reference, after.other}) readers.emplace_back(matrix, work.stop);
  if (knowsBefore)
    for (const TensorPtr& matrix : {before.reference, before.other}) readers.emplace_back(matrix, work.stop);

  std::vector<double> ofStream(tokens);
  std::vector<double> ofUpdate(tokens);
  for (int64_t token = 0; token < tokens; ++token) {
    Eigen::VectorXf reference = asVector(readers[0].rowOf(token));
    Eigen::VectorXf other = asVector(readers[1].rowOf(token));
    ofStream[token] = relativeError(reference, other);
    if (knowsBefore) {
      reference -= asVector(readers[2].rowOf(token));
      other -= asVector(readers[3].rowOf(token));
    }
    ofUpdate[token] = relativeError(reference, other);
  }
  return {std::move(ofStream), std::move(ofUpdate)};
}

double largestIn(const TensorPtr& matrix, const Work& work) {
  if (!matrix) return 0;
  TokenRowReader rows(matrix, work.stop);
  double largest = 0;
  for (int64_t token = 0; token < matrix->shape()[0]; ++token) {
    const double ofRow = asVector(rows.rowOf(token)).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    if (std::isnan(ofRow)) return NAN;
    largest = std::max(largest, ofRow);
  }
  return largest;
}

}  // namespace

LayerErrors layerErrorsOf(const ProbeFiles& reference, const ProbeFiles& other, const Work& work) {
  const auto streamAt = [&](const std::string& step) {
    return StreamPair{reference.open(step), other.open(step)};
  };
  const int count = reference.layerCount();
  if (count != other.layerCount()) return {};

  LayerErrors errors{.layers = std::vector<LayerError>(count)};
  std::atomic<bool> areAlike = true;
  parallelFor(count, work.withAtMost(kMostLayersAtOnce), [&](int /*worker*/, int64_t item) {
    const auto layer = static_cast<int>(item);
    const StreamPair input = streamAt(layer == 0 ? ProbeFiles::kEmbedding : ProbeFiles::outputOf(layer - 1));
    const StreamPair middle = streamAt(ProbeFiles::attentionOf(layer));
    const StreamPair output = streamAt(ProbeFiles::outputOf(layer));
    if (!output.isComparable()) {
      areAlike = false;
      return;
    }
    const ErrorsByToken whole = errorsOfStep(input, output, work);
    errors.layers[layer].whole = whole.medians();
    if (middle.isComparable()) errors.layers[layer].attention = errorsOfStep(input, middle, work).medians();
    if (layer > 0 || !input.isComparable()) return;
    const ErrorsByToken embedded = errorsOfStep({}, input, work);
    errors.embedding = embedded.medians().stream;
    errors.worstEmbedded = worstInBoth(embedded, whole);
  });
  return areAlike ? errors : LayerErrors();
}

std::vector<double> largestActivationsOf(const ProbeFiles& files, const Work& work) {
  std::vector<double> largest(files.layerCount());
  parallelFor(std::ssize(largest), work.withAtMost(kMostLayersAtOnce), [&](int /*worker*/, int64_t item) {
    const auto layer = static_cast<int>(item);
    const double inMiddle = largestIn(files.open(ProbeFiles::attentionOf(layer)), work);
    const double atEnd = largestIn(files.open(ProbeFiles::outputOf(layer)), work);
    largest[layer] = std::isnan(atEnd) ? atEnd : std::max(inMiddle, atEnd);
  });
  return largest;
}

double medianError(std::vector<double> errors) {
  std::ranges::replace_if(errors, [](double error) { return std::isnan(error); }, HUGE_VAL);
  const auto middle = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, middle);
  return *middle;
}

}  // namespace loupe
