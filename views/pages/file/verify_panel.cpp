#include "views/pages/file/verify_panel.h"

#include <QApplication>
#include <QClipboard>
#include <QToolTip>

#include "model/live/session/live_health.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

VerifyPanel::VerifyPanel() : hashes_(richLabel()) {
  verify_->setToolTip(tr("Work out each file's SHA-256, and verify the checksums that came with the files"));
  verdict_->setObjectName("verification");
  hashes_->setObjectName("hashes");
  hashes_->setTextInteractionFlags(Qt::TextBrowserInteraction);
  hashes_->setAccessibleName(tr("SHA-256 of each file"));
  auto* row = new QHBoxLayout;
  row->setSpacing(theme::kSpacing);
  row->addWidget(verify_);
  row->addWidget(verdict_, 1);
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(row);
  column->addWidget(hashes_);

  connect(verify_, &QPushButton::clicked, this, [this] { health_->verify(); });
  connect(hashes_, &QLabel::linkActivated, this, &VerifyPanel::copyHash);
}

void VerifyPanel::display(LiveHealth* health) {
  constexpr size_t kMostFiles = 4;
  health_ = health;
  verify_->setEnabled(health != nullptr && !health->isVerifying());
  if (!health) return;
  const std::optional<Verification>& verification = health->verification();
  const bool hasFailed = verification && verification->failed > 0;
  verdict_->setFacts({hasFailed ? TextLine::Fact{{}, health->verificationText(), true}
                                : TextLine::Fact{health->verificationText()}});
  hashes_->setVisible(verification.has_value());
  if (!verification) return;

  const auto link = [&](const std::string& text, int number) {
    return Html(text).coloured(theme::link(palette())).linkTo(QString::number(number));
  };
  const std::vector<Verification::File>& files = verification->files;
  Html html;
  for (int number = 0;
       const auto& [name, sha256] : std::span(files).first(std::min(files.size(), kMostFiles))) {
    html +=
        (Html("SHA-256 of " + name).coloured(theme::faintText(palette())) + "   " + link("Copy", number++))
            .paragraph(6);
    html += Html(sha256).paragraph(0);
  }
  if (files.size() > 1)
    html += link(fmt::format("Copy all {}, as sha256sum lists them", files.size()), -1).paragraph(6);
  hashes_->setText(html.markup());
}

void VerifyPanel::copyHash(const QString& number) const {
  if (!health_) return;
  const std::vector<Verification::File> files = health_->verification().value_or(Verification()).files;
  std::string text;
  for (const auto& [name, sha256] : files) text += fmt::format("{}  {}\n", sha256, name);
  if (number.toUInt() < files.size() && !number.startsWith('-')) text = files[number.toUInt()].sha256;
  QApplication::clipboard()->setText(QString::fromStdString(text));
  QToolTip::showText(QCursor::pos(), tr("Copied"));
}

}  // namespace loupe
