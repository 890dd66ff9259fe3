#include "views/pages/file/memory_panel.h"

#include <QSignalBlocker>
#include <algorithm>

#include "model/base/text/sizes.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// "5 full layers 160 MiB, 29 sliding 87 MiB"
std::string partsText(const std::vector<CachePart>& parts) {
  std::vector<std::string> texts;
  for (const CachePart& part : parts) {
    const std::string layers = texts.empty() ? plural(part.layers, fmt::format("{} layer", nameOf(part.kind)))
                                             : fmt::format("{} {}", part.layers, nameOf(part.kind));
    const bool needsSize = part.bytes > 0 && parts.size() > 1;
    texts.push_back(needsSize ? fmt::format("{} {}", layers, humanBytes(part.bytes)) : layers);
  }
  return joined(texts, ", ");
}

std::string remarkOn(const MemoryNeed& need) {
  if (need.isRefused) return need.reason + '.';
  if (!need.cache) return fmt::format("The cache is not known: {}.", need.reason);
  const std::string parts =
      need.parts.empty() ? "llama.cpp keeps no cache for it" : "The cache is of " + partsText(need.parts);
  return std::string(trimmed(fmt::format("{}. Compute buffers come on top. {}", parts, need.caveat)));
}

}  // namespace

MemoryPanel::MemoryPanel() {
  context_->setObjectName("context");
  context_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  type_->setObjectName("cacheType");
  for (const DType type : kCacheTypes) type_->addItem(tr("%1 cache").arg(qt(traitsOf(type).name)));
  explain(type_, tr("Cache type"), tr("The type in which llama.cpp stores the keys and values"));
  amount_->setObjectName("memoryAmount");
  amount_->setPlaceholderText(tr("memory limit"));
  amount_->setMaximumWidth(fontMetrics().horizontalAdvance(amount_->placeholderText()) + 3 * theme::kSpacing);
  explain(amount_, tr("Memory to fit in"),
          tr("Type an amount of memory to get the longest context that fits in it with the weights"));
  fit_->setObjectName("longestContext");
  need_->setObjectName("memory");
  parts_->setObjectName("cacheParts");
  parts_->setTextFormat(Qt::PlainText);
  parts_->setWordWrap(true);
  parts_->setForegroundRole(QPalette::PlaceholderText);

  auto* choices = new QHBoxLayout;
  choices->setSpacing(theme::kSpacing / 2);
  choices->setContentsMargins(0, 4, 0, 2);
  addCaptioned(choices, tr("Memory for"), context_,
               tr("The length of the context, for one sequence in llama.cpp"));
  choices->addWidget(type_);
  choices->addWidget(amount_, 1);
  choices->addStretch();
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(choices);
  column->addWidget(need_);
  column->addWidget(parts_);
  column->addWidget(fit_);

  connect(context_, &QComboBox::currentIndexChanged, this, &MemoryPanel::showNeed);
  connect(type_, &QComboBox::currentIndexChanged, this, &MemoryPanel::showNeed);
  connect(type_, &QComboBox::currentIndexChanged, this, &MemoryPanel::showFit);
  connect(amount_, &QLineEdit::textChanged, this, &MemoryPanel::showFit);
}

void MemoryPanel::display(CacheLayout layout) {
  layout_ = std::move(layout);
  setVisible(layout_.trainedContext || !layout_.layers.empty());
  for (QWidget* control : std::initializer_list<QWidget*>{context_, type_, amount_})
    control->setEnabled(layout_.obstacle.empty());
  offerContexts();
  showNeed();
  showFit();
}

void MemoryPanel::offerContexts() {
  constexpr int64_t kShortestContext = 512;
  constexpr int64_t kFirstChoice = 8192;
  constexpr int64_t kLongestIfUnstated = 1 << 20;
  const int64_t longest = layout_.trainedContext.value_or(kLongestIfUnstated);
  const int64_t chosen = context_->count() > 0 ? context_->currentData().toLongLong() : kFirstChoice;
  const QSignalBlocker quiet(context_);
  context_->clear();
  for (int64_t tokens = kShortestContext; tokens / 2 < std::max(longest, kShortestContext); tokens *= 2) {
    const int64_t length = std::min(tokens, longest);
    context_->addItem(qt(plural(length, "token")), qlonglong{length});
    if (length <= chosen) context_->setCurrentIndex(context_->count() - 1);
  }
}

void MemoryPanel::showNeed() {
  if (context_->count() == 0) return;
  const MemoryNeed need = memoryFor(layout_, context_->currentData().toLongLong(), options());
  QList<TextLine::Fact> facts;
  if (const auto total = need.total()) facts.append({tr("total"), qt(humanBytes(*total))});
  facts.append({tr("weights"), qt(humanBytes(need.weights))});
  if (need.cache) facts.append({tr("cache"), qt(humanBytes(*need.cache))});
  need_->setFacts(facts);
  parts_->setText(qt(remarkOn(need)));
}

void MemoryPanel::showFit() {
  const std::string typed = amount_->text().trimmed().toStdString();
  const std::optional<int64_t> bytes = parseLargeBytes(typed);
  const auto fit = bytes ? longestContextIn(*bytes, layout_, options()) : std::nullopt;
  fit_->setVisible(fit || (!bytes && !typed.empty()));
  if (!bytes || !fit) return fit_->setHint(tr("Type a size, such as 8 GiB or 500 MB"));
  const QString amount = qt(humanBytes(*bytes));
  if (fit->tokens == 0) return fit_->setText(tr("No context fits in %1").arg(amount));
  const QString sentence = fit->isWholeContext ? tr("%1 holds all %2") : tr("%1 holds up to %2");
  fit_->setText(sentence.arg(amount, qt(plural(fit->tokens, "token"))));
}

CacheOptions MemoryPanel::options() const {
  return {kCacheTypes.at(type_->currentIndex())};
}

}  // namespace loupe
