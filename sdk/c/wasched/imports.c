// The host's functions. On wasm32 a C struct is laid out as the WIT record of the same fields is, so most answers are
// returned as the host wrote them.

#include <string.h>

#include "abi.h"

#define IMPORT(interface, function) \
  __attribute__((import_module("wasched:scheduler/" interface "@0.1.0"), import_name(function)))

#define TEXT(string) (string), strlen(string)
#define ITEMS(list) (list).at, (list).len

// Calls an import, whose last parameter is the place for its answer.
#define ASK(type, import, ...) \
  __extension__({ \
    type answer_; \
    import(__VA_ARGS__ __VA_OPT__(, ) &answer_); \
    answer_; \
  })

typedef struct { bool some; uint32_t id; } maybe_id;
// An option of a string or of bytes.
typedef struct { bool some; wasched_text text; } maybe_text;

static bool lift_id(maybe_id answer, uint32_t *id) {
  if (answer.some) *id = answer.id;
  return answer.some;
}

static const char *lift_text(maybe_text answer) { return answer.some ? answer.text.at : NULL; }

static wasched_bytes lift_bytes(maybe_text answer) {
  return answer.some ? (wasched_bytes){answer.text.at, answer.text.len} : (wasched_bytes){NULL, 0};
}

static wasched_status lift_status(wit_status status) {
  size_t size = 1;
  for (size_t i = 0; i < status.reasons.len; i++) size += status.reasons.at[i].len + 2;
  char *reason = wasched_alloc(size, 1), *end = reason;
  for (size_t i = 0; i < status.reasons.len; i++) end = stpcpy(stpcpy(end, i ? ", " : ""), status.reasons.at[i].at);
  return (wasched_status){status.code, status.reasons.len ? reason : NULL, 0};
}

IMPORT("host", "plugin-name") void host_plugin_name(void *);
const char *wasched_plugin_name(void) { return ASK(wasched_text, host_plugin_name).at; }

IMPORT("host", "profile-name") void host_profile_name(void *);
const char *wasched_profile_name(void) { return ASK(wasched_text, host_profile_name).at; }

IMPORT("host", "now") wasched_millis host_now(void);
wasched_millis wasched_now(void) { return host_now(); }

IMPORT("host", "random") uint64_t host_random(void);
uint64_t wasched_random(void) { return host_random(); }

IMPORT("host", "log") void host_log(wasched_level, const char *, size_t);
void wasched_log(wasched_level level, const char *message) { host_log(level, TEXT(message)); }

IMPORT("nodes", "allocatable") void nodes_allocatable(const char *, size_t, const wasched_node *, size_t, void *);
const int64_t *wasched_nodes_allocatable(wasched_nodes nodes, const char *resource) {
  return ASK(wasched_bytes, nodes_allocatable, TEXT(resource), ITEMS(nodes)).at;
}

IMPORT("nodes", "requested") void nodes_requested(const char *, size_t, const wasched_node *, size_t, void *);
const int64_t *wasched_nodes_requested(wasched_nodes nodes, const char *resource) {
  return ASK(wasched_bytes, nodes_requested, TEXT(resource), ITEMS(nodes)).at;
}

IMPORT("nodes", "nonzero-requested")
void nodes_nonzero_requested(const char *, size_t, const wasched_node *, size_t, void *);
const int64_t *wasched_nodes_nonzero_requested(wasched_nodes nodes, const char *resource) {
  return ASK(wasched_bytes, nodes_nonzero_requested, TEXT(resource), ITEMS(nodes)).at;
}

IMPORT("nodes", "label") void nodes_label(const char *, size_t, const wasched_node *, size_t, void *);
const wasched_symbol *wasched_nodes_label(wasched_nodes nodes, const char *key) {
  return ASK(wasched_bytes, nodes_label, TEXT(key), ITEMS(nodes)).at;
}

IMPORT("nodes", "image-size") void nodes_image_size(const char *, size_t, const wasched_node *, size_t, void *);
const int64_t *wasched_nodes_image_size(wasched_nodes nodes, const char *image) {
  return ASK(wasched_bytes, nodes_image_size, TEXT(image), ITEMS(nodes)).at;
}

IMPORT("nodes", "taint-sets") void nodes_taint_sets(const wasched_node *, size_t, void *);
const wasched_taint_set *wasched_nodes_taint_sets(wasched_nodes nodes) {
  return ASK(wasched_bytes, nodes_taint_sets, ITEMS(nodes)).at;
}

IMPORT("nodes", "unschedulable") void nodes_unschedulable(const wasched_node *, size_t, void *);
const bool *wasched_nodes_unschedulable(wasched_nodes nodes) {
  return ASK(wasched_bytes, nodes_unschedulable, ITEMS(nodes)).at;
}

#define UNKNOWN_SYMBOL UINT32_MAX

IMPORT("nodes", "find-symbol") wasched_symbol nodes_find_symbol(const char *, size_t);
wasched_symbol wasched_symbol_of(const char *text) {
  wasched_symbol symbol = nodes_find_symbol(TEXT(text));
  return symbol ? symbol : UNKNOWN_SYMBOL;
}

IMPORT("nodes", "symbol-text") void nodes_symbol_text(wasched_symbol, void *);
const char *wasched_symbol_text(wasched_symbol symbol) {
  return symbol && symbol != UNKNOWN_SYMBOL ? ASK(wasched_text, nodes_symbol_text, symbol).at : NULL;
}

IMPORT("nodes", "taints") void nodes_taints(wasched_taint_set, void *);
wasched_taints wasched_taints_of(wasched_taint_set set) {
  return set ? ASK(wasched_taints, nodes_taints, set) : (wasched_taints){NULL, 0};
}

IMPORT("nodes", "image-holders") uint32_t nodes_image_holders(const char *, size_t);
uint32_t wasched_image_holders(const char *image) { return nodes_image_holders(TEXT(image)); }

IMPORT("nodes", "all") void nodes_all(void *);
wasched_nodes wasched_nodes_all(void) { return ASK(wasched_nodes, nodes_all); }

IMPORT("nodes", "count") uint32_t nodes_count(void);
uint32_t wasched_nodes_count(void) { return nodes_count(); }

IMPORT("nodes", "revision") uint64_t nodes_revision(void);
uint64_t wasched_nodes_revision(void) { return nodes_revision(); }

IMPORT("nodes", "find") void nodes_find(const char *, size_t, void *);
bool wasched_node_find(const char *name, wasched_node *node) {
  return lift_id(ASK(maybe_id, nodes_find, TEXT(name)), node);
}

IMPORT("nodes", "name") void nodes_name(wasched_node, void *);
const char *wasched_node_name(wasched_node node) { return ASK(wasched_text, nodes_name, node).at; }

IMPORT("nodes", "labels") void nodes_labels(wasched_node, void *);
wasched_labels wasched_node_labels(wasched_node node) { return ASK(wasched_labels, nodes_labels, node); }

IMPORT("nodes", "field") void nodes_field(wasched_node, const char *, size_t, void *);
wasched_json wasched_node_field(wasched_node node, const char *pointer) {
  return lift_text(ASK(maybe_text, nodes_field, node, TEXT(pointer)));
}

IMPORT("nodes", "pods") void nodes_pods(wasched_node, void *);
wasched_pods wasched_node_pods(wasched_node node) { return ASK(wasched_pods, nodes_pods, node); }

IMPORT("pods", "find") void pods_find(const char *, size_t, void *);
bool wasched_pod_find(const char *key, wasched_pod *pod) { return lift_id(ASK(maybe_id, pods_find, TEXT(key)), pod); }

IMPORT("pods", "name") void pods_name(wasched_pod, void *);
const char *wasched_pod_name(wasched_pod pod) { return ASK(wasched_text, pods_name, pod).at; }

IMPORT("pods", "namespace") void pods_namespace(wasched_pod, void *);
const char *wasched_pod_namespace(wasched_pod pod) { return ASK(wasched_text, pods_namespace, pod).at; }

IMPORT("pods", "uid") void pods_uid(wasched_pod, void *);
const char *wasched_pod_uid(wasched_pod pod) { return ASK(wasched_text, pods_uid, pod).at; }

IMPORT("pods", "label") void pods_label(wasched_pod, const char *, size_t, void *);
const char *wasched_pod_label(wasched_pod pod, const char *key) {
  return lift_text(ASK(maybe_text, pods_label, pod, TEXT(key)));
}

IMPORT("pods", "priority") int32_t pods_priority(wasched_pod);
int32_t wasched_pod_priority(wasched_pod pod) { return pods_priority(pod); }

IMPORT("pods", "node") void pods_node(wasched_pod, void *);
bool wasched_pod_node(wasched_pod pod, wasched_node *node) { return lift_id(ASK(maybe_id, pods_node, pod), node); }

IMPORT("pods", "field") void pods_field(wasched_pod, const char *, size_t, void *);
wasched_json wasched_pod_field(wasched_pod pod, const char *pointer) {
  return lift_text(ASK(maybe_text, pods_field, pod, TEXT(pointer)));
}

IMPORT("pods", "labels") void pods_labels(wasched_pod, void *);
wasched_labels wasched_pod_labels(wasched_pod pod) { return ASK(wasched_labels, pods_labels, pod); }

IMPORT("pods", "requests") void pods_requests(wasched_pod, void *);
wasched_amounts wasched_pod_requests(wasched_pod pod) { return ASK(wasched_amounts, pods_requests, pod); }

IMPORT("pods", "nonzero-requests") void pods_nonzero_requests(wasched_pod, void *);
wasched_amounts wasched_pod_nonzero_requests(wasched_pod pod) {
  return ASK(wasched_amounts, pods_nonzero_requests, pod);
}

IMPORT("pods", "images") void pods_images(wasched_pod, void *);
wasched_texts wasched_pod_images(wasched_pod pod) { return ASK(wasched_texts, pods_images, pod); }

IMPORT("pods", "host-ports") void pods_host_ports(wasched_pod, void *);
wasched_host_ports wasched_pod_host_ports(wasched_pod pod) { return ASK(wasched_host_ports, pods_host_ports, pod); }

int64_t wasched_amount_of(wasched_amounts amounts, const char *resource) {
  for (size_t i = 0; i < amounts.len; i++) {
    if (strcmp(amounts.at[i].resource.at, resource) == 0) return amounts.at[i].value;
  }
  return 0;
}

IMPORT("pods", "first-alike") void pods_first_alike(const wasched_text *, size_t, const wasched_pod *, size_t, void *);
const uint32_t *wasched_pods_first_alike(wasched_pods pods, const char *const *pointers) {
  const wasched_texts texts = wasched_lower_texts(pointers);
  return ASK(wasched_bytes, pods_first_alike, ITEMS(texts), ITEMS(pods)).at;
}

IMPORT("pods", "changes") void pods_changes(uint64_t, void *);
wasched_pod_page wasched_pod_changes(uint64_t cursor) { return ASK(wasched_pod_page, pods_changes, cursor); }

IMPORT("objects", "changes") void objects_changes(const char *, size_t, uint64_t, void *);
wasched_object_page wasched_object_changes(const char *kind, uint64_t cursor) {
  return ASK(wasched_object_page, objects_changes, TEXT(kind), cursor);
}

IMPORT("objects", "field") void objects_field(const char *, size_t, const char *, size_t, const char *, size_t, void *);
wasched_json wasched_object_field(const char *kind, const char *key, const char *pointer) {
  return lift_text(ASK(maybe_text, objects_field, TEXT(kind), TEXT(key), TEXT(pointer)));
}

IMPORT("objects", "stored-field")
void objects_stored_field(const char *, size_t, const char *, size_t, const char *, size_t, void *);
wasched_json wasched_object_stored_field(const char *kind, const char *key, const char *pointer) {
  return lift_text(ASK(maybe_text, objects_stored_field, TEXT(kind), TEXT(key), TEXT(pointer)));
}

IMPORT("changed", "before") void changed_before(const char *, size_t, void *);
wasched_json wasched_changed_before(const char *pointer) {
  return lift_text(ASK(maybe_text, changed_before, TEXT(pointer)));
}

IMPORT("changed", "after") void changed_after(const char *, size_t, void *);
wasched_json wasched_changed_after(const char *pointer) {
  return lift_text(ASK(maybe_text, changed_after, TEXT(pointer)));
}

IMPORT("cycle-state", "get") void cycle_state_get(const char *, size_t, void *);
wasched_bytes wasched_cycle_get(const char *key) { return lift_bytes(ASK(maybe_text, cycle_state_get, TEXT(key))); }

IMPORT("cycle-state", "set") uint64_t cycle_state_set(const char *, size_t, const void *, size_t);
uint64_t wasched_cycle_set(const char *key, const void *value, size_t size) {
  return cycle_state_set(TEXT(key), value, size);
}

IMPORT("cycle-state", "remove") void cycle_state_remove(const char *, size_t);
void wasched_cycle_remove(const char *key) { cycle_state_remove(TEXT(key)); }

IMPORT("cycle-state", "stamp") uint64_t cycle_state_stamp(const char *, size_t);
uint64_t wasched_cycle_stamp(const char *key) { return cycle_state_stamp(TEXT(key)); }

IMPORT("cycle-state", "publish") void cycle_state_publish(const char *, size_t);
void wasched_cycle_publish(const char *key) { cycle_state_publish(TEXT(key)); }

IMPORT("cycle-state", "get-published")
void cycle_state_get_published(const char *, size_t, const char *, size_t, void *);
wasched_bytes wasched_cycle_get_published(const char *plugin, const char *key) {
  return lift_bytes(ASK(maybe_text, cycle_state_get_published, TEXT(plugin), TEXT(key)));
}

IMPORT("store", "get") void store_get(const char *, size_t, void *);
wasched_bytes wasched_store_get(const char *key) { return lift_bytes(ASK(maybe_text, store_get, TEXT(key))); }

IMPORT("store", "set") void store_set(const char *, size_t, const void *, size_t);
void wasched_store_set(const char *key, const void *value, size_t size) { store_set(TEXT(key), value, size); }

IMPORT("store", "remove") void store_remove(const char *, size_t);
void wasched_store_remove(const char *key) { store_remove(TEXT(key)); }

IMPORT("store", "keys") void store_keys(const char *, size_t, void *);
wasched_texts wasched_store_keys(const char *prefix) { return ASK(wasched_texts, store_keys, TEXT(prefix)); }

IMPORT("waiting-pods", "all") void waiting_pods_all(void *);
wasched_pods wasched_waiting_pods(void) { return ASK(wasched_pods, waiting_pods_all); }

IMPORT("waiting-pods", "pending-plugins") void waiting_pods_pending_plugins(wasched_pod, void *);
wasched_texts wasched_pending_plugins(wasched_pod pod) { return ASK(wasched_texts, waiting_pods_pending_plugins, pod); }

IMPORT("waiting-pods", "allow") void waiting_pods_allow(wasched_pod, const char *, size_t);
void wasched_allow(wasched_pod pod, const char *plugin) { waiting_pods_allow(pod, TEXT(plugin)); }

IMPORT("waiting-pods", "reject") void waiting_pods_reject(wasched_pod, const char *, size_t);
void wasched_reject(wasched_pod pod, const char *message) { waiting_pods_reject(pod, TEXT(message)); }

IMPORT("queue", "activate") void queue_activate(const wasched_pod *, size_t);
void wasched_activate(wasched_pods pods) { queue_activate(ITEMS(pods)); }

IMPORT("nominations", "of-pod") void nominations_of_pod(wasched_pod, void *);
bool wasched_nomination(wasched_pod pod, wasched_node *node) {
  return lift_id(ASK(maybe_id, nominations_of_pod, pod), node);
}

IMPORT("nominations", "on-node") void nominations_on_node(wasched_node, void *);
wasched_pods wasched_nominated_pods(wasched_node node) { return ASK(wasched_pods, nominations_on_node, node); }

IMPORT("nominations", "set") void nominations_set(wasched_pod, bool, wasched_node);
void wasched_nominate(wasched_pod pod, const wasched_node *node) {
  nominations_set(pod, node != NULL, node ? *node : 0);
}

IMPORT("rejections", "nodes-with") void rejections_nodes_with(wasched_code, void *);
wasched_nodes wasched_rejected_nodes(wasched_code code) { return ASK(wasched_nodes, rejections_nodes_with, code); }

IMPORT("rejections", "of-node") void rejections_of_node(wasched_node, void *);
bool wasched_rejection(wasched_node node, const char **plugin, wasched_status *status) {
  struct { bool some; wasched_text plugin; wit_status status; } answer;
  rejections_of_node(node, &answer);
  if (!answer.some) return false;
  *plugin = answer.plugin.at;
  *status = lift_status(answer.status);
  return true;
}

IMPORT("what-if", "filter")
void what_if_filter(wasched_node, const wasched_pod *, size_t, const wasched_pod *, size_t, void *);
wasched_status wasched_what_if(wasched_node node, wasched_pods removed, wasched_pods added) {
  return lift_status(ASK(wit_status, what_if_filter, node, ITEMS(removed), ITEMS(added)));
}

IMPORT("extenders", "review-preemption") void extenders_review_preemption(const wasched_candidate *, size_t, void *);
wasched_status wasched_review_preemption(wasched_candidates *candidates) {
  struct { bool failed; union { wasched_candidates candidates; wasched_text message; }; } answer;
  extenders_review_preemption(ITEMS(*candidates), &answer);
  if (answer.failed) return wasched_error(answer.message.at);
  *candidates = answer.candidates;
  return wasched_success();
}

IMPORT("events", "emit")
void events_emit(wasched_pod, bool, const char *, size_t, const char *, size_t, const char *, size_t, bool, uint32_t);
void wasched_emit(wasched_pod pod, wasched_event event) {
  const char *note = event.note ? event.note : "";
  wasched_pod related = event.related ? *event.related : 0;
  events_emit(pod, event.warning, TEXT(event.reason), TEXT(event.action), TEXT(note), event.related != NULL, related);
}

IMPORT("writes", "bind") wasched_ticket writes_bind(wasched_pod, wasched_node);
wasched_ticket wasched_bind_pod(wasched_pod pod, wasched_node node) { return writes_bind(pod, node); }

IMPORT("writes", "evict") wasched_ticket writes_evict(wasched_pod, const char *, size_t, const char *, size_t);
wasched_ticket wasched_evict(wasched_pod pod, const char *reason, const char *message) {
  return writes_evict(pod, TEXT(reason), TEXT(message));
}

IMPORT("writes", "patch") wasched_ticket writes_patch(const char *, size_t, const char *, size_t, const char *, size_t);
wasched_ticket wasched_patch(const char *kind, const char *key, const char *merge_patch) {
  return writes_patch(TEXT(kind), TEXT(key), TEXT(merge_patch));
}

IMPORT("writes", "assume") void writes_assume(const char *, size_t, const char *, size_t, const char *, size_t);
void wasched_assume(const char *kind, const char *key, const char *merge_patch) {
  writes_assume(TEXT(kind), TEXT(key), TEXT(merge_patch));
}

IMPORT("writes", "poll") void writes_poll(wasched_ticket, void *);
wasched_outcome wasched_poll(wasched_ticket ticket, const char **detail) {
  struct { uint8_t outcome; union { maybe_text object; wasched_text message; }; } answer;
  writes_poll(ticket, &answer);
  if (detail) {
    bool has_message = answer.outcome == WASCHED_WRITE_CONFLICT || answer.outcome == WASCHED_WRITE_FAILED;
    *detail = has_message ? answer.message.at : answer.outcome == WASCHED_WRITE_DONE ? lift_text(answer.object) : NULL;
  }
  return answer.outcome;
}
