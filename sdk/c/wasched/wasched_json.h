// Reads the JSON that the host writes, in place. Every function takes NULL as "no value". Include wasched.h.

#ifndef WASCHED_JSON_H
#define WASCHED_JSON_H

// Each of these leaves `*out` alone and returns false if the value is of another type.
bool wasched_json_string(wasched_json json, const char **out);
bool wasched_json_integer(wasched_json json, int64_t *out);
bool wasched_json_number(wasched_json json, double *out);
bool wasched_json_boolean(wasched_json json, bool *out);

// An object's member, or NULL.
wasched_json wasched_json_member(wasched_json object, const char *name);

// Walks an array or an object. Unless `name` is NULL, it gets each member's name.
//
//     for (wasched_json item = wasched_json_first(list, NULL); item; item = wasched_json_next(item, NULL))
wasched_json wasched_json_first(wasched_json json, const char **name);
wasched_json wasched_json_next(wasched_json item, const char **name);

// One of a plugin's arguments: its name, and the one place for its value.
typedef struct {
  const char *name;
  const char **string;
  int64_t *integer;
  double *number;
  bool *boolean;
  // Anything else.
  wasched_json *json;
} wasched_argument;

// Stores each argument in its place, for the life of the instance. `known` ends with {0}. An unknown argument, or one
// of the wrong type, is an error; one that is left out leaves its place alone.
wasched_status wasched_read_arguments(wasched_json arguments, const wasched_argument *known);

#endif
