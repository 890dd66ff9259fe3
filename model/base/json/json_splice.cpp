#include "model/base/json/json_splice.h"

#include "model/base/json/json_tree.h"
#include "model/base/json/json_writer.h"
#include "model/base/tensor/error.h"

namespace loupe {
namespace {

constexpr std::string_view kJsonBlanks = " \t\r\n";

struct JsonMember {
  std::string key;
  size_t start = 0;
  size_t valueStart = 0;
  size_t end = 0;
};

size_t endOfJsonValue(std::string_view text, size_t at) {
  if (std::string_view("\"[{").find(text[at]) == std::string_view::npos)
    return text.find_first_of(",} \t\r\n", at);
  int depth = 0;
  do {
    if (text[at] == '"')
      for (++at; text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    else if (text[at] == '[' || text[at] == '{')
      ++depth;
    else if (text[at] == ']' || text[at] == '}')
      --depth;
    ++at;
  } while (depth > 0);
  return at;
}

std::vector<JsonMember> membersOfObject(std::string_view text, size_t brace) {
  std::vector<JsonMember> members;
  for (size_t at = brace + 1; text[at = text.find_first_of("\"}", at)] == '"'; at = members.back().end) {
    const size_t keyEnd = endOfJsonValue(text, at);
    const size_t valueStart = text.find_first_not_of(kJsonBlanks, text.find(':', keyEnd) + 1);
    const JsonTree key = JsonTree::parse(fmt::format("{{{}:0}}", text.substr(at, keyEnd - at)), "a key");
    members.push_back({key.items.front().key, at, valueStart, endOfJsonValue(text, valueStart)});
  }
  return members;
}

/// The object that a path's last key is in, or would be.
struct JsonPlace {
  size_t brace = 0;
  std::vector<JsonMember> members;
  /// Of two with one key, the last counts.
  std::optional<size_t> found;
};

std::optional<JsonPlace> placeInJson(std::string_view text, JsonPath path, size_t brace) {
  if (text[brace] != '{') return std::nullopt;
  JsonPlace place{brace, membersOfObject(text, brace)};
  for (size_t i = 0; i < place.members.size(); ++i)
    if (place.members[i].key == path.front()) place.found = i;
  if (path.size() == 1) return place;
  return place.found ? placeInJson(text, path.subspan(1), place.members[*place.found].valueStart)
                     : std::nullopt;
}

}  // namespace

std::optional<std::string_view> jsonAt(std::string_view text, JsonPath path) {
  const auto place = placeInJson(text, path, text.find('{'));
  if (!place || !place->found) return std::nullopt;
  const JsonMember& member = place->members[*place->found];
  return text.substr(member.valueStart, member.end - member.valueStart);
}

std::string withJsonAt(std::string text, JsonPath path, const std::optional<std::string>& value) {
  const JsonPlace place = placeInJson(text, path, text.find('{')).value_or(JsonPlace{std::string::npos});
  expect(place.brace != std::string::npos, "an object around the value");
  const std::vector<JsonMember>& members = place.members;
  if (!place.found) {
    if (!value) return text;
    const std::string member = fmt::format("{}: {}", jsonText(path.back()), *value);
    if (members.empty()) return text.insert(place.brace + 1, member);
    const std::string indent = text.substr(place.brace + 1, members.front().start - place.brace - 1);
    return text.insert(members.back().end, fmt::format(",{}{}", indent, member));
  }
  const size_t number = *place.found;
  const JsonMember& member = members[number];
  if (value) return text.replace(member.valueStart, member.end - member.valueStart, *value);
  // One comma goes with it.
  const size_t from = number > 0 ? members[number - 1].end : member.start;
  const size_t to = number == 0 && members.size() > 1 ? members[1].start : member.end;
  return withJsonAt(text.erase(from, to - from), path, value);
}

}  // namespace loupe
