#include "views/views/tree/tree_offers.h"

#include <QTreeView>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/items/tree_model.h"
#include "views/parts/export/offers.h"
#include "views/parts/widgets/columns.h"

namespace loupe {
namespace {

/// Its whole text, or as much of a list as a cell of a spreadsheet holds.
QString valueText(const MetadataValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return qt(text ? printableLines(*text) : summaryText(value, kLongestWholeText));
}

Copies copiesOf(const QTreeView& tree, const Location& location, const Document& document) {
  const auto& name = location.tensor ? location.tensor : location.key ? location.key : location.group;
  if (!name) return {{QObject::tr("Path"), qt(printable(document.chosen.path))}};
  Copies copies{{QObject::tr("Name"), qt(printable(*name))}};
  if (location.keyNumber) {
    copies.push_back({QObject::tr("Value"), valueText(document.outline->key(*location.keyNumber).value)});
    return copies;
  }
  if (location.tensorId) {
    const Shape& shape = document.checkpoint->tensor(*location.tensorId).shape;
    copies.push_back({QObject::tr("Shape"), qt(bracketed(shape))});
    copies.push_back({"ne", qt(bracketed(ggmlOrder(shape)))});
  }
  copies.push_back({QObject::tr("Row"), currentRowText(tree)});
  return copies;
}

/// In the tree's order, whether they are unfolded or not.
void gatherTensors(const TreeModel& model, const QModelIndex& parent, std::vector<QModelIndex>& tensors) {
  for (int row = 0; row < model.rowCount(parent); ++row) {
    const QModelIndex index = model.index(row, 0, parent);
    // A packed weight's parts would count its bytes twice.
    if (model.locationOf(index).tensor)
      tensors.push_back(index);
    else
      gatherTensors(model, index, tensors);
  }
}

ExportFormats tableOf(const QTreeView& tree, const TreeModel& model, const Document& document) {
  std::vector<QModelIndex> tensors;
  gatherTensors(model, model.indexOf({document.id}), tensors);
  QStringList headings;
  std::vector<QStringList> columns;
  for (int column = 0; column < model.columnCount(); ++column) {
    // Columns that made way in a narrow window are wanted all the same.
    if (tree.findChild<Columns*>()->isEmpty(column)) continue;
    headings << model.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
    QStringList& cells = columns.emplace_back();
    for (const QModelIndex& tensor : tensors) cells << wholeText(tensor.siblingAtColumn(column));
  }
  if (const Checkpoint& checkpoint = *document.checkpoint; checkpoint.files.size() > 1) {
    headings << QObject::tr("File");
    QStringList& cells = columns.emplace_back();
    for (const QModelIndex& tensor : tensors)
      cells
          << qt(printable(
                    checkpoint
                        .files[checkpoint.tensor(model.locationOf(tensor).tensorId.value_or(TensorId())).file]
                        .path))
                 .section('/', -1);
  }
  return {csvTable(headings, static_cast<int>(tensors.size()),
                   [columns](int row, int column) { return columns[column][row]; })};
}

}  // namespace

void offerTree(QTreeView* tree, const TreeModel* model, const Session* session) {
  const auto current = [=] { return model->locationOf(tree->currentIndex()); };
  new CopyOffer(tree, [=] {
    const Document* document = session->find(current().document);
    return document ? copiesOf(*tree, current(), *document) : Copies();
  });
  new ExportOffer(
      tree, {QObject::tr("Table of Tensors"), "tensors"},
      [=] {
        const Document* document = session->find(current().document);
        return document && document->checkpoint ? tableOf(*tree, *model, *document) : ExportFormats();
      },
      [=] {
        const Document* document = session->find(current().document);
        return document != nullptr && document->checkpoint != nullptr;
      });
}

}  // namespace loupe
