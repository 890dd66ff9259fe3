#include "views/parts/pages/tensor_offers.h"

#include "model/answers/export/csv.h"
#include "model/answers/export/npy.h"
#include "views/parts/export/offers.h"
#include "views/parts/pages/view.h"

namespace loupe {
namespace {

ExportFormats formatsOf(const CachedTensor& subject, const Slice& slice, bool transposes) {
  const auto writerOf = [&](auto* write) {
    return
        [=](std::ostream& out, const Work& work) { write(subject.tensor(), slice, out, work, transposes); };
  };
  return {{"npy", writerOf(writeNpy)}, {"csv", writerOf(writeCsv)}};
}

}  // namespace

ExportOffer* offerTensor(QWidget* owner, const TensorState* state) {
  const auto prepare = [state] {
    const Shape& shape = state->scanned().tensor().shape();
    return formatsOf(state->scanned(), {wholeRegion(shape), shape}, false);
  };
  return new ExportOffer(owner, {QObject::tr("Tensor"), ""}, prepare,
                         [state] { return static_cast<bool>(state->subject); });
}

ExportOffer* offerSlice(QWidget* owner, const TensorState* state) {
  return new ExportOffer(
      owner, {QObject::tr("Slice")},
      [state] { return formatsOf(state->scanned(), state->plane.slice(), state->plane.isTransposed()); },
      [state] {
        const Plane& plane = state->plane;
        return state->subject && (plane.isTransposed() || plane.slice().shape != plane.shape);
      });
}

}  // namespace loupe
