#include <algorithm>
#include <ostream>

#include "app/cli/command.h"
#include "app/cli/text_table.h"
#include "model/answers/memory/memory_need.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/sizes.h"
#include "model/base/text/text.h"

namespace loupe::cli {
namespace {

struct MemoryAnswer {
  int64_t context = 0;
  CacheOptions options;
  MemoryNeed need;
  std::optional<int64_t> available;
  std::optional<ContextFit> fit;
};

DType cacheTypeIn(const Arguments& arguments) {
  const std::string wanted = lowerCase(arguments.text("cache-type").value_or("f16"));
  std::vector<std::string> names;
  for (const DType type : kCacheTypes) {
    names.push_back(lowerCase(traitsOf(type).name));
    if (names.back() == wanted) return type;
  }
  throw UsageError("--cache-type takes " + listed(names, names.size(), "or"));
}

std::optional<int64_t> availableBytesIn(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.text("fit");
  if (!text) return std::nullopt;
  const std::optional<int64_t> bytes = parseLargeBytes(*text);
  if (!bytes) throw UsageError("--fit takes a size, such as 8GiB or 500MB");
  return bytes;
}

void writeMemory(const MemoryAnswer& answer, std::ostream& out) {
  JsonWriter json(out);
  json.document([&] {
    json.field("context", answer.context);
    json.field("cache_type", traitsOf(answer.options.type).name);
    json.field("weights", answer.need.weights);
    json.field("cache", answer.need.cache);
    json.field("total", answer.need.total());
    json.field("reason", unlessEmpty(answer.need.reason));
    json.field("refused", answer.need.isRefused);
    json.field("caveat", unlessEmpty(answer.need.caveat));
    json.objects("parts", answer.need.parts, [&](const CachePart& part) {
      json.field("kind", nameOf(part.kind));
      json.field("layers", part.layers);
      json.field("tokens", part.tokens);
      json.field("bytes", part.bytes);
    });
    if (!answer.available) return;
    json.field("available", answer.available);
    json.field("longest_context", answer.fit ? std::optional(answer.fit->tokens) : std::nullopt);
    json.field("whole_context_fits", answer.fit ? std::optional(answer.fit->isWholeContext) : std::nullopt);
  });
}

std::string sentenceOn(const ContextFit& fit, int64_t available) {
  if (fit.tokens == 0) return fmt::format("No context fits in {}.", humanBytes(available));
  return fmt::format("The longest context that fits in {} is {}{}.", humanBytes(available),
                     plural(fit.tokens, "token"),
                     fit.isWholeContext ? ", which is all that the model takes" : "");
}

void printMemory(const MemoryAnswer& answer, std::ostream& out) {
  const MemoryNeed& need = answer.need;
  TextTable table("<><");
  table.add({"weights", humanBytes(need.weights), ""});
  if (!need.cache) {
    table.print(out);
    out << (need.isRefused ? "\nThere is no such cache: " : "\nThe cache is not known: ") << need.reason
        << ".\n";
    return;
  }
  const std::string asked =
      fmt::format("for {} in {}", plural(answer.context, "token"), traitsOf(answer.options.type).name);
  table.add(
      {"cache", humanBytes(*need.cache), need.parts.empty() ? "llama.cpp keeps none for this model" : asked});
  for (const CachePart& part : need.parts) {
    const std::string length = part.tokens > 0 ? " of " + plural(part.tokens, "token") : "";
    table.add({fmt::format("  {}", nameOf(part.kind)), humanBytes(part.bytes),
               plural(part.layers, "layer") + length});
  }
  table.add({"total", humanBytes(need.total().value_or(0)), ""});
  table.print(out);
  out << '\n';
  if (answer.fit && answer.available) out << sentenceOn(*answer.fit, *answer.available) << '\n';
  if (!need.caveat.empty()) out << need.caveat << '\n';
  out << "This is what llama.cpp allocates for one sequence. Its compute buffers come on top.\n";
}

int runMemory(Invocation& invocation) {
  constexpr int64_t kContextIfUnstated = 4096;
  const Arguments& arguments = invocation.arguments();
  const std::optional<int> context = arguments.count("context", kLongestContext);
  MemoryAnswer answer{.options = {cacheTypeIn(arguments), arguments.has("swa-full")},
                      .available = availableBytesIn(arguments)};
  const CacheLayout layout = cacheLayoutOf(*invocation.open());
  if (answer.available) answer.fit = longestContextIn(*answer.available, layout, answer.options);

  answer.context = layout.trainedContext.value_or(kContextIfUnstated);
  if (answer.fit) answer.context = std::max<int64_t>(answer.fit->tokens, 1);
  if (context) answer.context = *context;
  answer.need = memoryFor(layout, answer.context, answer.options);
  if (invocation.wantsJson())
    writeMemory(answer, invocation.out());
  else
    printMemory(answer, invocation.out());
  return 0;
}

}  // namespace

Command memoryCommand() {
  return {"memory",
          "PATH",
          "Say what llama.cpp allocates for the weights and the cache, and which context fits",
          {{"context", "N", "for N tokens (default: the model's own context, or the longest that fits)"},
           {"cache-type", "TYPE", "the type of the keys and values, such as q8_0 (default: f16)"},
           {"fit", "SIZE", "give the longest context that fits in this much with the weights, such as 8GiB"},
           {"swa-full", "", "let sliding layers keep the whole context, as llama.cpp's flag does"}},
          runMemory};
}

}  // namespace loupe::cli
