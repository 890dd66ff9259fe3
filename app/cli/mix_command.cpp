#include <algorithm>
#include <cmath>
#include <ostream>

#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/answers/mix/mix_text.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"

namespace loupe::cli {
namespace {

/// The last part of each path, or the whole paths if those would not tell them apart.
std::vector<std::string> shortNamesOf(std::span<const std::string> paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const Path normal = Path(path).tidied();
    names.push_back((normal.hasFilename() ? normal : normal.parent()).filename().string());
  }
  if (std::set(names.begin(), names.end()).size() < names.size()) names.assign(paths.begin(), paths.end());
  for (std::string& name : names) name = printable(name);
  return names;
}

void writeMix(const Mix& mix, const MixWords& words, std::ostream& out) {
  JsonWriter json(out);
  json.document([&] {
    json.field("headline", words.headline());
    json.field("weights", mix.shares);
    json.field("leftover", mix.shares.empty() ? std::nullopt : std::optional(mix.leftover));
    json.field("explained", mix.isExplained());
    json.field("uniform", mix.isUniform());
    json.field("too_alike", mix.areParentsTooAlike);
    json.objects("tensors", mix.tensors, [&](const TensorMix& tensor) {
      const bool isFitted = tensor.kind != TensorMix::Kind::NotChecked;
      json.field("name", tensor.side.label());
      json.field("weights", tensor.fit.shares);
      json.field("leftover", isFitted ? std::optional(tensor.fit.leftover()) : std::nullopt);
      json.field("explained", tensor.kind == TensorMix::Kind::Explained);
      json.field("too_alike", isFitted && tensor.areParentsTooAlike);
      json.field("unchecked", unlessEmpty(tensor.obstacle));
    });
  });
}

std::string shareCell(double share) {
  // Adding zero turns -0 into 0.
  return fmt::format("{:.3f}", std::round(1000 * share) / 1000 + 0.0);
}

void printMix(const Mix& mix, std::span<const std::string> parents, std::ostream& out) {
  TextTable table("<" + std::string(parents.size() + 1, '>') + "<");
  TextTable::Row heading{"tensor"};
  heading.insert(heading.end(), parents.begin(), parents.end());
  heading.emplace_back("left over");
  table.add(heading);
  for (const TensorMix& tensor : mix.tensors) {
    TextTable::Row row{tensor.side.label()};
    for (size_t parent = 0; parent < parents.size(); ++parent)
      row.push_back(tensor.areParentsTooAlike ? "" : shareCell(tensor.fit.shares[parent]));
    row.push_back(tensor.kind == TensorMix::Kind::NotChecked ? "" : rounded(tensor.fit.leftover(), 2));
    row.push_back(remarkOn(tensor));
    table.add(row);
  }
  table.print(out);
}

int runMix(Invocation& invocation) {
  const std::vector<std::string>& paths = invocation.arguments().operands();
  const ModelPtr target = invocation.open(paths.front());
  std::vector<ModelPtr> parents;
  for (const std::string& path : std::span(paths).subspan(1)) parents.push_back(invocation.open(path));
  invocation.setSubject(listed(paths, paths.size(), "or"));
  const Mix mix = findMix(target, parents, invocation.work());
  const std::vector<std::string> names = shortNamesOf(std::span(paths).subspan(1));
  const MixWords words = wordsFor(mix, names);
  if (invocation.wantsJson()) {
    writeMix(mix, words, invocation.out());
  } else {
    printMix(mix, names, invocation.out());
    invocation.out() << '\n' << words.headline() << '\n';
  }
  return mix.isExplained() ? 0 : 1;
}

}  // namespace

Command mixCommand() {
  return {"mix",
          "TARGET PARENT PARENT...",
          "Say whether a model is a weighted sum of others, and with which shares",
          {},
          runMix};
}

}  // namespace loupe::cli
