#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>

namespace loupe {

/// The steps of loading a checkpoint. The first three belong to its files, the rest to each tensor.
enum class Phase : uint8_t { Open, Header, Process, Read, Memcpy, Convert, CopyToBackend };

struct PhaseInfo {
  Phase phase;
  std::string_view name;
  std::string_view meaning;
};

inline constexpr std::array<PhaseInfo, 7> kPhases{{
    {Phase::Open, "open", "opening and mapping the files"},
    {Phase::Header, "header", "parsing metadata and the tensor table"},
    {Phase::Process, "process", "naming, validating and merging shards and shared storage"},
    {Phase::Read, "read", "bringing tensor bytes into memory"},
    {Phase::Memcpy, "memcpy", "gathering strided, unaligned or swapped bytes"},
    {Phase::Convert, "convert", "decoding to floats"},
    {Phase::CopyToBackend, "copy_to_backend", "storing the values in the destination array"},
}};

inline constexpr auto kTensorPhases = std::span(kPhases).subspan<3>();

/// Milliseconds spent in each phase.
class PhaseTimes {
public:
  double& operator[](Phase phase) { return times_[static_cast<size_t>(phase)]; }
  double operator[](Phase phase) const { return times_[static_cast<size_t>(phase)]; }
  double total() const { return std::accumulate(times_.begin(), times_.end(), 0.0); }

  PhaseTimes& operator+=(const PhaseTimes& other) {
    for (const PhaseInfo& info : kPhases) (*this)[info.phase] += other[info.phase];
    return *this;
  }

private:
  std::array<double, kPhases.size()> times_{};
};

class Stopwatch {
public:
  double milliseconds() const { return Milliseconds(Clock::now() - start_).count(); }

  /// Returns the time since the last lap, and starts the next.
  double lap() {
    const Clock::time_point previous = start_;
    start_ = Clock::now();
    return Milliseconds(start_ - previous).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  Clock::time_point start_ = Clock::now();
};

}  // namespace loupe
