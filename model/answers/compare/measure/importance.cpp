#include "model/answers/compare/measure/importance.h"

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/channels.h"
#include "model/base/io/byte_reader.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/open_checkpoint.h"
#include "model/reading/remote/address.h"
#include "model/reading/remote/repositories.h"

namespace loupe {
namespace {

std::vector<double> doublesIn(const TensorPtr& tensor) {
  std::vector<double> values(tensor->count());
  if (!values.empty()) tensor->reader({})->read(wholeRegion(tensor->shape()), values);
  tensor->verifyUnchanged();
  return values;
}

}  // namespace

Importance::Importance(const std::string& location) {
  const std::string path = normalLocation(location);
  const SourceFilePtr file = repositoryOf(path).open(path);
  if (isGguf(file->bytes())) {
    constexpr std::string_view kSums = ".in_sum2";
    const Checkpoint stored = openCheckpoint(path, {}, repositoryOf(path));
    std::map<std::string_view, const TensorInfo*> byName;
    for (const TensorInfo& tensor : stored.tensors) byName[tensor.name] = &tensor;
    for (const auto& [name, tensor] : byName) {
      if (tensor->fault) throw Error("in {}, {}", printable(name, 200), tensor->fault->message);
      if (!name.ends_with(kSums)) continue;
      const std::string weight(name.substr(0, name.size() - kSums.size()));
      if (const auto counts = byName.find(weight + ".counts"); counts != byName.end())
        entries_[weight] = {*tensor, *counts->second};
    }
  } else if (!detectFormat(file->bytes())) {
    readLegacy(file);
  }
  if (entries_.empty()) throw Error("it is no imatrix (importance matrix); llama-imatrix makes one");
}

void Importance::readLegacy(const SourceFilePtr& file) {
  ByteReader reader(file->header(), file->bytes(), "its list of importances");
  const auto entries = reader.read<uint32_t>();
  for (uint32_t i = 0; i < entries && entries <= limits::kTensors.most; ++i) {
    const std::string name(asText(reader.take(std::min<uint32_t>(reader.read<uint32_t>(), 1000))));
    reader.read<uint32_t>();
    TensorInfo sums{.name = name, .dtype = DType::F32, .source = file};
    sums.setShape({reader.read<uint32_t>()});
    sums.sourceOffset = reader.position();
    reader.take(sums.bytes);
    entries_[name] = {std::move(sums)};
  }
}

std::vector<double> Importance::weightsFor(const Match& match) const {
  for (const PairSide& side : {match.converted, match.source}) {
    if (!side.tensor || side.tensor->shape.size() < 2) continue;
    const auto found = entries_.find(side.tensor->name);
    if (found == entries_.end()) continue;
    const auto& [sums, counts] = found->second;
    const int64_t columns = side.tensor->shape.back();
    const int64_t experts = side.tensor->shape.size() == 3 ? side.tensor->shape.front() : 1;
    if (sums.count() != experts * columns || sums.count() == 0 || side.shape().back() != columns ||
        (counts && counts->count() != experts && counts->count() != 1))
      return {};
    const auto expert = std::ranges::find(side.transforms, Transform::Kind::Expert, &Transform::kind);
    const Range wanted = expert == side.transforms.end() ? Range{0, experts} : Range{expert->whole(0), 1};
    std::vector<double> weights =
        doublesIn(cutOut(reshaped(openTensor(sums), {experts, columns}), {wanted, {0, columns}},
                         [](size_t /*axis*/) { return true; }));
    std::vector<double> calls = counts ? doublesIn(openTensor(*counts)) : std::vector{1.0};
    // A stack that is no experts, such as MLA's matrices for each head, has one count for all.
    calls.resize(experts, double(calls.front()));
    for (int64_t i = 0; double& weight : weights) {
      const double count = calls[wanted.at(i++ / columns)];
      weight = count > 0 ? weight / count : 1;
    }
    return weights;
  }
  return {};
}

std::optional<double> weightedError(const std::array<TensorPtr, 2>& sides, std::span<const double> weights,
                                    const Work& work) {
  const Shape& shape = sides[kA]->shape();
  const int64_t experts = shape.size() == 3 ? shape.front() : 1;
  if (weights.empty() || shape.empty() || sides[kA]->count() == 0 ||
      std::ssize(weights) != experts * shape.back())
    return std::nullopt;
  const auto weightedSquares = [&](const TensorPtr& tensor) {
    double sum = 0;
    for (int64_t expert = 0, next = 0; expert < experts; ++expert) {
      Region part = wholeRegion(shape);
      if (experts > 1) part.front() = {expert, 1};
      for (const Channel& column : measureChannels(
               *cutOut(tensor, part, [](size_t /*axis*/) { return true; }), shape.size() - 1, work))
        sum += weights[next++] * column.rms * column.rms;
    }
    return sum;
  };
  const double error = weightedSquares(difference(sides[kA], sides[kB]));
  return error == 0 ? 0 : std::sqrt(error / weightedSquares(sides[kA]));
}

}  // namespace loupe
