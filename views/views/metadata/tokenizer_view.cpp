#include "views/views/metadata/tokenizer_view.h"

#include <QBoxLayout>
#include <QHeaderView>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"
#include "views/parts/widgets/search_table.h"

namespace loupe {
namespace {

enum TokenColumn : uint8_t { kId, kStored, kSpelling, kType, kScore, kUse };

std::string usesOf(const TokenUses& uses, int id) {
  const auto labels = uses.labels.find(id);
  return labels == uses.labels.end() ? "" : joined(labels->second, ", ");
}

QList<TextLine::Fact> factsOn(const Tokenizer& tokenizer, const TokenUses& uses) {
  QList<TextLine::Fact> facts;
  for (const char* role : {"BOS", "EOS", "PAD", "stop"}) {
    QStringList tokens;
    for (const auto& [id, labels] : uses.labels)
      if (std::ranges::count(labels, role) > 0) tokens << withBlanksVisible(tokenizer.at(id).text);
    if (!tokens.isEmpty())
      facts.append({role == std::string_view("stop") ? QObject::tr("stops at") : role, tokens.join(" ")});
  }
  return facts;
}

TableModel::Cell cellOf(const Tokenizer& tokenizer, const TokenUses& uses, int id, int column) {
  const Token token = tokenizer.at(id);
  const auto plain = token.isSpecial() ? roles::Emphasis::Strong : roles::Emphasis::Normal;
  const auto faint = token.isSpecial() ? roles::Emphasis::Strong : roles::Emphasis::Faint;
  const auto textCell = [&](const std::string& bytes) {
    return TableModel::Cell{withBlanksVisible(bytes), {}, plain, [bytes] { return qt(printable(bytes)); }};
  };
  switch (column) {
    case kId: return {QString::number(id), {}, faint};
    case kStored: return textCell(token.text);
    case kSpelling: return textCell(tokenizer.spelling(token));
    case kType: return {qt(nameOf(token.type)), {}, faint};
    case kUse: return {qt(usesOf(uses, id)), {}, roles::Emphasis::Strong};
    default: return {token.score ? qt(exactText(*token.score)) : ""};
  }
}

}  // namespace

TokenizerView::TokenizerView(JobQueue& jobs)
    : table_(new SearchTable(jobs, tr("Tokens"),
                             {tr("Id"), tr("Token"), tr("Reads as"), tr("Type"), tr("Score"), tr("Used as")},
                             tr("Search the tokens, or type an id"))) {
  specialOnly_->setToolTip(tr("Leave out the tokens of ordinary text"));
  table_->addControl(specialOnly_);
  setType_->setToolTip(tr("Change the selected token's type, such as to control"));
  table_->addControl(setType_);
  connect(setType_, &QPushButton::clicked, this, [this] {
    emit editWanted(
        {.key = std::string(kTokenTypesKey), .index = std::to_string(table_->currentItem().value_or(0))});
  });
  table_->table().horizontalHeader()->moveSection(kUse, kSpelling);
  QVBoxLayout* column = flushColumn(this);
  roles_->setObjectName("roles");
  addControlRow(column)->addWidget(roles_);
  column->addWidget(table_, 1);
  addControlRow(column)->addWidget(origin_);
  connect(specialOnly_, &QCheckBox::toggled, this, &TokenizerView::list);
  connect(table_, &SearchTable::itemActivated, this, &TokenizerView::showRowOf);
}

void TokenizerView::display(LiveHealth& health, const TensorIds& /*tensors*/) {
  model_ = health.examination();
  setType_->setVisible(health.checkpoint()->isGguf() && health.checkpoint()->findMetadata(kTokenTypesKey));
  list();
}

void TokenizerView::list() {
  if (!model_) return;
  const std::optional<Tokenizer>& found = model_->tokenizer;
  if (!found) return;
  const std::shared_ptr<const Tokenizer> tokenizer(model_, &*found);
  origin_->setHint(
      tr("From %1. Special tokens are bold, and ␣ is a space").arg(qt(tokenizer->origin)) +
      (model_->embedding ? tr(". Enter or a double-click shows a token's row of the embedding") : ""));
  const std::shared_ptr<const TokenUses> uses(model_, &model_->tokenUses);
  const QList<TextLine::Fact> roles = factsOn(*tokenizer, *uses);
  roles_->setFacts(roles.isEmpty() ? QList<TextLine::Fact>{{tr("The settings name no BOS, EOS or PAD token")}}
                                   : roles);
  SearchTable::Items items{tokenizer->size, "token",
                           [=](int id, int column) { return cellOf(*tokenizer, *uses, id, column); },
                           [=](int id) {
                             const Token token = tokenizer->at(id);
                             return std::vector{token.text, printable(tokenizer->spelling(token))};
                           }};
  if (specialOnly_->isChecked())
    items.admits = [=](int id) { return tokenizer->at(id).isSpecial() || uses->labels.contains(id); };
  table_->table().setColumnHidden(kScore, !tokenizer->hasScores);
  table_->setItems(std::move(items));
}

void TokenizerView::goTo(int64_t token) {
  specialOnly_->setChecked(false);
  table_->goTo(static_cast<int>(token));
}

void TokenizerView::showRowOf(int token) {
  if (const auto row = rowOfToken(*model_, token)) emit locationWanted(*row);
}

void TokenizerView::suspend() {
  table_->setItems({});
  model_.reset();
}

}  // namespace loupe
