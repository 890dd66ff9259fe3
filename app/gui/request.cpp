#include "app/gui/request.h"

#include <QCommandLineParser>
#include <QDir>
#include <QRegularExpression>
#include <QSysInfo>
#include <QUrl>

#include "app/gui/samples.h"
#include "model/base/io/file_system.h"
#include "model/base/io/system.h"
#include "model/base/tensor/error.h"
#include "model/base/text/quoting.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "model/reading/remote/address.h"

namespace loupe {
namespace {

constexpr auto kTextOptions = std::to_array<std::pair<const char*, std::optional<std::string> Location::*>>(
    {{"tensor", &Location::tensor},
     {"key", &Location::key},
     {"group", &Location::group},
     {"against", &Location::against},
     {"plane", &Location::plane},
     {"at", &Location::index},
     {"base", &Location::base},
     {"merged", &Location::merged},
     {"projector", &Location::projector},
     {"imatrix", &Location::imatrix}});
constexpr std::array kPathOptions{&Location::base, &Location::merged, &Location::projector,
                                  &Location::imatrix};

QString viewNames() {
  return QStringList(kViewTitles.begin(), kViewTitles.end()).join(", ").toLower();
}

void refuseContradictions(const Request& request) {
  const Location& location = request.location;
  if (location.findsMix && location != Location{.findsMix = true})
    throw Error("--mix takes no flag that chooses a place or a view");
  const bool isAboutValues = request.compares || location.tensor || location.needsValues();
  if (location.key && isAboutValues)
    throw Error("--key does not go with --compare, --tensor, --plane or --at");
  if (location.group && (isAboutValues || location.key))
    throw Error("--group does not go with --compare, --key, --tensor or a tensor's views");
  if (location.projector && (!request.compares || location.against))
    throw Error("--projector needs --compare, and does not go with --against");
  if (location.imatrix && !request.compares) throw Error("--imatrix needs --compare");
  if (location.ordersByTime && !request.compares) throw Error("--file-times needs --compare");
  if (location.runsModels && (!request.compares || location.against))
    throw Error("--run needs --compare, and does not go with --against");
  for (const View view : {View::Rules, View::Outputs, View::Diagram})
    if (location.view == view && !request.compares)
      throw Error("--view {} needs --compare", titleOf(view).toLower().toStdString());
  if (location.against && (!request.compares || !location.tensor || location.rawCodes))
    throw Error("--against needs --compare and --tensor, and does not go with --raw-codes");
}

/// QUrl would lose a name that is not UTF-8.
QString fileUrlOf(const Path& path) {
  const std::string encoded = percentEncoded(path.string(), true);
  // A drive is not a host.
  return qt((path.root().starts_with('/') ? "file://" : "file:///") + encoded);
}

std::string pathOfFileUrl(const QString& argument) {
  const QUrl url(argument);
  const std::string path = percentDecoded(url.path(QUrl::FullyEncoded).toStdString());
  const bool isHere = url.host().isEmpty() || url.host() == "localhost" ||
                      url.host().compare(QSysInfo::machineHostName(), Qt::CaseInsensitive) == 0;
  // Only Windows has roots that are drives and shares.
  const auto hasNamedRoot = [](const Path& each) { return each.root().size() > 1; };
  if (url.isValid() && isHere)
    return path.starts_with('/') && hasNamedRoot(path.substr(1)) ? path.substr(1) : path;
  if (std::string shared = "//" + url.host().toStdString() + path; url.isValid() && hasNamedRoot(shared))
    return shared;
  throw Error("{} is not the URL of a file on this computer", printable(argument.toStdString()));
}

}  // namespace

QString pathArgument(const std::string& path) {
  if (isAddress(path)) return qt(printable(path));
  return printable(path) == path ? qt(path) : fileUrlOf(absolutePath(path));
}

QString argumentOf(const std::string& word) {
  if (qt(word).toStdString() == word) return qt(word);
  const size_t value = word.starts_with("--") ? word.find('=') + 1 : 0;
  return qt(word.substr(0, value)) + pathArgument(word.substr(value));
}

std::string pathOf(const QString& argument) {
  if (const std::string address = withSchemeOfHub(argument.trimmed().toStdString()); isAddress(address)) {
    try {
      return normalLocation(address);
    } catch (const Error& error) {
      throw Error("that address cannot be opened: {}", error.what());
    }
  }
  if (argument.startsWith("file:/", Qt::CaseInsensitive)) return pathOfFileUrl(argument);
  // Tidying ".." away could lead elsewhere after a link.
  return absolutePath(argument.toStdString()).string();
}

QString withHomeSpeltOut(const QString& typed) {
  return typed.startsWith("~/") ? QDir::homePath() + typed.mid(1) : typed;
}

void Request::addOptions(QCommandLineParser& parser) {
  parser.addPositionalArgument(
      "PATH", "A file, a shard, an index file or a folder; or hf://ORG/NAME, or a URL.", "[PATH...]");
  parser.addOptions(
      {{"sample", "Open two built-in samples. The start page has more."},
       {"compare", "Compare two PATHs, or line up more against the first."},
       {"mix", "Explain the first PATH as a weighted sum of the others."},
       {"run", "With --compare, also run the models on the built-in passage."},
       {"tensor", "Select this tensor.", "NAME"},
       {"against", "Compare just --tensor of the first PATH with this tensor of the second.", "NAME"},
       {"group", "Select this group of tensors, such as blk.3.", "NAME"},
       {"key", "Select this metadata key.", "NAME"},
       {"view", "Show this view: " + viewNames() + ".", "VIEW"},
       {"plane", "Cut the tensor this way, such as 3,columns,rows.", "PLANE"},
       {"at", "Go to this cell of the tensor, such as 3,70,12.", "INDEX"},
       {"raw-codes", "Show or compare the stored codes of packed weights."},
       {"read-as", "Read arrays whose type NumPy lost as this, such as BF16.", "DTYPE"},
       {"file-times", "With --compare, order folders of activations by the times of their files."},
       {"base", "Fit the LoRA adapter to this model.", "PATH"},
       {"merged", "Check that this model has the adapter merged into it.", "PATH"},
       {"projector", "With --compare, take this projector together with the GGUF model.", "PATH"},
       {"imatrix", "With --compare, weight the errors by this imatrix.", "FILE"}});
}

Request Request::from(const QCommandLineParser& parser) {
  Request request{.compares = parser.isSet("compare") || parser.isSet("mix")};
  for (const QString& argument : parser.positionalArguments())
    request.paths << (Samples::has(argument) ? argument : pathArgument(pathOf(argument)));
  if (parser.isSet("sample") && !request.compares) request.paths << Samples::paths();
  if (parser.isSet("sample") && request.paths.isEmpty()) request.paths = Samples::pair();
  request.location.findsMix = parser.isSet("mix");
  if (request.location.findsMix && request.paths.size() < 3) throw Error("--mix takes three paths or more");
  if (request.compares && request.paths.size() < 2) throw Error("--compare takes two paths or more");
  for (const auto& [name, field] : kTextOptions)
    if (parser.isSet(name)) request.location.*field = parser.value(name).toStdString();
  for (const auto field : kPathOptions)
    if (std::optional<std::string>& path = request.location.*field) path = pathOf(qt(*path));
  request.location.rawCodes = parser.isSet("raw-codes");
  request.location.runsModels = parser.isSet("run");
  request.location.ordersByTime = parser.isSet("file-times");
  if (parser.isSet("read-as")) request.lostTypes = parseLostTypes(parser.value("read-as").toStdString());
  request.location.view = viewTitled(parser.value("view"));
  if (parser.isSet("view") && !request.location.view)
    throw Error("--view takes one of " + viewNames().toStdString());
  refuseContradictions(request);
  Location& location = request.location;
  if ((location.base || location.merged) && !location.view && !location.tensor && !location.key &&
      !location.group)
    location.view = View::Adapter;
  return request;
}

Request Request::from(const QStringList& arguments) {
  QCommandLineParser parser;
  addOptions(parser);
  if (!parser.parse(QStringList{"tensorloupe"} + arguments))
    throw Error(printable(parser.errorText().toStdString()));
  return from(parser);
}

QStringList Request::arguments() const {
  QStringList words;
  if (compares) words << (location.findsMix ? "--mix" : "--compare");
  for (const QString& path : paths) words << pathArgument(path.toStdString());
  for (const auto& [name, field] : kTextOptions) {
    const std::optional<std::string>& value = location.*field;
    const bool isPath = std::ranges::count(kPathOptions, field) > 0;
    if (value) words << QString("--%1=%2").arg(name, isPath ? pathArgument(*value) : qt(printable(*value)));
  }
  if (location.rawCodes) words << "--raw-codes";
  if (location.runsModels) words << "--run";
  if (location.ordersByTime) words << "--file-times";
  if (!lostTypes.empty()) words << "--read-as=" + qt(lostTypesText(lostTypes));
  if (location.view) words << "--view=" + titleOf(*location.view).toLower();
  return words;
}

QString Request::command() const {
  std::vector<std::string> words{"tensorloupe"};
  for (const QString& word : arguments()) words.push_back(word.toStdString());
  return qt(shellCommand(words));
}

}  // namespace loupe
