#pragma once

class QWidget;

namespace loupe {

class ExportOffer;
struct TensorState;

/// Offers the whole of the scanned tensor as NumPy or CSV. The state must last as long as the owner.
ExportOffer* offerTensor(QWidget* owner, const TensorState* state);
/// The same for its plane, as it is turned, unless that is just the tensor.
ExportOffer* offerSlice(QWidget* owner, const TensorState* state);

}  // namespace loupe
