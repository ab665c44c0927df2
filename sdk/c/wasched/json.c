// The host's JSON is valid, so this only finds its way around. On any other text it still stops at the NUL.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "wasched.h"

static const char *skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

static const char *skip_string(const char *at) {
  for (at++; *at && *at != '"'; at++) {
    if (*at == '\\' && at[1]) at++;
  }
  return *at ? at + 1 : at;
}

// Stops at the comma, colon or bracket after the value.
static const char *skip_value(const char *at) {
  for (size_t depth = 0; *at && (depth || !strchr(",:]}", *at));) {
    if (*at == '[' || *at == '{') depth++;
    if (*at == ']' || *at == '}') depth--;
    at = *at == '"' ? skip_string(at) : at + 1;
  }
  return at;
}

// `at` follows an opening bracket or a comma.
static wasched_json item_at(const char *at, const char **name) {
  at = skip_space(at);
  if (!*at || *at == ']' || *at == '}') return NULL;
  const char *after = *at == '"' ? skip_space(skip_string(at)) : at;
  if (*after != ':') return at;
  if (name) wasched_json_string(at, name);
  return skip_space(after + 1);
}

wasched_json wasched_json_first(wasched_json json, const char **name) {
  return json && (*json == '[' || *json == '{') ? item_at(json + 1, name) : NULL;
}

wasched_json wasched_json_next(wasched_json item, const char **name) {
  const char *after = item ? skip_value(item) : "";
  return *after == ',' ? item_at(after + 1, name) : NULL;
}

wasched_json wasched_json_member(wasched_json object, const char *wanted) {
  const char *name = NULL;
  wasched_json item = wasched_json_first(object, &name);
  while (item && !(name && strcmp(name, wanted) == 0)) item = wasched_json_next(item, &name);
  return item;
}

// `*at` is the `u` of an escape, and is left on its last digit.
static uint32_t read_hex(const char **at) {
  char digits[5] = {0};
  *at += strlen(strncpy(digits, *at + 1, 4));
  return (uint32_t)strtoul(digits, NULL, 16);
}

static char *write_utf8(char *to, uint32_t code) {
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (char)((more ? 0xFF80u >> more : 0) | code >> 6 * more);
  while (more--) *to++ = (char)(0x80 | (code >> 6 * more & 0x3F));
  return to;
}

bool wasched_json_string(wasched_json json, const char **out) {
  static const char escapes[] = "bfnrt", controls[] = "\b\f\n\r\t";
  if (!json || *json != '"') return false;
  char *to = wasched_alloc((size_t)(skip_string(json) - json), 1);
  *out = to;
  for (const char *at = json + 1; *at && *at != '"'; at++) {
    if (*at != '\\' || !at[1]) {
      *to++ = *at;
    } else if (*++at == 'u') {
      uint32_t code = read_hex(&at);
      if (code >> 10 == 0xD800 >> 10 && strncmp(at + 1, "\\u", 2) == 0) {
        at += 2;
        code = 0x10000 + ((code & 0x3FF) << 10 | (read_hex(&at) & 0x3FF));
      }
      to = write_utf8(to, code);
    } else {
      const char *escape = strchr(escapes, *at);
      *to++ = escape ? controls[escape - escapes] : *at;
    }
  }
  return true;
}

bool wasched_json_integer(wasched_json json, int64_t *out) {
  if (!json) return false;
  char *end;
  errno = 0;
  int64_t value = strtoll(json, &end, 10);
  if (errno || end == json || skip_space(end) != skip_value(json)) return false;
  *out = value;
  return true;
}

bool wasched_json_number(wasched_json json, double *out) {
  if (!json || !(*json == '-' || (*json >= '0' && *json <= '9'))) return false;
  *out = strtod(json, NULL);
  return true;
}

bool wasched_json_boolean(wasched_json json, bool *out) {
  if (!json || (*json != 't' && *json != 'f')) return false;
  *out = *json == 't';
  return true;
}

static const char *keep(const char *text, size_t len) {
  const char *copy = strndup(text, len);
  if (!copy) abort();
  return copy;
}

// Returns what was expected, if the value is something else.
static const char *read_argument(const wasched_argument *argument, wasched_json value) {
  if (argument->integer && !wasched_json_integer(value, argument->integer)) return ": expected a whole number";
  if (argument->number && !wasched_json_number(value, argument->number)) return ": expected a number";
  if (argument->boolean && !wasched_json_boolean(value, argument->boolean)) return ": expected true or false";
  if (argument->json) *argument->json = keep(value, (size_t)(skip_value(value) - value));
  if (argument->string) {
    const char *text;
    if (!wasched_json_string(value, &text)) return ": expected a string";
    *argument->string = keep(text, strlen(text));
  }
  return NULL;
}

// wasched_format would bring stdio, and so WASI, into every plugin.
static wasched_status complain(const char *before, const char *name, const char *after) {
  char *message = wasched_alloc(strlen(before) + strlen(name) + strlen(after) + 1, 1);
  stpcpy(stpcpy(stpcpy(message, before), name), after);
  return wasched_error(message);
}

wasched_status wasched_read_arguments(wasched_json arguments, const wasched_argument *known) {
  const char *name = "";
  for (wasched_json value = wasched_json_first(arguments, &name); value; value = wasched_json_next(value, &name)) {
    const wasched_argument *argument = known;
    while (argument->name && strcmp(argument->name, name) != 0) argument++;
    if (!argument->name) return complain("unknown argument \"", name, "\"");
    const char *expected = read_argument(argument, value);
    if (expected) return complain("", name, expected);
  }
  return wasched_success();
}
