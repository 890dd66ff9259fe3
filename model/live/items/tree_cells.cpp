#include "model/live/items/tree_cells.h"

#include <algorithm>
#include <map>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/roles.h"
#include "model/live/session/live_health.h"
#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe {
namespace {

using Kind = Outline::Kind;

constexpr size_t kLongestText = 300;
/// The first after the type, from where a value runs on.
constexpr SortKey kKeyValueColumn = SortKey::Min;

QVariant alignmentOf(SortKey column) {
  // It would otherwise run into the shape.
  if (column == SortKey::Nan) return static_cast<int>(Qt::AlignCenter);
  return static_cast<int>(
      (column >= SortKey::Parameters || isStatistic(column) ? Qt::AlignRight : Qt::AlignLeft) |
      Qt::AlignVCenter);
}

std::string countedTitle(std::string_view title, int64_t shown, int64_t all) {
  return fmt::format("{} ({}{})", title, shown == all ? "" : groupDigits(shown) + " of ", groupDigits(all));
}

int64_t keysAmong(const std::vector<Outline::Node*>& nodes, bool shownOnly) {
  int64_t keys = 0;
  for (const Outline::Node* node : nodes)
    keys += node->kind == Kind::Key ? 1 : std::ssize(shownOnly ? node->shown : node->members);
  return keys;
}

bool isEdited(const TreeRow& row) {
  if (!row.checkpoint || !row.checkpoint->edited) return false;
  const auto& [keys, tensors] = *row.checkpoint->edited;
  const std::string_view name = row.node.name;
  if (row.node.kind != Kind::Group) return (row.node.kind == Kind::Key ? keys : tensors).contains(name);
  const std::string prefix = fmt::format("{}{}", name, name.ends_with('.') ? "" : ".");
  const auto next = tensors.lower_bound(prefix);
  return next != tensors.end() && next->starts_with(prefix);
}

std::string nameText(const TreeRow& row) {
  const Outline::Node& node = row.node;
  switch (node.kind) {
    case Kind::File: return row.document ? row.session.titleOf(*row.document) : "";
    case Kind::MetadataSection:
      return countedTitle(node.name.empty() ? "Metadata" : node.name, keysAmong(node.shown, true),
                          keysAmong(node.members, false));
    case Kind::TensorSection:
      // A LoRA's updates do not count as tensors, and a filter may leave nothing else.
      if (!node.shown.empty() && row.outline.summaryOf(node).totals.tensors == 0) return "Updates";
      return countedTitle("Tensors", row.outline.summaryOf(node).totals.tensors,
                          std::ssize(row.checkpoint->tensors));
    default:
      return printable(node.name.substr(row.flat && node.kind != Kind::Key ? 0 : node.inheritedLength),
                       kLongestText);
  }
}

std::string tensorText(const TensorInfo& tensor, SortKey column) {
  switch (column) {
    case SortKey::DType: return printable(Outline::typeLabelOf(tensor), kLongestText);
    case SortKey::Ne: return bracketed(ggmlOrder(tensor.shape));
    case SortKey::Shape: return bracketed(tensor.shape);
    default: return tensor.offset ? groupDigits(*tensor.offset) : "";
  }
}

/// The tensors of a cut file claim more than it has.
int64_t bytesPresent(const Checkpoint& checkpoint, int64_t claimed) {
  if (std::ranges::count(checkpoint.findings, codes::kTruncated, &Finding::code) == 0) return claimed;
  int64_t onDisk = 0;
  for (const CheckpointFile& file : checkpoint.files) onDisk += file.bytes;
  return std::min(claimed, onDisk);
}

std::string totalText(const TreeRow& row, SortKey column, bool exact) {
  if (!row.checkpoint || row.node.kind == Kind::Key || row.node.kind == Kind::MetadataSection) return "";
  // A part's values are no parameters, and an update is not stored.
  if (row.node.isExtra && (column == SortKey::Parameters || !row.checkpoint->tensor(row.node.tensor).owner))
    return "";
  const Totals& totals = row.outline.summaryOf(row.node).totals;
  if (column == SortKey::Size) {
    const int64_t bytes =
        row.node.kind == Kind::File ? bytesPresent(*row.checkpoint, totals.bytes) : totals.bytes;
    return exact ? plural(bytes, "byte") : humanBytes(bytes);
  }
  return exact ? plural(totals.parameters, "parameter") : humanCount(totals.parameters);
}

std::string statisticText(const TreeRow& row, SortKey column, bool exact) {
  const auto value = row.outline.statisticOf(row.node, column);
  if (!value) return "";
  if (column == SortKey::Nan) return groupDigits(std::get<int64_t>(*value));
  return exact ? exactText(*value) : roundedText(*value, 3);
}

std::string displayText(const TreeRow& row, SortKey column) {
  if (isStatistic(column)) return statisticText(row, column, false);
  if (column == SortKey::Name) return nameText(row);
  // A file's size stands beside its name, where it shows however narrow the tree is.
  if (column == SortKey::Size && row.node.kind == Kind::File) return "";
  if (column == SortKey::Parameters || column == SortKey::Size) return totalText(row, column, false);
  if (row.node.kind == Kind::Tensor) return tensorText(row.checkpoint->tensor(row.node.tensor), column);
  const bool isType = row.node.kind == Kind::Key && column == SortKey::DType;
  return isType ? printable(row.outline.key(row.node.keyNumber).type, kLongestText) : "";
}

/// Names whole, and numbers exact and plain.
std::string wholeText(const TreeRow& row, SortKey column) {
  if (isStatistic(column)) {
    const auto value = row.outline.statisticOf(row.node, column);
    return value ? exactText(*value) : "";
  }
  if (column == SortKey::Name && !row.node.name.empty()) return printable(row.node.name);
  std::string text = column == SortKey::Parameters || column == SortKey::Size ? totalText(row, column, true)
                                                                              : displayText(row, column);
  if (column >= SortKey::Parameters)
    std::erase_if(text, [](char letter) { return letter < '0' || letter > '9'; });
  return text;
}

QString fileText(const TreeRow& row) {
  const QString edited = row.checkpoint->edited ? "edited; " : "";
  return edited +
         qt(humanBytes(row.checkpoint->fileBytes()) + (row.storage.empty() ? "" : ", " + row.storage));
}

QString spanningText(const TreeRow& row, SortKey column) {
  if (row.node.kind == Kind::Key && column == kKeyValueColumn) {
    const MetadataEntry& entry = row.outline.key(row.node.keyNumber);
    return qt(explainedText(*row.checkpoint, entry.key, entry.value, 120));
  }
  if (column != SortKey::DType) return {};
  if (row.node.kind == Kind::Group)
    return qt(plural(row.outline.summaryOf(row.node).totals.tensors, "tensor"));
  if (row.node.kind != Kind::File || !row.document) return {};
  if (!row.document->staleness.isEmpty()) return "changed on disk";
  if (row.checkpoint) return fileText(row);
  if (!row.document->modelsOnOffer.empty())
    return qt(plural(std::ssize(row.document->modelsOnOffer), "model"));
  return row.document->error.isEmpty() ? "opening…" : row.document->error.section('\n', 0, 0);
}

QString toolTip(const TreeRow& row, SortKey column) {
  if (column == SortKey::Parameters || column == SortKey::Size) return qt(totalText(row, column, true));
  if (row.node.kind == Kind::Key && column > SortKey::DType) return spanningText(row, kKeyValueColumn);
  if (isStatistic(column)) return qt(statisticText(row, column, true));
  if (column != SortKey::Name) return qt(displayText(row, column)) + spanningText(row, column);
  if (row.node.kind == Kind::File) return row.document ? qt(printable(row.document->chosen.path)) : QString();
  QString text = qt(printable(row.node.name, kLongestText)) +
                 (isEdited(row) ? "\nEdited here; the file is as it was." : "");
  if (row.node.kind != Kind::Tensor || !row.document || !row.document->health) return text;
  for (const Finding& finding : row.document->health->findings())
    if (finding.tensor == row.node.name) text += '\n' + asSentence(qt(finding.message));
  return text;
}

std::optional<Severity> severityOfFile(const TreeRow& row) {
  if (!row.document) return std::nullopt;
  if (!row.document->health)
    return row.document->error.isEmpty() ? std::nullopt : std::optional(Severity::Error);
  const std::optional<Severity> worst = row.document->health->counts().worst();
  if (worst == Severity::Error) return worst;
  const bool warned = !row.document->staleness.isEmpty() || worst == Severity::Warning;
  return warned ? std::optional(Severity::Warning) : std::nullopt;
}

std::optional<Severity> severityOf(const TreeRow& row) {
  if (row.node.kind == Kind::File) return severityOfFile(row);
  return row.node.kind == Kind::TensorSection ? std::nullopt : row.outline.healthOf(row.node).severity;
}

roles::Emphasis emphasisOf(const TreeRow& row, SortKey column) {
  if ((column == SortKey::Name || row.node.kind == Kind::Key) && isEdited(row))
    return roles::Emphasis::Edited;
  if (column == SortKey::Name)
    return row.node.kind == Kind::File ? roles::Emphasis::Strong : roles::Emphasis::Normal;
  if (column == SortKey::Nan)
    return row.outline.healthOf(row.node).nan > 0 ? roles::Emphasis::Alarming : roles::Emphasis::Faint;
  const bool isOwnFact = row.node.kind == Kind::Tensor
                             ? column != SortKey::Offset && !row.node.isExtra
                             : row.node.kind == Kind::Key && column == kKeyValueColumn;
  return isOwnFact ? roles::Emphasis::Normal : roles::Emphasis::Faint;
}

}  // namespace

std::string storageOf(const Checkpoint& checkpoint) {
  constexpr std::string_view kMixKey = "general.file_type";
  if (const MetadataValue* stated = checkpoint.findMetadata(kMixKey))
    if (std::string mix = meaningOf(checkpoint, kMixKey, *stated); !mix.empty()) return mix;
  // In doubles, since the sizes that a damaged header claims may overflow.
  std::map<std::string, double> bytes;
  for (const TensorInfo& tensor : checkpoint.tensors)
    bytes[std::string(tensor.dtypeName())] += static_cast<double>(tensor.bytes);
  const auto most = std::ranges::max_element(bytes, {}, [](const auto& type) { return type.second; });
  return most == bytes.end() ? "" : printable(most->first, kLongestText);
}

QVariant treeCell(const TreeRow& row, SortKey column, int role) {
  switch (role) {
    case Qt::DisplayRole: return qt(displayText(row, column));
    case Qt::EditRole: return qt(wholeText(row, column));
    case Qt::AccessibleTextRole: return qt(displayText(row, column)) + spanningText(row, column);
    case Qt::ToolTipRole: return plainToolTip(toolTip(row, column));
    case Qt::TextAlignmentRole: return alignmentOf(column);
    case roles::kSpanningText: return spanningText(row, column);
    case roles::kEmphasis: return static_cast<int>(emphasisOf(row, column));
    case roles::kSeverity: {
      const auto severity = column == SortKey::Name ? severityOf(row) : std::nullopt;
      return severity ? QVariant(static_cast<int>(*severity)) : QVariant();
    }
    default: return {};
  }
}

QVariant treeHeading(SortKey column, int role) {
  constexpr std::array kTitles{"Name",      "dtype", "Min", "Max",   "Mean",   "Std",  "Kurtosis",
                               "Max ÷ Std", "NaN",   "ne",  "Shape", "Params", "Size", "Offset"};
  constexpr std::array kMeanings{"Names group at dots",
                                 "The stored type",
                                 "The least finite value",
                                 "The greatest finite value",
                                 "The mean of the finite values",
                                 "The standard deviation of the finite values",
                                 "How heavy the tails are: 0 for a normal distribution",
                                 "The largest magnitude over the standard deviation",
                                 "How many values are NaN",
                                 "Sizes in ggml's order: the first axis varies fastest",
                                 "Sizes in PyTorch's order: the last axis varies fastest",
                                 "Parameters; totals count tied ones once",
                                 "Stored bytes; totals count shared ones once",
                                 "The first element's distance from the start of its file, in bytes"};
  constexpr std::array kGreatestFirst{SortKey::Max, SortKey::Std,        SortKey::Kurtosis, SortKey::Peak,
                                      SortKey::Nan, SortKey::Parameters, SortKey::Size};
  switch (role) {
    case Qt::DisplayRole: return kTitles[static_cast<size_t>(column)];
    case Qt::ToolTipRole: return kMeanings[static_cast<size_t>(column)];
    case Qt::TextAlignmentRole: return alignmentOf(column);
    case Qt::InitialSortOrderRole:
      return std::ranges::count(kGreatestFirst, column) > 0 ? Qt::DescendingOrder : Qt::AscendingOrder;
    default: return {};
  }
}

}  // namespace loupe
