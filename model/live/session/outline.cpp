#include "model/live/session/outline.h"

#include <algorithm>

#include "model/base/text/text.h"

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

std::string searchTextOf(const Outline::Node& node, const Checkpoint& checkpoint) {
  std::string text = fmt::format("{} {} ", node.name, checkpoint.tensor(node.tensor).typeText());
  for (const Outline::Node* part : node.members) text += searchTextOf(*part, checkpoint);
  return text;
}

void collectTensors(const Outline::Node& node, TensorIds& ids) {
  if (node.kind == Outline::Kind::Tensor) {
    if (!node.isExtra) ids.push_back(node.tensor);
    return;
  }
  for (const Outline::Node* child : node.shown) collectTensors(*child, ids);
}

}  // namespace

Outline::Outline(ModelPtr model) : model_(std::move(model)), nodes_(1) {
  if (!model_) return;
  checkpoint_ = model_->unpacked();
  keys_ = &model_->keys();
  longest_ = longestTextsOf(*checkpoint_);
  nodeOfTensor_.resize(checkpoint_->tensors.size());
  if (!keys_->empty()) addKeys(addNode(nodes_.front(), Kind::MetadataSection));
  TensorIds ids = checkpoint_->allWithUpdates();
  if (const auto& adapter = model_->adapter(); adapter && adapter->base)
    for (const TensorId id : checkpoint_->allWithExtras())
      paths_.push_back(dotted(checkpoint_->tensor(id).name));
  std::ranges::stable_sort(ids, naturalLess, [this](TensorId id) { return pathOf(id); });
  addTensors(addNode(nodes_.front(), Kind::TensorSection), ids, 0, 0);
  arrange({});
  summaryOf(root());
  summaryOf(*root().members.back());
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
  if (!node.isExtra) nodeOfTensor_[id] = &node;
  node.inheritedLength = prefixLength;
  if (tensor.fault) node.fault = tensor.fault->code.severity;
  node.summary = summaryOf(std::span(&id, 1));
  for (const TensorId part : tensor.isPackedWeight() ? tensor.recipe->parts : TensorIds()) {
    const bool extendsTheName = checkpoint_->tensor(part).name.starts_with(tensor.name + ".");
    addTensor(node, part, (extendsTheName ? tensor.name.size() : tensor.name.rfind('.')) + 1);
  }
  node.shown = node.members;
  settleRows(node);
  return node;
}

void Outline::addLeaf(Node& node, std::string_view text) {
  searchText_ += lowerCase(text);
  leaves_.push_back({&node, searchText_.size()});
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
    addLeaf(node, entry.key);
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
      Node& node = *tensorNodes_.emplace_back(&addTensor(group, ids.front(), prefixLength));
      addLeaf(node, searchTextOf(node, *checkpoint_));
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
  const bool keepsOrder =
      arrangement.sortKey == arrangement_.sortKey && arrangement.descending == arrangement_.descending;
  arrangement_ = arrangement;
  filter(arrangement.filter);
  arrangeBelow(nodes_.front());
  if (keepsOrder) return;
  for (Node* weight : tensorNodes_) {
    weight->shown = weight->members;
    settleRows(*weight);
  }
}

void Outline::filter(const std::vector<std::string>& words) {
  shownLeaves_ = 0;
  for (size_t start = 0; const auto& [node, end] : leaves_) {
    const std::string_view text = std::string_view(searchText_).substr(start, end - start);
    start = end;
    node->isShown =
        std::ranges::all_of(words, [&](const std::string& word) { return text.find(word) != text.npos; });
    if (node->isShown) shownLeaves_ += 1 + std::ssize(node->members);
  }
}

void Outline::arrangeBelow(Node& group) {
  group.shown.clear();
  bool isWhole = true;
  for (Node* member : group.kind == Kind::TensorSection && arrangement_.flat ? tensorNodes_ : group.members) {
    if (!isLeaf(*member)) arrangeBelow(*member);
    if (member->isShown) group.shown.push_back(member);
    isWhole = isWhole && member->isShown && member->wasWhole;
  }
  group.isShown = !group.shown.empty() || group.kind == Kind::File || group.kind == Kind::TensorSection;
  settleRows(group);
  // A filter leaves most groups whole or hides them, and their sums need not be made again.
  if (!group.isShown || (isWhole && group.wasWhole)) return;
  group.wasWhole = isWhole;
  if (group.kind != Kind::File) group.summary.reset();
  healthOfGroups_.erase(&group);
}

void Outline::settleRows(Node& node) const {
  if (node.kind != Kind::File) sort(node.shown);
  for (int row = 0; Node * child : node.shown) {
    child->parent = &node;
    child->row = row++;
  }
}

bool Outline::isShown(const Node& node) {
  if (!node.isShown || node.parent == nullptr) return node.isShown;
  // A flat list leaves the groups as they were.
  const std::vector<Node*>& rows = node.parent->shown;
  return node.row < std::ssize(rows) && rows[node.row] == &node && isShown(*node.parent);
}

void Outline::sort(std::vector<Node*>& nodes) const {
  const auto by = [&](auto keyOf) {
    std::ranges::stable_sort(nodes, [&](const Node* a, const Node* b) {
      return arrangement_.descending ? keyOf(*b) < keyOf(*a) : keyOf(*a) < keyOf(*b);
    });
  };
  const TensorInfo none;
  const auto infoOf = [&](const Node& node) -> const TensorInfo& {
    return node.kind == Kind::Tensor ? checkpoint_->tensor(node.tensor) : none;
  };
  switch (arrangement_.sortKey) {
    case SortKey::Name:
      if (arrangement_.descending) std::ranges::reverse(nodes);
      return;
    case SortKey::DType: return by([&](const Node& node) { return infoOf(node).dtypeName(); });
    case SortKey::Ne: return by([&](const Node& node) { return ReversedShape{infoOf(node).shape}; });
    case SortKey::Shape: return by([&](const Node& node) -> const Shape& { return infoOf(node).shape; });
    case SortKey::Parameters: return by([&](const Node& node) { return summaryOf(node).totals.parameters; });
    case SortKey::Size: return by([&](const Node& node) { return summaryOf(node).totals.bytes; });
    case SortKey::Offset: return by([&](const Node& node) { return summaryOf(node).start; });
    default: {
      const auto valueOf = [&](const Node* node) { return statisticOf(*node, arrangement_.sortKey); };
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
  static const Summary kNothing;
  if (!node.isShown && !isLeaf(node)) return kNothing;
  if (node.summary) return *node.summary;
  if (node.kind == Kind::File) return node.summary.emplace(summaryOf(checkpoint_->allTensors()));
  // Tensors that share bytes do not add up.
  return node.summary.emplace(checkpoint_->sharedStorages.empty() ? summaryOfMembers(node)
                                                                  : summaryOf(tensorsShownBelow(node)));
}

Outline::Summary Outline::summaryOf(std::span<const TensorId> ids) const {
  Summary summary{checkpoint_->totalsOf(ids)};
  for (const TensorId id : ids) {
    const TensorInfo& tensor = checkpoint_->tensor(id);
    if (tensor.offset) summary.start = std::min(summary.start, {tensor.file, *tensor.offset});
  }
  return summary;
}

Outline::Summary Outline::summaryOfMembers(const Node& group) const {
  Summary all;
  for (const Node* member : group.shown) {
    if (member->isExtra) continue;
    const Summary& part = summaryOf(*member);
    for (const auto count : {&Totals::tensors, &Totals::parameters, &Totals::bytes})
      all.totals.*count += std::min(part.totals.*count, INT64_MAX - all.totals.*count);
    all.start = std::min(all.start, part.start);
  }
  return all;
}

void Outline::setHealth(std::shared_ptr<const PerTensor<TensorHealth>> tensors,
                        std::span<const TensorId> changed) {
  // A tensor knows its group only while the tree shows it there.
  if (tensors != health_ || arrangement_.flat || !arrangement_.filter.empty()) healthOfGroups_.clear();
  health_ = std::move(tensors);
  if (healthOfGroups_.empty()) return;
  for (const TensorId id : changed)
    for (const Node* group = nodeOfTensor_[id]->parent; group; group = group->parent)
      healthOfGroups_.erase(group);
}

Outline::Health Outline::healthOfTensor(const Node& node) const {
  if (!health_ || node.isExtra) return {node.fault, false};
  const TensorHealth& known = (*health_)[node.tensor];
  const auto severity = worseOf(known.severity, node.fault);
  if (!known.isScanned || !known.statistics) return {severity, false};
  return {severity, true, known.statistics->nan, known.statistics->finite};
}

Outline::Health Outline::healthOf(const Node& node) const {
  if (node.kind == Kind::Tensor) return healthOfTensor(node);
  if (node.shown.empty()) return {.isComplete = false};
  if (const auto known = healthOfGroups_.find(&node); known != healthOfGroups_.end()) return known->second;
  Health all;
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
  return healthOfGroups_[&node] = all;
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
