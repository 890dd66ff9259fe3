#include "views/pages/file/diffusion_panel.h"

#include <QBuffer>
#include <QImageReader>
#include <algorithm>

#include "model/answers/health/summary.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"
#include "model/reading/formats/pipeline.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

constexpr int kThumbnailSide = 176;

/// It leads to a verb and a number, so that no text from a file is in it.
Html linkFor(const Html& text, const char* verb, size_t number, const QPalette& palette) {
  return text.coloured(theme::link(palette)).linkTo(QString("%1 %2").arg(verb).arg(number));
}

std::vector<Html::Row> captionedRows(const std::vector<SummaryLine>& lines, const QPalette& palette) {
  std::vector<Html::Row> rows;
  rows.reserve(lines.size() + 1);
  for (const auto& [caption, text] : lines)
    rows.push_back({Html(caption).coloured(theme::faintText(palette)), text});
  return rows;
}

Html::Row variantRow(const Pipeline& pipeline, const QPalette& palette) {
  Html choices;
  for (size_t number = 0; const std::string& variant : pipeline.variants) {
    const Html name = variant.empty() ? "plain" : printable(variant, 40);
    choices += Html(number > 0 ? " · " : "") +
               (variant == pipeline.variant ? name.bold() : linkFor(name, "open", number, palette));
    ++number;
  }
  return {Html("Variant").coloured(theme::faintText(palette)), choices};
}

Html partTable(const DiffusionModel& model, const Checkpoint& checkpoint, const QPalette& palette) {
  constexpr size_t kMostParts = 40;
  std::vector<Html::Row> rows;
  for (size_t number = 0; number < std::min(model.parts.size(), kMostParts); ++number) {
    const Part& part = model.parts[number];
    const Totals totals = checkpoint.totalsOf(part.tensors);
    const bool isListed = !part.prefix.empty();
    const Html extract =
        part.role.empty() || part.role == "ema" ? Html() : linkFor("Extract…", "extract", number, palette);
    const std::string title = asSentence(qt(nounOfRole(part.role))).remove('.').toStdString();
    rows.push_back({title, Html(printable(part.prefix, 40)).coloured(theme::faintText(palette)),
                    part.lineage.matches.empty() ? "" : part.description(),
                    someOf(dtypesOf(part, checkpoint), 2), humanCount(totals.parameters),
                    humanBytes(totals.bytes), extract,
                    isListed ? linkFor("Drop…", "drop", number, palette) : Html()});
  }
  return Html("What is inside").bold().paragraph(0) +
         Html::table({"part", "prefix", "is", "dtypes", "parameters", "size", "", ""}, 4, rows, palette);
}

/// Throws an Error for anything but a PNG, a JPEG or a WebP within the limit.
QImage decodeThumbnail(std::string_view base64, int side) {
  QByteArray bytes = QByteArray::fromBase64(QByteArray::fromStdString(std::string(base64)));
  QBuffer buffer(&bytes);
  QImageReader reader(&buffer);
  if (!isAmong(reader.format().toStdString(), "png jpeg webp") || !reader.size().isValid())
    throw Error("it is no picture that can be read");
  limits::kThumbnailPixels.enforce(int64_t{reader.size().width()} * reader.size().height());
  const QImage image = reader.read();
  if (image.isNull()) throw Error("it is damaged");
  return image.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

}  // namespace

DiffusionPanel::DiffusionPanel(Session& session)
    : session_(session),
      facts_(richLabel()),
      parts_(richLabel()),
      record_(richLabel()),
      decoding_(session.jobs()) {
  facts_->setObjectName("lineage");
  parts_->setObjectName("parts");
  record_->setObjectName("record");
  thumbnail_->setObjectName("thumbnail");
  thumbnail_->setAccessibleName(tr("Thumbnail"));
  thumbnail_->setTextFormat(Qt::PlainText);
  thumbnail_->setWordWrap(true);
  thumbnail_->setFixedWidth(kThumbnailSide);
  for (QLabel* label : {facts_, parts_}) {
    label->setTextInteractionFlags(Qt::TextBrowserInteraction);
    connect(label, &QLabel::linkActivated, this, &DiffusionPanel::follow);
  }
  facts_->setAccessibleName(tr("What it is"));
  parts_->setAccessibleName(tr("Parts"));
  auto* recordRow = new QHBoxLayout;
  recordRow->addWidget(record_, 1, Qt::AlignTop);
  recordRow->addWidget(thumbnail_, 0, Qt::AlignTop);
  QVBoxLayout* column = flushColumn(this);
  column->setSpacing(theme::kMargin);
  column->addWidget(facts_);
  column->addWidget(parts_);
  column->addLayout(recordRow);
}

void DiffusionPanel::display(std::shared_ptr<const Examination> examined) {
  decoding_.abandon();
  examined_ = std::move(examined);
  setVisible(examined_ && examined_->lineage);
  if (isHidden()) return;
  std::vector<Html::Row> facts = captionedRows(lineageSummaryOf(*examined_), palette());
  if (const auto& pipeline = examined_->checkpoint->pipeline; pipeline && pipeline->variants.size() > 1)
    facts.push_back(variantRow(*pipeline, palette()));
  facts_->setText(Html::table({}, 2, facts, palette()).markup());
  facts_->setHidden(facts.empty());

  const auto& model = examined_->diffusion;
  parts_->setVisible(model && model->parts.size() > 1);
  if (model) parts_->setText(partTable(*model, *examined_->checkpoint, palette()).markup());

  const std::vector<SummaryLine>& recorded = examined_->record.lines;
  record_->setText((Html("What its maker recorded").bold().paragraph(0) +
                    Html::table({}, 2, captionedRows(recorded, palette()), palette()))
                       .markup());
  record_->setHidden(recorded.empty() && examined_->record.thumbnail.empty());
  showThumbnail();
}

void DiffusionPanel::showThumbnail() {
  thumbnail_->clear();
  thumbnail_->setHidden(examined_->record.thumbnail.empty());
  if (thumbnail_->isHidden()) return;
  const qreal ratio = devicePixelRatioF();
  decoding_.start([examined = examined_, side = qRound(kThumbnailSide * ratio)](
                      const Work& /*work*/) { return decodeThumbnail(examined->record.thumbnail, side); },
                  [this, ratio](QImage image) {
                    image.setDevicePixelRatio(ratio);
                    thumbnail_->setPixmap(QPixmap::fromImage(std::move(image)));
                  },
                  [this](const JobFailure& failure) {
                    thumbnail_->setText(tr("The thumbnail is not shown: %1").arg(failure.message));
                  });
}

void DiffusionPanel::follow(const QString& link) {
  const size_t number = link.section(' ', 1).toUInt();
  const auto& pipeline = examined_->checkpoint->pipeline;
  if (link.startsWith("open") && pipeline)
    return emit documentWanted(
        session_.open(pathOfVariant(*examined_->checkpoint, pipeline->variants.at(number))));
  const auto& model = examined_->diffusion;
  if (!model) return;
  const Part& part = model->parts.at(number);
  if (link.startsWith("drop")) return emit dropWanted(editsToDrop(part));
  emit extractionWanted(editsToExtract(*model, part));
}

}  // namespace loupe
