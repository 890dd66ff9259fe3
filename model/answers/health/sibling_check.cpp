#include <algorithm>
#include <set>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

using Row = LayerGrid::Row;
std::string_view moduleOf(std::string_view role) {
  return role.substr(0, role.rfind('.'));
}

bool isParameter(std::string_view role) {
  return !Tags(role).has(Tag::Bookkeeping);
}

/// Compares the layers of one stack. A difference is a fault only if it has the marks of an accident: it is
/// in one layer alone, and nothing else in that layer makes up for it.
class StackCheck {
public:
  StackCheck(Examination& examined, const LayerGrid::Stack& stack, std::span<const TensorInfo* const> tensors,
             std::set<std::string>& judged)
      : examined_(examined), stack_(stack), tensors_(tensors), judged_(judged) {}

  void run() {
    for (const Row& row : stack_.rows) survey(row);
    // Layers of one matrix are a plain chain, whose sizes are free.
    if (usualMatrices_ < 2 || (!stack_.isRegular && !hasFamily_)) return;
    for (const auto& [layer, oddities] : layers_) {
      for (const Oddity& oddity : oddities.shapes) judgeShape(layer, oddities, oddity);
      if (!isIncomplete(*examined_.checkpoint)) judgeAbsences(layer, oddities);
    }
    if (!isIncomplete(*examined_.checkpoint)) findAbsentLayers();
    for (const Row& row : stack_.rows) checkExperts(row);
    // In these families, unlike blocks are the rule.
    if (byDesign_.empty() || examined_.diffusion) return;
    examined_.findings.push_back(
        {codes::kLayersDiffer,
         fmt::format("in {}*, {}{}{} from the others in a way that looks designed",
                     printable(stack_.prefix, 100),
                     byDesign_.size() == 1 ? "layer " : plural(std::ssize(byDesign_), "layer") + ", from ",
                     *byDesign_.begin(), byDesign_.size() == 1 ? " differs" : " on, differ")});
  }

private:
  struct Oddity {
    const Row* row;
    int tensor;
    const TensorInfo* usualTensor;
    int64_t usualCount;
  };

  struct Oddities {
    std::vector<Oddity> shapes;
    std::vector<const Row*> absent;
    int extras = 0;
  };

  int64_t layerCount() const { return std::ssize(stack_.layers); }
  /// Whether a family whose layers are all alike has this row.
  bool isKnown(const Row& row) const {
    return !examined_.settings.family().layerNeeds.empty() &&
           examined_.expectedShapes[TensorId(row.cells.begin()->second.front())] != nullptr;
  }

  void survey(const Row& row) {
    hasFamily_ = hasFamily_ || isKnown(row);
    // Of two layers of a known family, the one that has a weight is right.
    const bool isUsual = 2 * std::ssize(row.cells) > layerCount() || (layerCount() == 2 && isKnown(row));
    if (!isUsual) {
      for (const auto& [layer, items] : row.cells) ++layers_[layer].extras;
      return;
    }
    usualRows_.push_back(&row);
    const auto [usual, count] = usualTensorOf(row, tensors_);
    usualMatrices_ += usual->shape.size() > 1 && moduleOf(row.role) != row.role ? 1 : 0;
    for (const int layer : stack_.layers) {
      const auto cell = row.cells.find(layer);
      if (cell == row.cells.end()) {
        if (isParameter(row.role)) layers_[layer].absent.push_back(&row);
      } else if (tensors_[cell->second.front()]->shape != usual->shape && 2 * count > std::ssize(row.cells)) {
        layers_[layer].shapes.push_back({&row, cell->second.front(), usual, count});
      }
    }
  }

  /// Whether one module's outputs and another's inputs changed together, as when a layer is wider.
  bool isConsistent(const Oddities& oddities) const {
    std::set<std::string_view> modules;
    std::set<size_t> axes;
    for (const Oddity& oddity : oddities.shapes) {
      const Shape& shape = tensors_[oddity.tensor]->shape;
      modules.insert(moduleOf(oddity.row->role));
      for (size_t axis = 0; axis < std::min(shape.size(), oddity.usualTensor->shape.size()); ++axis)
        if (shape[axis] != oddity.usualTensor->shape[axis]) axes.insert(axis);
    }
    return modules.size() > 1 && axes.size() > 1;
  }

  bool isAtAnEnd(int layer) const { return layer == stack_.layers.front() || layer == stack_.layers.back(); }

  void judgeShape(int layer, const Oddities& oddities, const Oddity& oddity) {
    const TensorInfo& tensor = *tensors_[oddity.tensor];
    if (isJudged(oddity.tensor) || isPackedCodes(tensor) != isPackedCodes(*oddity.usualTensor)) return;
    // A table of relative positions is as long as the window that its layer attends to.
    const bool isPattern = std::ssize(oddity.row->cells) - oddity.usualCount > 1 ||
                           Tags(tensor.name).has(Tag::RelativePositions);
    const bool adaptsChannels =
        isAtAnEnd(layer) && (tensor.shape.size() > 3 || oddities.extras > 1 || oddities.absent.size() > 1);
    if (tensor.shape != reversed(oddity.usualTensor->shape) &&
        (isPattern || adaptsChannels || isConsistent(oddities))) {
      byDesign_.insert(layer);
    } else {
      reportOutlier(tensor, oddity.usualTensor->shape, plural(oddity.usualCount, "other layer"));
    }
  }

  /// Stated sizes outrank a majority.
  bool isJudged(int tensor) const {
    const auto& expected = examined_.expectedShapes[TensorId(tensor)];
    return expected &&
           std::ranges::all_of(*expected, [](const Dimension& each) { return each.size.has_value(); });
  }

  void reportOutlier(const TensorInfo& tensor, const Shape& usual, const std::string& others) {
    const bool withNe = examined_.settings.isGguf();
    report(codes::kShapeOutlier.because(tensor.shape == reversed(usual)), tensor.name,
           fmt::format("its shape is {}, but {} in {}{}", shapeText(tensor.shape, withNe),
                       shapeText(usual, withNe), others,
                       tensor.shape == reversed(usual) ? ", so it looks transposed" : ""));
  }

  void judgeAbsences(int layer, const Oddities& oddities) {
    std::set<std::string_view> modules;
    for (const Row* row : oddities.absent) modules.insert(moduleOf(row->role));
    for (const Row* row : oddities.absent) {
      const bool isNormOfInput =
          layer == stack_.layers.front() && Tags(row->role).has(Tag::SkippedInFirstLayer);
      const bool isAccident = std::ssize(row->cells) + 1 == layerCount() && !isNormOfInput &&
                              (modules.size() == 1 || (modules.size() == 2 && !isAtAnEnd(layer)));
      const bool isRequired = isKnown(*row) && !examined_.settings.variesByLayer();
      if (oddities.extras < 2 && (isAccident || isRequired))
        reportAbsent(layer, *row);
      else
        byDesign_.insert(layer);
    }
  }

  /// The name that a tensor would have in another layer.
  std::string movedTo(int layer, int tensor, int ownLayer) const {
    return fmt::format("{}{}{}", stack_.prefix, layer,
                       tensors_[tensor]->name.substr(fmt::format("{}{}", stack_.prefix, ownLayer).size()));
  }

  void reportAbsent(int layer, const Row& row) {
    const auto& [sampleLayer, items] = *row.cells.begin();
    for (const int item : items) {
      report(codes::kMissingTensor, movedTo(layer, item, sampleLayer),
             fmt::format("it is absent, though it is in {}", plural(std::ssize(row.cells), "other layer")));
    }
  }

  /// Wide gaps in the numbers are a design, such as attention in every fourth layer.
  void findAbsentLayers() {
    const int64_t stated =
        hasFamily_ ? examined_.settings.size(Size::Layers).value_or(StatedSize()).value : 0;
    const int64_t first = stated > 0 ? 0 : stack_.layers.front();
    const int64_t end = std::max<int64_t>(stated, stack_.layers.back() + int64_t{1});
    if (end - first - layerCount() > (stated > 0 ? layerCount() : layerCount() / 3)) return;
    for (int64_t layer = first; layer < end; ++layer) {
      if (std::ranges::binary_search(stack_.layers, layer)) continue;
      for (const Row* row : usualRows_)
        if (isParameter(row->role)) reportAbsent(static_cast<int>(layer), *row);
    }
  }

  /// The experts of a layer are each other's siblings.
  void checkExperts(const Row& row) {
    const auto& [fullestLayer, fullest] =
        *std::ranges::max_element(row.cells, {}, [](const auto& cell) { return cell.second.size(); });
    if (fullest.size() < 2 || !isParameter(row.role)) return;
    for (const auto& [layer, items] : row.cells) {
      std::map<Shape, int64_t> counts;
      std::set<std::string_view> names;
      for (const int item : items) {
        ++counts[tensors_[item]->shape];
        names.insert(tensors_[item]->name);
      }
      const auto& [usual, count] =
          *std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
      for (const int item : items)
        if (count > 1 && count + 1 == std::ssize(items) && tensors_[item]->shape != usual && !isJudged(item))
          reportOutlier(*tensors_[item], usual, plural(count, "other expert"));
      if (items.size() + 1 != fullest.size() || isIncomplete(*examined_.checkpoint)) continue;
      for (const int item : fullest) {
        const std::string name = movedTo(layer, item, fullestLayer);
        if (!names.contains(name))
          report(codes::kMissingTensor, name,
                 fmt::format("it is absent, though layer {} has that expert", fullestLayer));
      }
    }
  }

  void report(FindingCode code, const std::string& tensor, std::string message) {
    if (judged_.insert(tensor).second) examined_.findings.push_back({code, std::move(message), tensor});
  }

  Examination& examined_;
  const LayerGrid::Stack& stack_;
  std::span<const TensorInfo* const> tensors_;
  std::set<std::string>& judged_;
  std::map<int, Oddities> layers_;
  std::vector<const Row*> usualRows_;
  std::set<int> byDesign_;
  int usualMatrices_ = 0;
  bool hasFamily_ = false;
};

}  // namespace

void checkAgainstSiblings(Examination& examined) {
  std::set<std::string> judged;
  for (const Finding& finding : examined.findings)
    if (finding.tensor && finding.code.severity != Severity::Note) judged.insert(*finding.tensor);
  const auto tensors = pointersTo(examined.checkpoint->tensors);
  for (const LayerGrid::Stack& stack : examined.roles.grid().stacks)
    StackCheck(examined, stack, tensors, judged).run();
}

}  // namespace loupe
