#include "model/session/outline.h"

#include <algorithm>
#include <limits>

#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr int kDeepestGroup = 16;

struct ReversedShape {
  const Shape& shape;

  bool operator<(const ReversedShape& other) const {
    return std::lexicographical_compare(shape.rbegin(), shape.rend(), other.shape.rbegin(),
                                        other.shape.rend());
  }
};

Outline::Longest longestTextsOf(const Checkpoint& checkpoint) {
  const auto keep = [](std::string& longest, std::string_view text) {
    if (text.size() > longest.size()) longest = text;
  };
  Outline::Longest longest;
  for (const TensorId id : checkpoint.allWithUpdates()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    keep(longest.name, tensor.name);
    keep(longest.dtype, Outline::typeLabelOf(tensor));
    keep(longest.ne, bracketed(ggmlOrder(tensor.shape)));
    keep(longest.shape, bracketed(tensor.shape));
    keep(longest.offset, groupDigits(tensor.offset.value_or(0)));
  }
  for (const TensorInfo& part : checkpoint.extras) keep(longest.offset, groupDigits(part.offset.value_or(0)));
  return longest;
}

bool isLeaf(const Outline::Node& node) {
  return node.kind == Outline::Kind::Key || node.kind == Outline::Kind::Tensor;
}

void collectTensors(const Outline::Node& node, TensorIds& ids) {
  if (node.kind == Outline::Kind::Tensor && !node.isExtra) ids.push_back(node.tensor);
  for (const Outline::Node* child : node.shown) collectTensors(*child, ids);
}

}  // namespace

Outline::Outline(ModelPtr model) : model_(std::move(model)), nodes_(1) {
  if (!model_) return;
  checkpoint_ = model_->unpacked();
  keys_ = &model_->keys();
  longest_ = longestTextsOf(*checkpoint_);
  if (!keys_->empty()) addKeys(addNode(nodes_.front(), Kind::MetadataSection));
  TensorIds ids = checkpoint_->allWithUpdates();
  if (const auto& adapter = model_->adapter(); adapter && adapter->base)
    for (const TensorId id : checkpoint_->allWithExtras())
      paths_.push_back(dotted(checkpoint_->tensor(id).name));
  std::ranges::stable_sort(ids, naturalLess, [this](TensorId id) { return pathOf(id); });
  addTensors(addNode(nodes_.front(), Kind::TensorSection), ids, 0, 0);
}

std::string Outline::typeLabelOf(const TensorInfo& tensor) {
  if (tensor.isPackedWeight())
    return fmt::format("{}, {} bits", tensor.dtypeName(), rounded(tensor.bitsPerValue(), 3));
  return tensor.owner || tensor.recipe ? std::string(tensor.dtypeName()) : tensor.typeText();
}

Outline::Node& Outline::addTensor(Node& parent, TensorId id, size_t prefixLength) {
  const TensorInfo& tensor = checkpoint_->tensor(id);
  Node& node = addNode(parent, Kind::Tensor, tensor.name);
  node.tensor = id;
  node.isExtra = checkpoint_->isExtra(id);
  node.inheritedLength = prefixLength;
  node.searchText = lowerCase(fmt::format("{} {}", tensor.name, tensor.typeText()));
  for (const TensorId part : tensor.isPackedWeight() ? tensor.recipe->parts : TensorIds()) {
    const bool extendsTheName = checkpoint_->tensor(part).name.starts_with(tensor.name + ".");
    node.searchText +=
        " " +
        addTensor(node, part, (extendsTheName ? tensor.name.size() : tensor.name.rfind('.')) + 1).searchText;
  }
  return node;
}

Outline::Node& Outline::addNode(Node& parent, Kind kind, std::string_view name) {
  Node& node = nodes_.emplace_back();
  node.kind = kind;

  node.name = name;
  parent.members.push_back(&node);
  return node;
}

void Outline::addKeys(Node& section) {
  std::map<std::string_view, Node*> sideFiles;
  for (int number = 0; const MetadataEntry& entry : *keys_) {
    // A side file's keys, which come last, are grouped under its name.
    const size_t colon =
        number < std::ssize(checkpoint_->metadata) ? std::string::npos : entry.key.find(": ");
    const std::string_view file = std::string_view(entry.key).substr(0, colon);
    if (colon != std::string::npos && !sideFiles.contains(file))
      sideFiles[file] = &addNode(section, Kind::MetadataSection, file);
    Node& node = addNode(colon == std::string::npos ? section : *sideFiles[file], Kind::Key, entry.key);
    node.inheritedLength = colon == std::string::npos ? 0 : colon + 2;
    node.keyNumber = number++;
    node.searchText = lowerCase(entry.key);
  }
  std::ranges::stable_sort(section.members, naturalLess, &Node::name);
}

std::string_view Outline::pathOf(TensorId id) const {
  return paths_.empty() ? checkpoint_->tensor(id).name : paths_[id];
}

/// The names are in natural order, so those that share a prefix are neighbours.
void Outline::addTensors(Node& group, std::span<const TensorId> ids, size_t prefixLength, int depth) {
  while (!ids.empty()) {
    const std::string_view first = pathOf(ids.front());
    const size_t dot = depth < kDeepestGroup ? first.find('.', prefixLength) : std::string_view::npos;
    const auto isSibling = [&](TensorId id) { return pathOf(id).starts_with(first.substr(0, dot + 1)); };
    const size_t count =
        dot == std::string_view::npos ? 1 : std::ranges::find_if_not(ids, isSibling) - ids.begin();
    if (count == 1) {
      tensorNodes_.push_back(&addTensor(group, ids.front(), prefixLength));
    } else {
      // A chain of groups with one member each is one row.
      const size_t common = std::ranges::mismatch(first, pathOf(ids[count - 1])).in1 - first.begin();
      const size_t lastDot = first.rfind('.', common - 1);
      Node& inner = addNode(group, Kind::Group,
                            std::string_view(checkpoint_->tensor(ids.front()).name).substr(0, lastDot));
      inner.inheritedLength = prefixLength;
      addTensors(inner, ids.first(count), lastDot + 1, depth + 1);
    }
    ids = ids.subspan(count);
  }
}

void Outline::arrange(const Arrangement& arrangement) {
  shownLeaves_ = 0;
  for (Node& node : nodes_) {
    const auto occurs = [&](const std::string& word) {
      return node.searchText.find(word) != std::string::npos;
    };
    node.isShown = isLeaf(node) && std::ranges::all_of(arrangement.filter, occurs);
    shownLeaves_ += node.isShown ? 1 : 0;
    node.shown.clear();
    node.summary.reset();
    node.health.reset();
  }
  arrangeBelow(nodes_.front(), arrangement);
}

void Outline::arrangeBelow(Node& node, const Arrangement& arrangement) {
  for (Node* member : node.kind == Kind::TensorSection && arrangement.flat ? tensorNodes_ : node.members) {
    // A packed weight brings all its parts, or none.
    if (node.kind == Kind::Tensor) member->isShown = node.isShown;
    if (!member->members.empty() || !isLeaf(*member)) arrangeBelow(*member, arrangement);
    if (member->isShown) node.shown.push_back(member);
  }
  node.isShown = !node.shown.empty() || node.kind == Kind::File || node.kind == Kind::TensorSection;
  if (node.kind != Kind::File) sort(node.shown, arrangement);
  for (int row = 0; Node * child : node.shown) {
    child->parent = &node;
    child->row = row++;
  }
}

void Outline::sort(std::vector<Node*>& nodes, const Arrangement& arrangement) const {
  const auto by = [&](auto keyOf) {
    std::ranges::stable_sort(nodes, [&](const Node* a, const Node* b) {
      return arrangement.descending ? keyOf(*b) < keyOf(*a) : keyOf(*a) < keyOf(*b);
    });
  };
  const TensorInfo none;
  const auto infoOf = [&](const Node& node) -> const TensorInfo& {
    return node.kind == Kind::Tensor ? checkpoint_->tensor(node.tensor) : none;
  };
  switch (arrangement.sortKey) {
    case SortKey::Name:
      if (arrangement.descending) std::ranges::reverse(nodes);
      return;
    case SortKey::DType: return by([&](const Node& node) { return infoOf(node).dtypeName(); });
    case SortKey::Ne: return by([&](const Node& node) { return ReversedShape{infoOf(node).shape}; });
    case SortKey::Shape: return by([&](const Node& node) -> const Shape& { return infoOf(node).shape; });
    case SortKey::Parameters: return by([&](const Node& node) { return summaryOf(node).totals.parameters; });
    case SortKey::Size: return by([&](const Node& node) { return summaryOf(node).totals.bytes; });
    case SortKey::Offset: return by([&](const Node& node) { return summaryOf(node).start; });
    default: {
      const auto valueOf = [&](const Node* node) { return statisticOf(*node, arrangement.sortKey); };
      by([&](const Node& node) { return toDouble(valueOf(&node).value_or(0.0)); });
      std::ranges::stable_partition(nodes, [&](const Node* node) { return valueOf(node).has_value(); });
    }
  }
}

const Outline::Node* Outline::find(const Location& location) const {
  const auto first = [&](Kind kind, const auto& matches) {
    const auto found =
        std::ranges::find_if(nodes_, [&](const Node& node) { return node.kind == kind && matches(node); });
    return found == nodes_.end() ? nullptr : &*found;
  };
  const auto named = [&](Kind kind, const std::optional<std::string>& name, const auto& isHinted) {
    const Node* node =
        first(kind, [&](const Node& each) { return isHinted(each) && (!name || each.name == *name); });
    if (node || !name) return node;
    // A packed weight comes before its codes, which may have its name.
    node = first(kind, [&](const Node& each) { return each.name == *name; });
    return node ? node : first(kind, [&](const Node& each) { return printable(each.name) == *name; });
  };
  if (location.group)
    return named(location.section == Location::Section::Metadata ? Kind::MetadataSection : Kind::Group,
                 location.group, [](const Node& /*node*/) { return false; });
  if (location.key || location.keyNumber)
    return named(Kind::Key, location.key,
                 [&](const Node& node) { return node.keyNumber == location.keyNumber; });
  if (location.tensor || location.tensorId)
    return named(Kind::Tensor, location.tensor,
                 [&](const Node& node) { return node.tensor == location.tensorId; });
  if (location.section == Location::Section::None) return &root();
  return first(location.section == Location::Section::Metadata ? Kind::MetadataSection : Kind::TensorSection,
               [](const Node& /*node*/) { return true; });
}

Location Outline::locationOf(const Node& node, int document) {
  const std::string name(node.name);
  switch (node.kind) {
    case Kind::MetadataSection:
      return {.document = document,
              .group = name.empty() ? std::nullopt : std::optional(name),
              .section = Location::Section::Metadata};
    case Kind::TensorSection: return {.document = document, .section = Location::Section::Tensors};
    case Kind::Key: return {.document = document, .key = name, .keyNumber = node.keyNumber};
    case Kind::Group: return {.document = document, .group = name};
    case Kind::Tensor: return {.document = document, .tensor = name, .tensorId = node.tensor};
    default: return {document};
  }
}

const Outline::Summary& Outline::summaryOf(const Node& node) const {
  if (node.summary) return *node.summary;
  const TensorIds ids = node.kind == Kind::File ? checkpoint_->allTensors()
                        : node.isExtra          ? std::vector{node.tensor}
                                                : tensorsShownBelow(node);
  Summary summary{checkpoint_->totalsOf(ids), {std::numeric_limits<int>::max(), 0}};
  for (const TensorId id : ids) {
    const TensorInfo& tensor = checkpoint_->tensor(id);
    if (tensor.offset) summary.start = std::min(summary.start, {tensor.file, *tensor.offset});
  }
  return node.summary.emplace(summary);
}

void Outline::setHealth(std::shared_ptr<const PerTensor<TensorHealth>> tensors) {
  health_ = std::move(tensors);
  for (const Node& node : nodes_) node.health.reset();
}

Outline::Health Outline::healthOfTensor(TensorId id) const {
  const TensorHealth known = health_ && !checkpoint_->isExtra(id) ? (*health_)[id] : TensorHealth();
  const auto& fault = checkpoint_->tensor(id).fault;
  const auto severity = worseOf(known.severity, fault ? std::optional(fault->code.severity) : std::nullopt);
  if (!known.statistics) return {severity, false};
  return {severity, true, known.statistics->nan, known.statistics->finite};
}

Outline::Health Outline::healthOf(const Node& node) const {
  if (node.health) return *node.health;
  if (node.kind == Kind::Tensor) return node.health.emplace(healthOfTensor(node.tensor));
  Health all{.isComplete = !node.shown.empty()};
  for (const Node* member : node.shown) {
    if (member->isExtra) continue;
    const Health part = healthOf(*member);
    if (part.severity != Severity::Note) all.severity = worseOf(all.severity, part.severity);
    all.isComplete = all.isComplete && part.isComplete;
    all.nan += part.nan;
    if (!part.finite) continue;
    if (!all.finite) all.finite = part.finite;
    if (partsOf(part.finite->min) < partsOf(all.finite->min)) all.finite->min = part.finite->min;
    if (partsOf(part.finite->max) > partsOf(all.finite->max)) all.finite->max = part.finite->max;
  }
  return node.health.emplace(all);
}

std::optional<Scalar> Outline::statisticOf(const Node& node, SortKey key) const {
  const Health health = healthOf(node);
  if (!health.isComplete || node.kind == Kind::File) return std::nullopt;
  if (key == SortKey::Nan) return health.nan;
  if (!health.finite) return std::nullopt;
  if (key == SortKey::Min || key == SortKey::Max)
    return key == SortKey::Min ? health.finite->min : health.finite->max;
  if (node.kind != Kind::Tensor) return std::nullopt;
  if (key == SortKey::Kurtosis) return health.finite->kurtosis;
  const Interval range = health.finite->range();
  if (key == SortKey::Peak)
    return health.finite->std > 0
               ? std::optional<Scalar>(std::max(-range.low, range.high) / health.finite->std)
               : std::nullopt;
  return key == SortKey::Mean ? health.finite->mean : health.finite->std;
}

TensorIds Outline::tensorsShownBelow(const Node& node) {
  TensorIds ids;
  collectTensors(node, ids);
  return ids;
}

}  // namespace loupe
