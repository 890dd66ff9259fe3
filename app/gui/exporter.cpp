#include "app/gui/exporter.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QRegularExpression>

#include "app/gui/preferences.h"
#include "model/answers/export/output_file.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"
#include "model/reading/remote/address.h"

namespace loupe {
namespace {

QString filterOf(const ExportFormat& format) {
  return QString("%1 (*.%2)").arg(format.suffix == "npy" ? "NumPy" : format.suffix.toUpper(), format.suffix);
}

/// A tensor's name comes from a file, and must not choose the folder.
QString suggestedName(const ExportOffer& offer) {
  static const QRegularExpression kUnsafe(R"([^\w.]+)", QRegularExpression::UseUnicodePropertiesOption);
  static const QRegularExpression kLeading(R"(^[.-]+)");
  // The first topic is the file, and any second what is selected in it.
  const QStringList topics = topicsAround(offer.owner());
  const QString name =
      (topics.value(1, topics.value(0)).right(60) + ' ' + offer.name().fileLabel.toLower()).trimmed();
  return QString(name).replace(kUnsafe, "-").remove(kLeading);
}

}  // namespace

Exporter::Exporter(Session& session, Preferences& preferences, QWidget& window)
    : session_(session), preferences_(preferences), window_(window) {}

void Exporter::start(const ExportOffer& offer) {
  ExportFormats formats;
  try {
    formats = offer.prepare();
  } catch (const Error& error) {
    return complain(qt(error.what()));
  }
  QStringList filters;
  for (const ExportFormat& format : formats) filters << filterOf(format);
  // Given no folder, the dialog would start in that of the last model that was opened.
  const QString folder = preferences_.exportFolder();
  auto* dialog = new QFileDialog(&window_, tr("Export %1").arg(offer.name().noun),
                                 folder.isEmpty() ? QDir::currentPath() : folder);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters(filters);
  dialog->setDefaultSuffix(formats.front().suffix);
  dialog->selectFile(suggestedName(offer) + '.' + formats.front().suffix);
  const auto filtered = [=] {
    return formats[std::max<qsizetype>(filters.indexOf(dialog->selectedNameFilter()), 0)];
  };
  connect(dialog, &QFileDialog::filterSelected, dialog, [=] { dialog->setDefaultSuffix(filtered().suffix); });
  connect(dialog, &QFileDialog::fileSelected, this, [=, this](const QString& path) {
    const QString suffix = QFileInfo(path).suffix().toLower();
    const auto named = std::ranges::find(formats, suffix, &ExportFormat::suffix);
    if (named != formats.end()) return write(path, *named, true);
    if (QStringList{"csv", "json", "npy", "png", "svg"}.contains(suffix))
      return complain(tr("this is not exported as .%1, only as %2").arg(suffix, filters.join(" or ")));
    // The dialog takes whatever follows a dot for a suffix, and tensors' names are full of dots.
    write(path + '.' + filtered().suffix, filtered(), false);
  });
  dialog->open();
}

bool Exporter::isWriting() const {
  return std::ranges::any_of(writing_, &JobSlot::isBusy);
}

void Exporter::write(const QString& path, const ExportFormat& format, bool mayReplace) {
  const std::string file = path.toStdString();
  const auto isOnServer = [](const Path& each) { return isAddress(each.string()); };
  const bool isUnverified = exportKindOf(format.suffix.toStdString()).holdsValues &&
                            std::ranges::any_of(session_.openFiles(), isOnServer);
  writing_.remove_if(std::not_fn(&JobSlot::isBusy));
  writing_.emplace_back(session_.jobs(), tr("Exporting"))
      .start(
          [file, format, mayReplace, openFiles = session_.openFiles()](const Work& work) {
            if (!mayReplace && localFiles().stamp(file))
              throw Error("{} exists; to replace it, give its whole name", printable(file));
            writeOutputFile(file, exportKindOf(format.suffix.toStdString()), openFiles,
                            [&](std::ostream& out) { format.write(out, work); });
            return QFileInfo(qt(file)).size();
          },
          [this, file, isUnverified](qint64 bytes) {
            preferences_.setExportFolder(QFileInfo(qt(file)).path());
            const QString saved = tr("Saved %1, %2").arg(qt(printable(file)), qt(humanBytes(bytes)));
            emit ended(isUnverified ? tr("%1; %2").arg(saved, kUnverifiedExport) : saved);
          },
          [this](const JobFailure& failure) {
            if (!failure.cancelled) return complain(failure.message);
            emit ended(tr("The export was cancelled"));
          });
}

void Exporter::complain(const QString& cause) {
  auto* box = new QMessageBox(QMessageBox::Warning, tr("Nothing Was Exported"), asSentence(cause),
                              QMessageBox::Close, &window_);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace loupe
