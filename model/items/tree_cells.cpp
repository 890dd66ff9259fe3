#include "model/items/tree_cells.h"

#include "model/items/qt_text.h"
#include "model/items/roles.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

using Kind = Outline::Kind;

constexpr size_t kLongestText = 300;

QVariant alignmentOf(SortKey column) {
  return static_cast<int>((column >= SortKey::Parameters ? Qt::AlignRight : Qt::AlignLeft) |
                          Qt::AlignVCenter);
}

std::string countedTitle(std::string_view title, int64_t shown, int64_t all) {
  return concat(title, " (", shown == all ? "" : groupDigits(shown) + " of ", groupDigits(all), ")");
}

std::string nameText(const TreeRow& row) {
  const Outline::Node& node = row.node;
  switch (node.kind) {
    case Kind::File: return row.document ? row.session.titleOf(*row.document) : "";
    case Kind::MetadataSection:
      return countedTitle("Metadata", std::ssize(node.shown), std::ssize(node.members));
    case Kind::TensorSection:
      return countedTitle("Tensors", row.outline.summaryOf(node).totals.tensors,
                          std::ssize(row.checkpoint->tensors));
    default: return printable(node.name.substr(row.flat ? 0 : node.inheritedLength), kLongestText);
  }
}

std::string tensorText(const TensorInfo& tensor, SortKey column) {
  switch (column) {
    case SortKey::DType: return printable(tensor.dtypeName(), kLongestText);
    case SortKey::Ne: return bracketed(ggmlOrder(tensor.shape));
    case SortKey::Shape: return bracketed(tensor.shape);
    default: return tensor.offset ? groupDigits(*tensor.offset) : "";
  }
}

std::string totalText(const TreeRow& row, SortKey column, bool exact) {
  if (!row.checkpoint || row.node.kind == Kind::Key || row.node.kind == Kind::MetadataSection) return "";
  const Totals& totals = row.outline.summaryOf(row.node).totals;
  if (column == SortKey::Size) return exact ? plural(totals.bytes, "byte") : humanBytes(totals.bytes);
  return exact ? plural(totals.parameters, "parameter") : humanCount(totals.parameters);
}

std::string displayText(const TreeRow& row, SortKey column) {
  if (column == SortKey::Name) return nameText(row);
  if (column == SortKey::Parameters || column == SortKey::Size) return totalText(row, column, false);
  if (row.node.kind == Kind::Tensor) return tensorText(row.checkpoint->tensors[row.node.item], column);
  const bool isType = row.node.kind == Kind::Key && column == SortKey::DType;
  return isType ? printable(row.checkpoint->metadata[row.node.item].type, kLongestText) : "";
}

QString spanningText(const TreeRow& row, SortKey column) {
  if (row.node.kind == Kind::Key && column == SortKey::Ne) {
    return qt(summaryText(row.checkpoint->metadata[row.node.item].value, 120));
  }
  if (column != SortKey::DType) return {};
  if (row.node.kind == Kind::Group)
    return qt(plural(row.outline.summaryOf(row.node).totals.tensors, "tensor"));
  if (row.node.kind != Kind::File || !row.document) return {};
  if (!row.document->staleness.isEmpty()) return "changed on disk";
  if (row.checkpoint) return qt(row.checkpoint->formatText());
  return row.document->error.isEmpty() ? "opening…" : row.document->error.section('\n', 0, 0);
}

QString toolTip(const TreeRow& row, SortKey column) {
  if (column == SortKey::Parameters || column == SortKey::Size) return qt(totalText(row, column, true));
  if (column != SortKey::Name) return qt(displayText(row, column)) + spanningText(row, column);
  if (row.node.kind == Kind::File) return row.document ? qt(printable(row.document->path)) : QString();
  const Finding* fault =
      row.node.kind == Kind::Tensor ? row.checkpoint->tensors[row.node.item].fault.get() : nullptr;
  return qt(printable(row.node.name, kLongestText)) + (fault ? "\n" + asSentence(qt(fault->message)) : "");
}

std::optional<Severity> severityOfFile(const TreeRow& row) {
  if (!row.document) return std::nullopt;
  if (!row.checkpoint) return row.document->error.isEmpty() ? std::nullopt : std::optional(Severity::Error);
  if (countOf(row.checkpoint->findings, Severity::Error) > 0) return Severity::Error;
  const bool warned =
      !row.document->staleness.isEmpty() || countOf(row.checkpoint->findings, Severity::Warning) > 0;
  return warned ? std::optional(Severity::Warning) : std::nullopt;
}

std::optional<Severity> severityOf(const TreeRow& row) {
  if (row.node.kind == Kind::File) return severityOfFile(row);
  if (row.node.kind == Kind::Group && row.outline.summaryOf(row.node).damaged) return Severity::Error;
  const Finding* fault =
      row.node.kind == Kind::Tensor ? row.checkpoint->tensors[row.node.item].fault.get() : nullptr;
  return fault ? std::optional(fault->code.severity) : std::nullopt;
}

roles::Emphasis emphasisOf(const TreeRow& row, SortKey column) {
  if (column == SortKey::Name)
    return row.node.kind == Kind::File ? roles::Emphasis::Strong : roles::Emphasis::Normal;
  const bool isOwnFact = row.node.kind == Kind::Tensor ? column != SortKey::Offset
                                                       : row.node.kind == Kind::Key && column == SortKey::Ne;
  return isOwnFact ? roles::Emphasis::Normal : roles::Emphasis::Faint;
}

}  // namespace

QVariant treeCell(const TreeRow& row, SortKey column, int role) {
  switch (role) {
    case Qt::DisplayRole: return qt(displayText(row, column));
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
  constexpr std::array kTitles{"Name", "dtype", "ne", "Shape", "Params", "Size", "Offset"};
  constexpr std::array kMeanings{"Names group at dots",
                                 "The stored type",
                                 "Sizes in ggml's order: the first axis varies fastest",
                                 "Sizes in PyTorch's order: the last axis varies fastest",
                                 "Parameters; totals count tied ones once",
                                 "Stored bytes; totals count shared ones once",
                                 "The first element's distance from the start of its file, in bytes"};
  switch (role) {
    case Qt::DisplayRole: return kTitles[static_cast<size_t>(column)];
    case Qt::ToolTipRole: return kMeanings[static_cast<size_t>(column)];
    case Qt::TextAlignmentRole: return alignmentOf(column);
    default: return {};
  }
}

}  // namespace loupe
