#include "model/answers/tracing/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Fewer values fit a free factor or offset by chance.
constexpr size_t kFewestForAnyNumber = 8;

double changed(const std::optional<Transform>& change, double value) {
  if (!change) return value;
  if (change->kind == Transform::Kind::NegExp) return -std::exp(value);
  return change->kind == Transform::Kind::Add ? value + change->arguments[0] : value * change->arguments[0];
}

double meanOf(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::multiplies<double>());
}

double missedSquares(const std::optional<Transform>& change, const PairedSamples& samples) {
  double sum = 0;
  for (size_t i = 0; i < samples.source.size(); ++i)
    sum += std::pow(changed(change, samples.source[i]) - samples.target[i], 2);
  return sum;
}

double squaresAround(double centre, std::span<const float> values) {
  double sum = 0;
  for (const float value : values) sum += (value - centre) * (value - centre);
  return sum;
}

bool hasFreeNumber(const std::optional<Transform>& change) {
  return change && !change->arguments.empty() && std::abs(change->arguments[0]) != 1;
}

}  // namespace

double errorAfter(const std::optional<Transform>& change, const PairedSamples& samples) {
  // Any two norms are nearly a factor apart, so there only the values' spread is evidence.
  const double centre = samples.ignoresDamage || hasFreeNumber(change) ? meanOf(samples.target) : 0;
  const double usual = squaresAround(centre, samples.target) / samples.target.size();
  std::vector<double> errors;
  for (size_t done = 0; done < samples.source.size(); done += samples.groupSize) {
    const size_t count = std::min(samples.groupSize, samples.source.size() - done);
    const PairedSamples group{samples.source.subspan(done, count), samples.target.subspan(done, count)};
    const double missed = missedSquares(change, group);
    // A quantiser's steps follow the larger values around a group of small ones.
    const double size = std::max(squaresAround(centre, group.target), usual * count / 4);
    const double error = missed == 0 ? 0 : std::sqrt(missed / size);
    errors.push_back(std::isfinite(missed) ? error : INFINITY);
  }
  std::ranges::sort(errors);
  return samples.ignoresDamage ? errors[errors.size() / 2] : errors.back();
}

Fit bestFit(const PairedSamples& samples) {
  Fit best{std::nullopt, errorAfter(std::nullopt, samples)};
  const auto consider = [&](Transform change) {
    const double gain = samples.source.size() >= 128 && !samples.ignoresDamage ? 1.3 : 3;
    if (best.error < 1e-7) return;
    if (const double error = errorAfter(change, samples); error * gain < best.error)
      best = {std::move(change), error};
  };
  using enum Transform::Kind;
  const double offset = meanOf(samples.target) - meanOf(samples.source);
  if (std::abs(std::abs(offset) - 1) < 0.5) consider(Transform::of(Add, std::round(offset)));
  if (samples.target.front() < 0) consider({NegExp});
  if (samples.source.size() < kFewestForAnyNumber || isConstant(samples.source) || isConstant(samples.target))
    return best;
  consider(Transform::of(Scale, dot(samples.source, samples.target) / dot(samples.source, samples.source)));
  consider(Transform::of(Add, offset));
  return best;
}

Fit withRoundNumber(Fit fit, const PairedSamples& samples) {
  if (!fit.change || fit.change->arguments.empty()) return fit;
  const double allowed =
      1.02 * missedSquares(fit.change, samples) + 1e-14 * dot(samples.target, samples.target);
  for (int digits = 1; digits <= 9; ++digits) {
    Transform round = *fit.change;
    round.arguments[0] = parseNumber<double>(fmt::format("{:.{}g}", round.arguments[0], digits)).value_or(0);
    if (missedSquares(round, samples) <= allowed) return {std::move(round), fit.error};
  }
  return fit;
}

bool isConstant(std::span<const float> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

}  // namespace loupe
