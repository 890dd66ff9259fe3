#include "views/pages/compare/lora_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

#include "model/answers/compare/relate/lora_export.h"
#include "model/live/items/qt_text.h"
#include "model/reading/remote/address.h"

namespace loupe {
namespace {

/// Beside B, unless that is at an address.
QString suggestedFolderFor(const Comparison& comparison) {
  const Checkpoint& tuned = *comparison.checkpoints[kB];
  if (isAddress(tuned.path)) return QDir::current().filePath("lora");
  const QFileInfo place(qt(tuned.path));
  // A file that has a config beside it is mostly just called "model".
  const bool isNamedByFolder =
      !place.isDir() && !tuned.isGguf() && !comparison.models[kB]->sideFiles().empty();
  const QFileInfo named = isNamedByFolder ? QFileInfo(place.absolutePath()) : place;
  return named.absoluteDir().filePath((named.isDir() ? named.fileName() : named.completeBaseName()) +
                                      "-lora");
}

}  // namespace

LoraDialog::LoraDialog(Comparison comparison, JobQueue& jobs, QWidget* parent)
    : QDialog(parent),
      comparison_(std::make_shared<const Comparison>(std::move(comparison))),
      rank_(new QSpinBox),
      folder_(new QLineEdit(suggestedFolderFor(*comparison_))),
      outcome_(new QLabel(tr("PEFT can apply the adapter to A. Neither model is changed."))),
      saving_(jobs, tr("Saving a LoRA")) {
  constexpr int kRankForFullChange = 32;
  setWindowTitle(tr("Save as a LoRA"));
  setAttribute(Qt::WA_DeleteOnClose);
  rank_->setRange(1, kHighestSavedRank);
  rank_->setValue(static_cast<int>(suggestedRankOf(*comparison_).value_or(kRankForFullChange)));
  rank_->setToolTip(tr("A higher rank holds more of the change, in a larger file"));
  folder_->setObjectName("loraFolder");
  folder_->setAccessibleName(tr("New folder"));
  folder_->setMinimumWidth(56 * fontMetrics().averageCharWidth());
  outcome_->setObjectName("outcome");
  outcome_->setTextFormat(Qt::PlainText);
  outcome_->setWordWrap(true);
  outcome_->setAlignment(Qt::AlignTop);
  outcome_->setMinimumHeight(3 * fontMetrics().lineSpacing());

  auto* choose = new QPushButton(tr("Browse…"));
  auto* place = new QHBoxLayout;
  place->addWidget(folder_, 1);
  place->addWidget(choose);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
  save_ = buttons->button(QDialogButtonBox::Save);
  close_ = buttons->button(QDialogButtonBox::Cancel);
  auto* form = new QFormLayout(this);
  form->addRow(tr("New folder"), place);
  form->addRow(tr("Rank"), rank_);
  form->addRow(outcome_);
  form->addRow(buttons);
  save_->setDefault(true);

  connect(choose, &QPushButton::clicked, this, &LoraDialog::chooseFolder);
  connect(buttons, &QDialogButtonBox::accepted, this, &LoraDialog::save);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

void LoraDialog::chooseFolder() {
  const QString chosen = QFileDialog::getExistingDirectory(this, tr("Choose an Empty Folder"),
                                                           QFileInfo(folder_->text()).path());
  if (!chosen.isEmpty()) folder_->setText(chosen);
}

void LoraDialog::save() {
  showOutcome(tr("Saving…"), false);
  saving_.start([comparison = comparison_, rank = rank_->value(), folder = folder_->text().toStdString()](
                    const Work& work) { return saveLora(*comparison, rank, folder, work); },
                [this](const SavedLora& saved) {
                  showOutcome(tr("Saved %1.").arg(qt(saved.text())), true);
                  close_->setText(tr("Close"));
                  close_->setDefault(true);
                  close_->setFocus();
                },
                [this](const JobFailure& failure) {
                  showOutcome(failure.cancelled ? tr("Nothing was saved.") : asSentence(failure.message),
                              true);
                });
}

void LoraDialog::showOutcome(const QString& text, bool mayTryAgain) {
  outcome_->setText(text);
  save_->setEnabled(mayTryAgain);
}

}  // namespace loupe
