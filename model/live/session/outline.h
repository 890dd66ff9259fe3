#pragma once

#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/answers/analysis/statistics.h"
#include "model/base/tensor/checkpoint.h"
#include "model/base/tensor/finding.h"
#include "model/live/session/location.h"
#include "model/meaning/open/model.h"

namespace loupe {

/// What the checks have learnt of one tensor so far.
struct TensorHealth {
  /// The severity of the tensor's worst finding. Notes do not count.
  std::optional<Severity> severity;
  bool isScanned = false;
  /// A scan gives no statistics for a tensor whose data is damaged.
  std::optional<Statistics> statistics;
};

inline std::optional<Severity> worseOf(std::optional<Severity> a, std::optional<Severity> b) {
  return a && (!b || a < b) ? a : b;
}

enum class SortKey : uint8_t {
  Name,
  DType,
  Min,
  Max,
  Mean,
  Std,
  Kurtosis,
  Peak,
  Nan,
  Ne,
  Shape,
  Parameters,
  Size,
  Offset
};

constexpr bool isStatistic(SortKey key) {
  return key >= SortKey::Min && key <= SortKey::Nan;
}

struct Arrangement {
  /// Lower-case words that must all occur in a name or dtype.
  std::vector<std::string> filter;
  bool flat = false;
  SortKey sortKey = SortKey::Name;
  bool descending = false;

  bool operator==(const Arrangement&) const = default;
};

/// A checkpoint's metadata and tensors as a tree. Building it is the slow part and is done once, on a worker;
/// arranging it is quick enough to follow typing.
class Outline {
public:
  enum class Kind : uint8_t { File, MetadataSection, Key, TensorSection, Group, Tensor };

  /// Totals over the tensors that are shown below a node.
  struct Summary {
    Totals totals;
    /// The file and offset of the first of those tensors.
    std::pair<int, int64_t> start{std::numeric_limits<int>::max(), 0};
  };

  /// The results of the checks so far, over the tensors that are shown below a node.
  struct Health {
    std::optional<Severity> severity;
    /// Whether each of those tensors has statistics. Until then, the totals would mislead.
    bool isComplete = true;
    int64_t nan = 0;
    /// A mean and a deviation across different tensors say nothing, so only a tensor's own count.
    std::optional<Statistics::Finite> finite;
  };

  /// There is a node for each tensor, and each change of the filter visits them all, so a node is kept small.
  struct Node {
    Kind kind = Kind::File;
    bool isExtra = false;  ///< it does not count among the tensors of its group
    bool isShown = true;   ///< a packed weight's parts go by the weight's
    bool wasWhole = true;  ///< the filter hid nothing below it when it was last shown
    std::optional<Severity> fault;
    int row = 0;
    TensorId tensor{};
    int keyNumber = 0;
    Node* parent = nullptr;
    /// A tensor's summary is fixed. A group's is summed when it is asked for.
    mutable std::optional<Summary> summary;
    std::vector<Node*> members;  ///< in natural order
    std::vector<Node*> shown;
    /// The whole name; for a group, the part that its tensors share.
    std::string_view name;
    size_t inheritedLength = 0;  ///< of the part of the name that the enclosing groups show
  };

  /// The longest text of each kind among the tensors, to size columns by.
  struct Longest {
    std::string name;
    std::string dtype;
    std::string ne;
    std::string shape;
    std::string offset;
  };

  /// With no model there is only the root. It starts in the default arrangement.
  explicit Outline(ModelPtr model = nullptr);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  void arrange(const Arrangement& arrangement);
  const Arrangement& arrangement() const { return arrangement_; }
  /// Call it again whenever the results of the checks change, with the tensors whose results did.
  void setHealth(std::shared_ptr<const PerTensor<TensorHealth>> tensors, std::span<const TensorId> changed);

  const MetadataEntry& key(int number) const { return (*keys_)[number]; }
  const Node& root() const { return nodes_.front(); }
  /// Accepts a name's printable form too. Null if there is no such node.
  const Node* find(const Location& location) const;
  static Location locationOf(const Node& node, int document);
  const Summary& summaryOf(const Node& node) const;
  Health healthOf(const Node& node) const;
  /// Nothing if the node has no such statistic, or not yet.
  std::optional<Scalar> statisticOf(const Node& node, SortKey key) const;
  static bool isShown(const Node& node);
  static TensorIds tensorsShownBelow(const Node& node);
  /// The dtype, or a packed weight's scheme and bits a weight.
  static std::string typeLabelOf(const TensorInfo& tensor);
  const Longest& longest() const { return longest_; }
  int64_t shownLeaves() const { return shownLeaves_; }

private:
  /// A key, or a tensor that is no part of another.
  struct Leaf {
    Node* node;
    size_t textEnd;  ///< in `searchText_`
  };

  void addLeaf(Node& node, std::string_view text);
  void filter(const std::vector<std::string>& words);
  Summary summaryOfMembers(const Node& group) const;
  Summary summaryOf(std::span<const TensorId> ids) const;
  Node& addNode(Node& parent, Kind kind, std::string_view name = {});
  void addKeys(Node& section);
  /// Its name, with dots wherever the tree divides it.
  std::string_view pathOf(TensorId id) const;
  void addTensors(Node& group, std::span<const TensorId> ids, size_t prefixLength, int depth);
  Node& addTensor(Node& parent, TensorId id, size_t prefixLength);
  void arrangeBelow(Node& group);
  void settleRows(Node& node) const;
  Health healthOfTensor(const Node& node) const;
  void sort(std::vector<Node*>& nodes) const;

  ModelPtr model_;
  CheckpointPtr checkpoint_;
  const std::vector<MetadataEntry>* keys_ = nullptr;
  std::shared_ptr<const PerTensor<TensorHealth>> health_;
  /// Empty unless kohya's underscores stand for dots.
  PerTensor<std::string> paths_;
  std::deque<Node> nodes_;
  std::vector<Node*> tensorNodes_;
  /// The extras have none.
  PerTensor<const Node*> nodeOfTensor_;
  std::vector<Leaf> leaves_;
  /// The text to search of all the leaves, in one piece so that a filter reads memory in order.
  std::string searchText_;
  Arrangement arrangement_;
  mutable std::unordered_map<const Node*, Health> healthOfGroups_;
  Longest longest_;
  int64_t shownLeaves_ = 0;
};

}  // namespace loupe
