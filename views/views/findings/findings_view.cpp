#include "views/views/findings/findings_view.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QFocusEvent>
#include <QScrollBar>
#include <QTextBrowser>
#include <QTextDocumentFragment>

#include "model/answers/health/codes.h"
#include "model/base/tensor/region.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// Laying out more would stall the window.
constexpr size_t kMostGroups = 200;
constexpr size_t kMostMembers = 500;
constexpr size_t kMembersAtFirst = 3;
constexpr int kIndent = 22;

/// Puts the keyboard on a link at once, where it can be seen.
class LinkedText final : public QTextBrowser {
protected:
  void focusInEvent(QFocusEvent* event) override {
    QTextBrowser::focusInEvent(event);
    if (event->reason() != Qt::TabFocusReason ||
        std::ranges::none_of(document()->allFormats(),
                             [](const QTextFormat& format) { return format.toCharFormat().isAnchor(); }))
      return;
    moveCursor(QTextCursor::Start);
    focusNextPrevChild(true);
  }
};

Html sentence(const std::string& message) {
  return asSentence(qt(message)).toStdString();
}

Html andMore(size_t count, std::string_view noun) {
  return fmt::format("and {}; tensorloupe-cli check --json lists all",
                     plural(static_cast<int64_t>(count), fmt::format("more {}", noun)));
}

ExportFormats tableOf(const std::vector<Finding>& findings) {
  return {csvTable({"severity", "code", "tensor", "index", "message"}, static_cast<int>(findings.size()),
                   [findings](int row, int column) {
                     const Finding& finding = findings[row];
                     return qt(std::array<std::string, 5>{
                         std::string(severityName(finding.code.severity)), std::string(finding.code.name),
                         printable(finding.tensor.value_or("")),
                         finding.index ? bracketed(*finding.index) : "", finding.message}[column]);
                   })};
}

bool isOfValues(const Finding& finding) {
  return finding.index || finding.code == codes::kAllZero || finding.code == codes::kUsualZeros ||
         finding.code == codes::kScaleOutlier || finding.code == codes::kTiedWeightsDiffer ||
         finding.code == codes::kBadChecksum;
}

}  // namespace

FindingsView::FindingsView() : page_(new LinkedText) {
  coverage_->setObjectName("coverage");
  page_->setFrameShape(QFrame::NoFrame);
  page_->setOpenLinks(false);
  page_->setAccessibleName(tr("Findings"));
  page_->setContextMenuPolicy(Qt::NoContextMenu);
  new CopyOffer(page_, [this] {
    const bool selects = page_->textCursor().hasSelection();
    const QString text = selects ? page_->textCursor().selection().toPlainText() : page_->toPlainText();
    return Copies{{selects ? tr("Selection") : tr("Findings"),
                   QString(text).remove(QChar::ObjectReplacementCharacter)}};
  });
  scan_->setToolTip(tr("Read every value, to find NaNs, garbage and untrained weights (Ctrl+R)"));
  fit_->setToolTip(tr("Check that this projector is for a model that you choose"));
  new ExportOffer(
      this, {tr("Table of Findings"), "findings"}, [this] { return tableOf(health_->findings()); },
      [this] { return health_ != nullptr; });
  page_->document()->setDocumentMargin(theme::kMargin + 4);
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->addWidget(coverage_, 1);
  controls->addWidget(fit_);
  controls->addWidget(scan_);
  column->addWidget(pane_, 1);

  connect(scan_, &QPushButton::clicked, this, [this] { health_->scan(); });
  connect(fit_, &QPushButton::clicked, this, &FindingsView::chooseTextModel);
  // Following a link replaces the page, which must not happen while it handles the click.
  connect(page_, &QTextBrowser::anchorClicked, this, &FindingsView::open, Qt::QueuedConnection);
}

void FindingsView::display(LiveHealth& health, const TensorIds& tensors) {
  suspend();
  isOfAPart_ = tensors.size() < health.checkpoint()->tensors.size();
  health_ = &health;
  fit_->setVisible(isProjector(*health.checkpoint()));
  following_ = connect(&health, &LiveHealth::findingsChanged, this, &FindingsView::list);
  list();
  follow();
}

void FindingsView::follow() {
  QList<TextLine::Fact> facts{{health_->scanText()}};
  if (health_->hasStatistics() || health_->verification()) facts.append({health_->verificationText()});
  if (fit_->isVisibleTo(this) && !health_->fitError().isEmpty())
    facts.prepend({{}, tr("The text model cannot be opened: %1").arg(health_->fitError()), true});
  if (const QString remark = health_->blankEndText(); !remark.isEmpty()) facts.prepend({{}, remark, true});
  if (isOfAPart_) facts.prepend({{}, tr("These are of the whole file")});
  coverage_->setFacts(facts);
  scan_->setEnabled(health_->canScan());
  if (health_->findings().empty())
    pane_->showMessage(
        {health_->isScanning() ? tr("No findings so far") : tr("No findings"), health_->scanText()});
}

void FindingsView::suspend() {
  disconnect(following_);
  health_ = nullptr;
}

void FindingsView::list() {
  const std::vector<FindingGroup> groups = groupFindings(health_->findings());
  Html html;
  for (const FindingGroup& group : std::span(groups).first(std::min(groups.size(), kMostGroups)))
    html += entryFor(group);
  if (groups.size() > kMostGroups) html += andMore(groups.size() - kMostGroups, "kind").paragraph(18);

  const int position = page_->verticalScrollBar()->value();
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    page_->document()->addResource(QTextDocument::ImageResource, qt(severityName(severity)),
                                   theme::severityIcon(severity, palette())
                                       .pixmap(QSize(1, 1) * fontMetrics().height(), devicePixelRatio()));
  }
  page_->setHtml(html.markup());
  page_->verticalScrollBar()->setValue(position);
  pane_->showContent();
}

Html FindingsView::entryFor(const FindingGroup& group) const {
  const Finding& first = group.first();
  const QColor faint = theme::faintText(palette());
  const size_t count = group.members.size();
  const std::string tally = fmt::format(
      "   {}{}", severityName(first.code.severity),
      count > 1 ? ", " + plural(static_cast<int64_t>(count), first.tensor ? "tensor" : "time") : "");
  Html entry = (Html::image(qt(severityName(first.code.severity)), fontMetrics().height()) + "  " +
                Html(first.code.name).bold() + Html(tally).coloured(faint))
                   .paragraph(18);

  const bool isUnfolded = unfolded_.contains(findingText(first)) || count == kMembersAtFirst + 1;
  const size_t shown = first.tensor ? std::min(count, isUnfolded ? kMostMembers : kMembersAtFirst) : 0;
  const bool isUniform = group.isUniform();
  for (const Finding* member : std::span(group.members).first(shown))
    entry +=
        (nameIn(*member) + (isUniform ? Html() : "   " + sentence(member->message))).paragraph(3, kIndent);
  if (first.tensor && shown < count) {
    entry += (isUnfolded ? andMore(count - shown, "tensor")
                         : Html(fmt::format("Show {} more", groupDigits(static_cast<int64_t>(count - shown))))
                               .coloured(theme::link(palette()))
                               .linkTo(qt(fmt::format("unfold:{}", numberOf(first)))))
                 .paragraph(3, kIndent);
  }
  if (isUniform) entry += sentence(first.message).paragraph(3, kIndent);
  const bool hasFix =
      std::ranges::any_of(group.members, [](const Finding* each) { return !each->fix.empty(); });
  if (first.key || first.token || hasFix) entry += linksOf(first, hasFix).paragraph(3, kIndent);
  if (const std::string_view advice = codes::adviceFor(first); !advice.empty())
    entry += Html(advice).coloured(faint).paragraph(3, kIndent);
  return entry;
}

Html FindingsView::nameIn(const Finding& finding) const {
  const Html name = printable(finding.tensor.value_or(""), 200);
  return health_->tensorOf(finding)
             ? name.coloured(theme::link(palette())).linkTo(qt(fmt::format("finding:{}", numberOf(finding))))
             : name;
}

Html FindingsView::linksOf(const Finding& finding, bool hasFix) const {
  const auto linkTo = [&](std::string_view kind, const std::string& text) {
    return Html(text)
               .coloured(theme::link(palette()))
               .linkTo(qt(fmt::format("{}:{}", kind, numberOf(finding)))) +
           "   ";
  };
  return (hasFix ? linkTo("fix", "Fix…").bold() : Html()) +
         (finding.key ? linkTo("key", "Show " + printable(*finding.key, 200)) : Html()) +
         (finding.token ? linkTo("token", fmt::format("Show token {}", *finding.token)) : Html());
}

void FindingsView::chooseTextModel() {
  const QString folder = QFileInfo(qt(health_->checkpoint()->path)).path();
  const QString path = QFileDialog::getOpenFileName(this, tr("Choose the Text Model"), folder);
  if (health_ && !path.isEmpty()) health_->fitTo(path.toStdString());
}

size_t FindingsView::numberOf(const Finding& finding) const {
  return &finding - health_->findings().data();
}

void FindingsView::open(const QUrl& link) {
  const size_t number = link.path().toULongLong();
  if (!health_ || number >= health_->findings().size()) return;
  const Finding& finding = health_->findings()[number];
  if (link.scheme() == "unfold") {
    unfolded_.insert(findingText(finding));
    list();
  } else if (link.scheme() == "fix") {
    for (const FindingGroup& group : groupFindings(health_->findings()))
      if (&group.first() == &finding) emit fixWanted(group.fixes());
  } else if (link.scheme() == "key") {
    emit locationWanted({.key = finding.key});
  } else if (link.scheme() == "token") {
    emit locationWanted({.token = finding.token});
  } else if (const auto tensor = health_->tensorOf(finding)) {
    emit locationWanted({.view = isOfValues(finding) ? View::Slice : View::Shapes,
                         .index = finding.index ? std::optional(indexText(*finding.index)) : std::nullopt,
                         .tensorId = tensor});
  }
}

}  // namespace loupe
