#pragma once

#include "model/base/json/json_tree.h"
#include "tests/support/conversions.h"

namespace loupe::test {

/// A file of tests/data/prompts, which holds compressed JSON.
JsonTree promptFixture(std::string_view name);

inline constexpr const char* kChatMlTemplate =
    "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

/// A sound conversion of a chat model. Its byte-level BPE has a token for each byte, and merges that show how
/// a text was split. The source splits digits one by one, as llama.cpp's "smollm" does.
Conversion chatConversion();
/// Of the source's template, in tokenizer_config.json.
void setSourceTemplate(Conversion& conversion, const std::string& text);

}  // namespace loupe::test
