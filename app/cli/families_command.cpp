#include <ostream>

#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/map_file.h"

namespace loupe::cli {
namespace {

struct ListedFamily {
  FamilyFile file;
  std::string fault;
};

int runFamilies(Invocation& invocation) {
  std::vector<ListedFamily> families;
  int exitCode = 0;
  for (const FamilyFile& file : familyFiles()) {
    ListedFamily& family = families.emplace_back(ListedFamily{file});
    try {
      readLanguageFamily(file);
    } catch (const Error& error) {
      family.fault = error.what();
      exitCode = 1;
    }
  }
  if (invocation.wantsJson()) {
    JsonWriter json(invocation.out());
    json.document([&] {
      json.field("folder", userFamilyFolder());
      json.objects("families", families, [&](const ListedFamily& family) {
        json.field("architectures", family.file.architectures());
        json.field("model_types", family.file.modelTypes());
        json.field("path", unlessEmpty(family.file.path));
        json.field("error", unlessEmpty(family.fault));
      });
    });
    return exitCode;
  }
  TextTable table("<<<");
  table.add({"architecture", "model types", "file"});
  for (const auto& [file, fault] : families)
    table.add({printable(joined(file.architectures(), " ")), printable(joined(file.modelTypes(), " ")),
               printable(file.path) + (fault.empty() ? "" : ": " + fault)});
  table.print(invocation.out());
  invocation.out() << "\nYour own family files go in " << printable(userFamilyFolder()) << '\n';
  return exitCode;
}

}  // namespace

Command familiesCommand() {
  return {"families", "", "List the known model families, and check your own family files", {}, runFamilies};
}

}  // namespace loupe::cli
