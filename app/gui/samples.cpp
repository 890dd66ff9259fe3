#include "app/gui/samples.h"

#include <QTemporaryDir>

#include "model/tensor/error.h"

namespace loupe {
namespace {

QString nameOf(const QString& path) {
  return path.section(':', 1);
}

}  // namespace

Samples::Samples() = default;
Samples::~Samples() = default;

QStringList Samples::paths() {
  return {"sample:tiny-llama-q4_0.gguf", "sample:tiny-llama.safetensors"};
}

QStringList Samples::pair() {
  return {paths().back(), paths().front()};
}

int64_t Samples::bytesOf(const QString& path) {
  return QFileInfo(":/sample/" + nameOf(path)).size();
}

QString Samples::fileOf(const QString& path) {
  if (!paths().contains(path)) return path;
  if (!folder_) {
    folder_ = std::make_unique<QTemporaryDir>(QDir::temp().filePath("tensorloupe-sample"));
    removals_.emplace_back(folder_->path().toStdString());
    for (const QString& each : paths()) removals_.emplace_back(folder_->filePath(nameOf(each)).toStdString());
  }
  if (!folder_->isValid())
    throw Error("the sample cannot be written to disk: " + folder_->errorString().toStdString());
  QString file = folder_->filePath(nameOf(path));
  if (QFile sample(":/sample/" + nameOf(path)); !QFile::exists(file) && !sample.copy(file))
    throw Error("the sample cannot be written to disk: " + sample.errorString().toStdString());
  return file;
}

QString Samples::pathOf(const QString& file) const {
  for (const QString& path : paths())
    if (folder_ && folder_->isValid() && folder_->filePath(nameOf(path)) == file) return path;
  return file;
}

}  // namespace loupe
