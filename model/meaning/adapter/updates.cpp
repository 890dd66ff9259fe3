#include "model/meaning/adapter/updates.h"

#include <algorithm>

#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/products.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using MaybeFormula = std::optional<Formula>;

/// A row of each of LoKr's factors is held whole.
constexpr int64_t kLongestKroneckerRow = 1 << 21;

bool isFlatMatrix(const Shape& shape) {
  return shape.size() >= 2 && elementCount(shape) == shape[0] * shape[1];
}

TensorPtr openAsMatrix(const TensorInfo& tensor) {
  const Shape matrix{tensor.shape[0], tensor.shape[1]};
  return tensor.shape == matrix ? openTensor(tensor) : reshaped(openTensor(tensor), matrix);
}

class FormulaFinder {
public:
  FormulaFinder(const Adapter::Target& target, const Checkpoint& checkpoint)
      : target_(target), checkpoint_(checkpoint) {}

  MaybeFormula ofLocon() const {
    if (!target_.up || !target_.down) return std::nullopt;
    return product(&checkpoint_.tensor(*target_.up), &checkpoint_.tensor(*target_.down), factor("lora_mid"),
                   false);
  }

  MaybeFormula ofLoha() const {
    const MaybeFormula first = lycorisProduct("hada_w1", "hada_t1");
    const MaybeFormula second = lycorisProduct("hada_w2", "hada_t2");
    if (!first || !second || first->shape != second->shape) return std::nullopt;
    return Formula{
        first->shape, first->rank, "one product times another, value by value",
        [a = first->open, b = second->open](float scale) { return elementwiseProduct(a(scale), b(1)); }};
  }

  MaybeFormula ofLokr() const {
    const MaybeFormula outer = wholeOrProduct("lokr_w1", "");
    const MaybeFormula inner = wholeOrProduct("lokr_w2", "lokr_t2");
    if (!outer || !inner || outer->shape.size() != 2) return std::nullopt;
    for (const Shape& shape : {outer->shape, inner->shape})
      if (elementCount(shape) > INT_MAX || elementCount(shape) / shape[0] > kLongestKroneckerRow)
        return std::nullopt;
    Shape shape = inner->shape;
    for (const size_t axis : {0, 1}) shape[axis] *= outer->shape[axis];
    return Formula{
        shape, inner->rank > 0 ? inner->rank : outer->rank, "a Kronecker product",
        [a = outer->open, b = inner->open](float scale) { return kroneckerProduct(a(1), b(1), scale); }};
  }

private:
  const TensorInfo* factor(const std::string& word) const {
    const auto found = target_.factors.find(word);
    return found == target_.factors.end() ? nullptr : &checkpoint_.tensor(found->second);
  }

  MaybeFormula wholeOrProduct(const std::string& stem, const std::string& core) const {
    const TensorInfo* whole = factor(stem);
    if (!whole) return lycorisProduct(stem, core);
    if (whole->shape.size() < 2 || whole->count() == 0) return std::nullopt;
    return Formula{whole->shape, 0, "", [tensor = *whole](float /*scale*/) { return openTensor(tensor); }};
  }

  /// With a core, LyCORIS stores the first factor as [rank, outputs].
  MaybeFormula lycorisProduct(const std::string& stem, const std::string& core) const {
    return product(factor(stem + "_a"), factor(stem + "_b"), factor(core), factor(core) != nullptr);
  }

  static MaybeFormula product(const TensorInfo* left, const TensorInfo* right, const TensorInfo* core,
                              bool isTurned) {
    for (const TensorInfo* each : {left, right})
      if (!each || each->count() == 0 || !isFlatMatrix(each->shape)) return std::nullopt;
    const int64_t rank = right->shape[0];
    Shape shape = core ? core->shape : Shape{rank, rank};
    if (shape.size() < 2 || shape[0] != left->shape[isTurned ? 0 : 1] || shape[1] != rank)
      return std::nullopt;
    shape[0] = left->shape[isTurned ? 1 : 0];
    shape[1] = right->shape[1];
    if (!isSoundShape(shape) || elementCount(shape) == 0) return std::nullopt;
    const auto open = [a = *left, b = *right, middle = core ? std::optional(*core) : std::nullopt,
                       isTurned](float scale) {
      const TensorPtr first = isTurned ? transposed(openAsMatrix(a)) : openAsMatrix(a);
      return middle ? tuckerProduct(first, openTensor(*middle), openAsMatrix(b), scale)
                    : scaledProduct(first, openAsMatrix(b), 0, scale);
    };
    return Formula{shape, rank, "B × a kernel × A", open};
  }

  const Adapter::Target& target_;
  const Checkpoint& checkpoint_;
};

bool canMultiply(const Adapter::Target& target, const TensorInfo& down, const TensorInfo& up) {
  if (target.shape.empty() || down.count() == 0 || up.count() == 0 || !isSoundShape(target.shape))
    return false;
  const size_t stackAxes = target.stackAxes;
  const bool hasOneKernel = elementCount(Shape(up.shape.begin() + stackAxes + 2, up.shape.end())) == 1;
  const bool stacksAgree = stackAxes == 0 || up.shape[0] == down.shape[0];
  const bool areMatrices = down.shape.size() == 2 && up.shape.size() == 2;
  return hasOneKernel && stacksAgree && (areMatrices || !target.isEmbedding);
}

MaybeFormula plainFormulaOf(const Adapter::Target& target, const Checkpoint& checkpoint,
                            Adapter::Scheme scheme) {
  if (!target.down || !target.up) return std::nullopt;
  const TensorInfo& down = checkpoint.tensor(*target.down);
  const TensorInfo& up = checkpoint.tensor(*target.up);
  if (!canMultiply(target, down, up)) return std::nullopt;
  const auto diagonal = target.diagonal ? std::optional(checkpoint.tensor(*target.diagonal)) : std::nullopt;
  const auto open = [=, isEmbedding = target.isEmbedding, stackAxes = target.stackAxes](float scale) {
    TensorPtr a = openTensor(down);
    TensorPtr b = openTensor(up);
    // MLX stores both the other way round, and GGUF an embedding's A.
    if (scheme == Adapter::Scheme::Mlx || (scheme == Adapter::Scheme::Gguf && isEmbedding)) a = transposed(a);
    if (scheme == Adapter::Scheme::Mlx) b = transposed(b);
    if (diagonal) a = scaledAlongFirstAxis(a, openTensor(*diagonal));
    return isEmbedding ? scaledProduct(transposed(a), transposed(b), 0, scale)
                       : scaledProduct(b, a, stackAxes, scale);
  };
  return Formula{target.shape, target.rank, diagonal ? "B × a diagonal × A" : "B × A", open};
}

TensorInfo updateOf(const Adapter::Target& target, const Formula& formula, const Checkpoint& checkpoint) {
  TensorInfo update{.name = target.module + ".lora_update",
                    .dtype = DType::F32,
                    .file = checkpoint.tensor(target.anyFactor()).file,
                    .caveat = target.caveat};
  for (const TensorId id : target.allFactors())
    if (!update.fault) update.fault = checkpoint.tensor(id).fault;
  update.setShape(formula.shape);
  update.bytes = 0;
  const std::string description =
      fmt::format("{}{}{}", target.scale ? rounded(*target.scale, 6) + " × " : "", formula.text,
                  formula.rank > 0 ? fmt::format(", of rank {}", formula.rank) : "");
  const auto open = [open = formula.open, scale = static_cast<float>(target.scale.value_or(1))] {
    return open(scale);
  };
  update.recipe = std::make_shared<Recipe>(Recipe{"update", description, {}, open});
  return update;
}

}  // namespace

std::optional<Formula> formulaOf(const Adapter::Target& target, const Checkpoint& checkpoint) {
  const FormulaFinder finder(target, checkpoint);
  MaybeFormula formula = target.kind == Adapter::Kind::Loha   ? finder.ofLoha()
                         : target.kind == Adapter::Kind::Lokr ? finder.ofLokr()
                                                              : finder.ofLocon();
  return formula && isSoundShape(formula->shape) ? formula : std::nullopt;
}

void addUpdates(Adapter& adapter, Checkpoint& checkpoint) {
  for (Adapter::Target& target : adapter.targets) {
    if (!target.obstacle.empty() || target.shape.empty()) continue;
    if (target.isDifference()) {
      target.update = target.anyFactor();
      continue;
    }
    const MaybeFormula formula = target.isPlainLora() ? plainFormulaOf(target, checkpoint, adapter.scheme)
                                                      : formulaOf(target, checkpoint);
    if (!formula || elementCount(formula->shape) > limits::kUpdateValues.most) continue;
    target.update = TensorId(checkpoint.tensors.size() + checkpoint.extras.size());
    checkpoint.extras.push_back(updateOf(target, *formula, checkpoint));
  }
}

}  // namespace loupe
