#include <algorithm>
#include <ostream>

#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/answers/analysis/channels.h"
#include "model/answers/analysis/spectrum.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/health/tensor_axes.h"
#include "model/base/io/download_context.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe::cli {
namespace {

constexpr Flag kAgainstFlag{"against", "PATH", "measure PATH minus this base"};

struct Subject {
  ModelPtr model;
  const TensorInfo* info = nullptr;
  TensorPtr tensor;
};

TensorPtr differenceFromBase(const Subject& subject, const ModelPtr& base, const Work& work) {
  const Comparison comparison = pairModels({base, subject.model}, {.unpacks = true}, work);
  const auto isOfSubject = [&](const Pair& pair) {
    return pair.hasBothSides() && pair.side(kB).tensor->name == subject.info->name;
  };
  const int64_t count = std::ranges::count_if(comparison.pairs, isOfSubject);
  if (count != 1)
    throw Error("{} has {} in the base", printable(subject.info->name),
                count == 0 ? "no partner" : "a partner for each of its pieces, and no single one,");
  const Pair& pair = *std::ranges::find_if(comparison.pairs, isOfSubject);
  const auto [a, b] = pair.inOrderOfSides(pair.open());
  if (a->shape() != b->shape())
    throw Error("the shapes differ: {} in the base, and {}", bracketed(a->shape()), bracketed(b->shape()));
  return difference(a, b);
}

Subject openSubject(Invocation& invocation) {
  const auto basePath = invocation.arguments().text("against");
  const ModelPtr base = basePath ? invocation.open(*basePath) : nullptr;
  Subject subject{invocation.open()};
  subject.info =
      &findTensor(*subject.model, *subject.model->unpacked(), invocation.arguments().operands()[1]);
  subject.tensor = base ? differenceFromBase(subject, base, invocation.work()) : openTensor(*subject.info);
  if (!subject.info->caveat.empty())
    invocation.err() << fmt::format("{}: {}\n", printable(subject.info->name), subject.info->caveat);
  return subject;
}

void writeHeading(JsonWriter& json, const Subject& subject) {
  json.field("name", subject.info->name);
  json.field("shape", subject.tensor->shape());
  if (!subject.info->caveat.empty()) json.field("caveat", subject.info->caveat);
}

size_t axisFrom(const Arguments& arguments, const Shape& shape) {
  const auto axis = parseNumber<int64_t>(arguments.text("axis").value_or("0"));
  if (!axis || *axis < -std::ssize(shape) || *axis >= std::ssize(shape))
    throw Error("--axis must name one of the axes of the shape {}, from 0", bracketed(shape));
  return *axis < 0 ? *axis + shape.size() : *axis;
}

std::vector<std::string> tokensAlong(const Subject& subject, size_t axis) {
  if (axis != 0) return {};
  const std::optional<Tokenizer>& tokenizer = subject.model->tokenizer();
  if (!tokenizer || !hasTokenRows(*subject.info, *tokenizer)) return {};
  std::vector<std::string> labels(subject.tensor->shape().front());
  for (int64_t id = 0; id < std::min(tokenizer->size, std::ssize(labels)); ++id)
    labels[id] = tokenizer->at(id).text;
  return labels;
}

int runChannels(Invocation& invocation) {
  const Subject subject = openSubject(invocation);
  DownloadContext::announce(subject.tensor->missingBytes());
  const size_t axis = axisFrom(invocation.arguments(), subject.tensor->shape());
  const Channels channels = measureChannels(*subject.tensor, axis, invocation.work());
  const std::vector<std::string> labels = tokensAlong(subject, axis);
  if (invocation.wantsJson()) {
    JsonWriter json(invocation.out());
    json.document([&] {
      writeHeading(json, subject);
      json.field("axis", axis);
      json.field("rms", channels | std::views::transform(&Channel::rms));
      json.field("mean", channels | std::views::transform(&Channel::mean));
      json.field("max_abs", channels | std::views::transform(&Channel::largest));
      json.field("not_finite", channels | std::views::transform(&Channel::notFinite));
      if (!labels.empty()) json.field("labels", labels);
    });
    return 0;
  }
  std::string text = fmt::format("{:>8} {:>12} {:>12} {:>12}\n", "index", "rms", "mean", "max_abs");
  for (size_t i = 0; i < channels.size(); ++i) {
    const auto& [rms, mean, largest, notFinite] = channels[i];
    fmt::format_to(std::back_inserter(text), "{:>8} {:>12.6g} {:>12.6g} {:>12.6g}{}{}\n", i, rms, mean,
                   largest, labels.empty() ? "" : "  " + printable(labels[i]),
                   notFinite > 0 ? fmt::format("  ({} NaN or Inf)", notFinite) : "");
  }
  invocation.out() << text;
  return 0;
}

int runSpectrum(Invocation& invocation) {
  const int wanted =
      invocation.arguments().count("top", kMostSingularValues).value_or(kDefaultSingularValues);
  const Subject subject = openSubject(invocation);
  DownloadContext::announce(subject.tensor->missingBytes());
  const Statistics statistics = computeSummary(*subject.tensor, invocation.work().part(0, 0.05));
  const Spectrum spectrum =
      computeSpectrum(*subject.tensor, statistics, wanted, invocation.work().part(0.05, 1));
  const auto leading = std::span(spectrum.values).first(std::min<size_t>(wanted, spectrum.values.size()));
  std::ostream& out = invocation.out();
  if (invocation.wantsJson()) {
    JsonWriter json(out);
    json.document([&] {
      writeHeading(json, subject);
      json.field("singular_values", leading);
      json.field("stable_rank", spectrum.stableRank());
      json.field("rank_90", spectrum.rankHolding(0.9));
      json.field("rank_99", spectrum.rankHolding(0.99));
      json.field("exact", spectrum.isExact);
      json.field("settled", spectrum.hasSettled);
    });
    return 0;
  }
  TextTable table(">>");
  for (size_t i = 0; i < leading.size(); ++i) table.add({std::to_string(i + 1), rounded(leading[i], 5)});
  table.print(out);
  const auto rankText = [&](double share) {
    const auto rank = spectrum.rankHolding(share);
    return rank ? groupDigits(*rank) : fmt::format("more than {}", leading.size());
  };
  out << fmt::format("\nStable rank {}; 90% of the energy is in {} values, and 99% in {}{}\n",
                     rounded(spectrum.stableRank().value_or(0), 4), rankText(0.9), rankText(0.99),
                     spectrum.isExact      ? ""
                     : spectrum.hasSettled ? "; approximate"
                                           : "; lower bounds, which had not settled");
  return 0;
}

}  // namespace

Command channelsCommand() {
  return {"channels",
          "PATH TENSOR",
          "Give the RMS, the mean and the largest magnitude of each row or column",
          {{"axis", "N", "the axis whose indexes are the channels (default: 0)"}, kAgainstFlag},
          runChannels};
}

Command spectrumCommand() {
  return {"spectrum",
          "PATH TENSOR",
          "Give a tensor's leading singular values and its rank",
          {{"top", "K", "how many values (default: 64)"}, kAgainstFlag},
          runSpectrum};
}

}  // namespace loupe::cli
