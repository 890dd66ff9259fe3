#include "views/pages/compare/moved_tokens_table.h"

#include <numeric>

#include "model/answers/compare/results/places.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"

namespace loupe {
namespace {

enum MovedTokenColumn : uint8_t { kTokenId, kTokenChange, kTokenText };

TableModel::Cell cellOfToken(const MovedToken& token, int column) {
  if (column == kTokenId) return {.text = QString::number(token.id), .emphasis = roles::Emphasis::Faint};
  // Quotes show the space that starts a word.
  if (column == kTokenText)
    return {token.text.empty() ? QString() : "“" + qt(printable(token.text, 200)) + "”"};
  const std::optional<double> change = token.change;
  if (!change) return {.text = MovedTokensTable::tr("added"), .emphasis = roles::Emphasis::Strong};
  return {.text = qt(percentText(*change)),
          .whole = [value = *change] { return QString::number(value, 'g', 8); }};
}

}  // namespace

MovedTokensTable::MovedTokensTable()
    : ListTable(tr("Tokens That Moved Most"),
                {tr("Id"), tr("Change\nThe size of B − A over that of A, in the token's row"),
                 tr("Tokens that moved most")}) {
  connect(this, &ListTable::sortingChanged, this, &MovedTokensTable::arrange);
  connect(this, &ListTable::activated, this,
          [this](const QModelIndex& index) { emit tokenActivated(tokens_[rows_[index.row()]].id); });
  hide();
}

void MovedTokensTable::display(std::vector<MovedToken> tokens) {
  tokens_ = std::move(tokens);
  setHidden(tokens_.empty());
  arrange();
}

void MovedTokensTable::arrange() {
  const auto cellAt = [tokens = tokens_](int token, int column) {
    return cellOfToken(tokens[token], column);
  };
  rows_.resize(tokens_.size());
  std::iota(rows_.begin(), rows_.end(), 0);
  if (sorting().column >= 0) sortRows(rows_, cellAt, sorting());
  setRows(std::ssize(rows_),
          [rows = rows_, cellAt](int row, int column) { return cellAt(rows[row], column); });
}

}  // namespace loupe
