#include "model/answers/merge/true_update.h"

#include <cmath>

#include "model/answers/analysis/channels.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/products.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

const TensorInfo& updateInfoOf(const Examination& adapter, const Adapter::Target& target) {
  if (!target.obstacle.empty()) throw Error(target.obstacle);
  if (!target.update) throw Error("its factors do not make an update");
  return adapter.tensor(*target.update);
}

TensorPtr doraUpdate(const Examination& adapter, const Adapter::Target& target, const AdapterFit& fit,
                     const AdapterFit::Match& match, const Work& work) {
  const TensorInfo& info = updateInfoOf(adapter, target);
  // The norms are along other axes there, or the rows in another order.
  const bool isTurned =
      !fit.base->diffusion() && (Tags(target.module).has(Tag::Conv1d) || fit.base->stored()->isGguf());
  if (!target.magnitude || target.isEmbedding || isTurned) throw Error("its update is {}", info.caveat);
  const TensorInfo& magnitude = adapter.tensor(*target.magnitude);
  const TensorPtr base = match.open();
  const Shape& shape = base->shape();
  const bool isByInput =
      magnitude.name.ends_with("dora_scale") && magnitude.shape.size() > 1 && magnitude.shape[0] == 1;
  const size_t axis = isByInput && magnitude.count() > 1 ? 1 : 0;
  if (shape.size() < 2 || magnitude.count() != shape[axis] || base->count() != info.count())
    throw Error("its magnitudes, of the shape {}, do not fit its weight", bracketed(magnitude.shape));

  const TensorPtr update = info.shape == shape ? openTensor(info) : reshaped(openTensor(info), shape);
  const Channels channels = measureChannels(*difference(scaledAndShifted(update, -1, 0), base), axis, work);
  const std::vector<Scalar> magnitudes =
      readExactly(*openTensor(magnitude), wholeRegion(magnitude.shape), work.stop);
  const double normOverRms = std::sqrt(static_cast<double>(base->count()) / static_cast<double>(shape[axis]));
  std::vector<double> factors(channels.size());
  for (size_t i = 0; i < factors.size(); ++i)
    factors[i] = channels[i].rms > 0 ? toDouble(magnitudes[i]) / (channels[i].rms * normOverRms) : 0;
  return rescaledChange(base, update, axis, std::move(factors));
}

}  // namespace loupe
