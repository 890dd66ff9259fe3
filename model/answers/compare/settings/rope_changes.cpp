#include "model/answers/compare/settings/rope_changes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/answers/compare/settings/defined_settings.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Divisors = std::vector<double>;

/// The converter works in F32, and the ramp between the two wavelengths magnifies its rounding.
constexpr double kRopeTolerance = 1e-3;
constexpr double kMostFrequencies = 4096;

constexpr std::string_view kFrequencies = "rope_freqs.weight";
constexpr std::string_view kLongFactors = "rope_factors_long.weight";
constexpr std::string_view kShortFactors = "rope_factors_short.weight";

bool areClose(double a, double b) {
  return std::abs(a - b) <= kRopeTolerance * std::abs(a);
}

/// YaRN's correction for the attention scores that stretching flattens.
double yarnMagnitude(double factor, double strength) {
  return factor <= 1 ? 1 : 0.1 * strength * std::log(factor) + 1;
}

class RopeComparer {
public:
  RopeComparer(const Family& family, const Sizes& before, const Sizes& after, SideFileDifferences& found)
      : family_(family),
        before_(before),
        after_(after),
        kind_(before.find("rope_kind").value_or(Quantity{.word = "default"}).word),
        found_(found) {}

  void run() {
    if (!isAmong(kind_, "default mrope linear dynamic yarn llama3 longrope su proportional")) {
      for (const std::string_view name : {kFrequencies, kLongFactors, kShortFactors})
        if (after_.gguf->findTensor(name))
          settleTensor(name, Outcome::unchecked("its kind of RoPE is not known"));
      return;
    }
    use("rope_kind");
    // Dynamic scaling starts only past the length that the model is made for.
    if (kind_ == "dynamic") use("scaling_factor");
    if (reportLostTensor()) return;
    compareTensor(kFrequencies, frequencyDivisors());
    compareTensor(kLongFactors, listedDivisors("long_factors"));
    compareTensor(kShortFactors, listedDivisors("short_factors"));
    compareMagnitudes();
  }

private:
  bool isLongRope() const { return kind_ == "longrope" || kind_ == "su"; }

  /// Takes a setting of the source into account.
  std::optional<double> use(std::string_view name) {
    settleKeysBehind(name, before_, Outcome::kept(), found_.ledger);
    const std::optional<Quantity> value = before_.find(name);
    return value ? std::optional(value->number) : std::nullopt;
  }

  void settleTensor(std::string_view name, Outcome outcome) {
    outcome.part = AccountPart::Weights;
    found_.ledger.settle(std::string(name), std::move(outcome));
  }

  bool reportLostTensor() {
    const auto lost = std::ranges::find_if(
        family_.generated, [&](const std::string& name) { return !after_.gguf->findTensor(name); });
    if (lost == family_.generated.end()) return false;
    found_.add(
        "rope_scaling", codes::kSettingChanged, Severity::Error, "the RoPE scaling was lost",
        fmt::format("the rope_scaling of config.json becomes the tensor {}, which the GGUF lacks. Long "
                    "texts will go wrong",
                    printable(*lost)));
    return true;
  }

  /// Empty if the source divides no frequency, and nothing if its settings do not tell.
  std::optional<Divisors> frequencyDivisors() {
    if (kind_ != "llama3" && kind_ != "proportional") return Divisors();
    std::optional<double> size = use("rotary_size");
    // Where it varies by layer, the family checks the GGUF's own against the tensors.
    if (const auto inGguf = after_.find("rotary_size"); inGguf && !size) size = inGguf->number;
    if (!size || *size > kMostFrequencies) return std::nullopt;
    return kind_ == "llama3" ? llama3Divisors(*size) : proportionalDivisors(*size);
  }

  /// Short waves stay, long ones are stretched by the factor, and those between follow a ramp.
  std::optional<Divisors> llama3Divisors(double size) {
    const auto base = use("rope_base");
    const auto factor = use("scaling_factor");
    const auto trained = use("context_before_scaling");
    const auto low = use("low_frequency_factor");
    const auto high = use("high_frequency_factor");
    if (!base || !factor || !trained || !low || !high) return std::nullopt;
    Divisors divisors(static_cast<size_t>(size / 2));
    for (size_t pair = 0; pair < divisors.size(); ++pair) {
      const double wavelength = 2 * std::numbers::pi * std::pow(*base, 2 * static_cast<double>(pair) / size);
      const double turns = *trained / wavelength;
      const double unscaled =
          *high > *low ? std::clamp((turns - *low) / (*high - *low), 0.0, 1.0) : turns > *high;
      divisors[pair] = 1 / ((1 - unscaled) / *factor + unscaled);
    }
    return divisors;
  }

  /// Only the first frequencies turn. The converter stops the others with a huge divisor.
  std::optional<Divisors> proportionalDivisors(double size) {
    constexpr double kStops = 1e30;
    const double share = std::clamp(use("rotary_share").value_or(1), 0.0, 1.0);
    Divisors divisors(static_cast<size_t>(size / 2), kStops);
    std::fill_n(divisors.begin(), static_cast<size_t>(share * size / 2), 1.0);
    return divisors;
  }

  std::optional<Divisors> listedDivisors(std::string_view name) {
    if (!isLongRope()) return Divisors();
    if (!use(name)) return std::nullopt;
    Divisors divisors;
    for (int pair = 0; pair < kMostFrequencies; ++pair) {
      const std::optional<Quantity> item = before_.find(name, pair);
      if (!item || !item->variesByLayer) break;
      divisors.push_back(item->number);
    }
    return divisors;
  }

  void compareTensor(std::string_view name, std::optional<Divisors> wanted) {
    const auto id = after_.gguf->findTensor(name);
    if (!id) return;
    const TensorInfo& tensor = after_.gguf->tensor(*id);
    if (!wanted)
      return settleTensor(name, Outcome::unchecked("config.json lacks a setting that it follows from"));
    if (wanted->empty() && tensor.count() <= kMostFrequencies) wanted->assign(tensor.count(), 1);

    std::string detail;
    const std::string failure = errorIn([&] { detail = differenceFrom(*wanted, tensor); });
    if (!failure.empty()) return settleTensor(name, Outcome::unchecked(failure));
    settleTensor(name, detail.empty() ? Outcome::kept() : Outcome::changed());
    if (!detail.empty())
      found_.add("rope_scaling", codes::kSettingChanged, Severity::Error,
                 fmt::format("{} does not follow from the RoPE scaling", name),
                 detail + ". Positions will go wrong");
  }

  /// Empty if there is none.
  static std::string differenceFrom(const Divisors& wanted, const TensorInfo& tensor) {
    if (tensor.count() != std::ssize(wanted))
      return fmt::format("it has {}, but config.json gives {}", plural(tensor.count(), "value"),
                         wanted.size());
    const std::vector<Scalar> stored = readExactly(*openTensor(tensor), wholeRegion(tensor.shape));
    for (size_t pair = 0; pair < wanted.size(); ++pair)
      if (const double value = toDouble(stored[pair]); !areClose(wanted[pair], value))
        return fmt::format("it divides frequency {} by {}, but the rope_scaling of config.json gives {}",
                           pair, rounded(value, 4), rounded(wanted[pair], 4));
    return {};
  }

  static double magnitudeOfYarn(const Sizes& side) {
    const auto numberOf = [&](std::string_view name) { return side.find(name).value_or(Quantity()).number; };
    const double factor = numberOf("rope_factor");
    const double ofRotaryPart = numberOf("yarn_strength");
    const double ofWholeHead = numberOf("yarn_strength_of_all");
    if (ofRotaryPart == 0 || ofWholeHead == 0) return yarnMagnitude(factor, 1);
    return yarnMagnitude(factor, ofRotaryPart) / yarnMagnitude(factor, ofWholeHead);
  }

  std::optional<double> magnitudeInSource() {
    if (kind_ != "yarn" && !isLongRope()) return 1;
    for (const std::string_view name : {"yarn_strength", "yarn_strength_of_all"}) use(name);
    const auto stretch = use("scaling_factor");
    if (const auto stated = use("rope_magnitude")) return stated;
    if (kind_ == "yarn") return magnitudeOfYarn(before_);
    const auto trained = use("context_before_scaling");
    const auto context = use("context");
    if (!trained || !context) return std::nullopt;
    const double factor = stretch.value_or(*context / *trained);
    return factor <= 1 ? 1 : std::sqrt(1 + std::log(factor) / std::log(*trained));
  }

  void compareMagnitudes() {
    const std::optional<double> wanted = magnitudeInSource();
    // A factor that was lost has been reported, and the magnitude goes with it.
    const bool hasOtherFactor = std::ranges::count(found_.changes, "rope_factor", &Change::item) > 0;
    if (!wanted || hasOtherFactor) return;
    const bool isYarn = after_.find("rope_scaling_type").value_or(Quantity()).word == "yarn";
    if (kind_ == "yarn" && !isYarn) return;
    const double stated = after_.find("rope_magnitude").value_or(Quantity{1}).number;
    const double taken = stated * (isYarn ? magnitudeOfYarn(after_) : 1);

    const bool agrees = areClose(*wanted, taken);
    for (const std::string_view name : {"rope_magnitude", "yarn_strength_of_all"})
      settleKeysBehind(name, after_, agrees ? Outcome::kept() : Outcome::changed(), found_.ledger);
    if (agrees) return;
    found_.add(
        "rope_magnitude", codes::kSettingChanged, Severity::Error,
        fmt::format("RoPE's attention factor changed from {} to {}", rounded(*wanted, 4), rounded(taken, 4)),
        "in config.json it follows from the scaling's attention_factor or mscale, and in the GGUF from "
        "rope.scaling.attn_factor. The two will not give the same output");
  }

  const Family& family_;
  const Sizes& before_;
  const Sizes& after_;
  std::string kind_;
  SideFileDifferences& found_;
};

}  // namespace

void compareRope(const Family& family, const Sizes& before, const Sizes& after, SideFileDifferences& found) {
  RopeComparer(family, before, after, found).run();
}

}  // namespace loupe
