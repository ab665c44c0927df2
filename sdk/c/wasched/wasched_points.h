// The extension points. A plugin serves those whose macros it uses, once each, outside any function:
//
//     static wasched_status score(wasched_pod pod, wasched_nodes nodes, int64_t *scores) { ... }
//     WASCHED_SCORE(score)
//
// Include wasched.h.

#ifndef WASCHED_POINTS_H
#define WASCHED_POINTS_H

// The changes to one kind that can help a stuck pod. `updated` lists JSON pointers and ends with NULL, or is NULL.
typedef struct {
  const char *kind;
  bool added, deleted;
  const char *const *updated;
} wasched_interest;

typedef enum { WASCHED_ADDED, WASCHED_UPDATED, WASCHED_DELETED } wasched_action;
typedef struct { const char *kind, *key; wasched_action action; } wasched_change;

#define WASCHED_MAX_SORT_KEY 16

// Anything but success keeps the plugin from loading.
typedef wasched_status wasched_init_fn(wasched_json arguments);
typedef void wasched_close_fn(void);
typedef wasched_status wasched_pod_fn(wasched_pod pod);
// Writes at most WASCHED_MAX_SORT_KEY numbers, and returns how many. The lowest key goes first.
typedef size_t wasched_sort_key_fn(wasched_pod pod, wasched_millis queued_at, int64_t *key);
// `helps` starts as true for each pod.
typedef void wasched_hint_fn(wasched_change change, wasched_pods pods, bool *helps);
// May set `*only` to the names of the only nodes that can fit, ending with NULL.
typedef wasched_status wasched_pre_filter_fn(wasched_pod pod, const char *const **only);
typedef wasched_status wasched_imagine_fn(wasched_pod pod, wasched_pod other, wasched_node node);
// `verdicts` starts as success for each node. Any result but success applies to them all.
typedef wasched_status wasched_filter_fn(wasched_pod pod, wasched_nodes nodes, wasched_status *verdicts);
typedef wasched_status wasched_pre_score_fn(wasched_pod pod, wasched_nodes nodes);
// `scores` starts as 0 for each node, or in normalize-score as its raw score.
typedef wasched_status wasched_score_fn(wasched_pod pod, wasched_nodes nodes, int64_t *scores);
typedef wasched_status wasched_placed_fn(wasched_pod pod, wasched_node node);
typedef void wasched_notify_fn(wasched_pod pod, wasched_node node);

// `close` may be NULL.
#define WASCHED_LIFECYCLE(init, close) \
  WASCHED_EXPORT_("lifecycle", "init", void *, start, const char *json, size_t len) { \
    return wasched_call_init(init, (wasched_text){json, len}); \
  } \
  WASCHED_EXPORT_("lifecycle", "close", void, stop, void) { wasched_call_close(close); }

// Takes a wasched_pod_fn.
#define WASCHED_PRE_ENQUEUE(fn) \
  WASCHED_EXPORT_("pre-enqueue", "pre-enqueue", void *, pre_enqueue, wasched_pod p) { \
    return wasched_call_pod(fn, p); \
  }

#define WASCHED_QUEUE_SORT(fn) \
  WASCHED_EXPORT_("queue-sort", "sort-key", void *, sort_key, wasched_pod p, wasched_millis at) { \
    return wasched_call_sort_key(fn, p, at); \
  }

// `interests` is an array that ends with {0}. `hint` may be NULL, to retry pods after any change of interest.
#define WASCHED_QUEUEING_HINTS(interests, hint) \
  WASCHED_EXPORT_("queueing-hints", "interests", void *, list_interests, void) { \
    return wasched_call_interests(interests); \
  } \
  WASCHED_EXPORT_("queueing-hints", "hint", void *, give_hint, \
                  const char *kind, size_t kind_len, const char *key, size_t key_len, wasched_action action, \
                  const wasched_pod *p, size_t len) { \
    (void)kind_len, (void)key_len; \
    return wasched_call_hint(hint, (wasched_change){kind, key, action}, (wasched_pods){p, len}); \
  }

#define WASCHED_PRE_FILTER(fn) \
  WASCHED_EXPORT_("pre-filter", "pre-filter", void *, pre_filter, wasched_pod p) { \
    return wasched_call_pre_filter(fn, p); \
  }

// Takes two wasched_imagine_fn, which keep the cycle state true while the host imagines other pods on or off a node.
#define WASCHED_PRE_FILTER_EXTENSIONS(add, remove) \
  WASCHED_EXPORT_("pre-filter-extensions", "add-pod", void *, add_pod, \
                  wasched_pod p, wasched_pod o, wasched_node n) { \
    return wasched_call_imagine(add, p, o, n); \
  } \
  WASCHED_EXPORT_("pre-filter-extensions", "remove-pod", void *, remove_pod, \
                  wasched_pod p, wasched_pod o, wasched_node n) { \
    return wasched_call_imagine(remove, p, o, n); \
  }

#define WASCHED_FILTER(fn) \
  WASCHED_EXPORT_("filter", "filter", void *, filter, wasched_pod p, const wasched_node *n, size_t len) { \
    return wasched_call_filter(fn, p, (wasched_nodes){n, len}); \
  }

// Takes a wasched_pod_fn.
#define WASCHED_POST_FILTER(fn) \
  WASCHED_EXPORT_("post-filter", "post-filter", void *, post_filter, wasched_pod p) { \
    return wasched_call_pod(fn, p); \
  }

#define WASCHED_PRE_SCORE(fn) \
  WASCHED_EXPORT_("pre-score", "pre-score", void *, pre_score, wasched_pod p, const wasched_node *n, size_t len) { \
    return wasched_call_pre_score(fn, p, (wasched_nodes){n, len}); \
  }

#define WASCHED_SCORE(fn) \
  WASCHED_EXPORT_("score", "score", void *, score, wasched_pod p, const wasched_node *n, size_t len) { \
    return wasched_call_score(fn, p, (wasched_nodes){n, len}, wasched_alloc(len, sizeof(int64_t))); \
  }

// Takes a wasched_score_fn.
#define WASCHED_NORMALIZE_SCORE(fn) \
  WASCHED_EXPORT_("normalize-score", "normalize-score", void *, normalize_score, \
                  wasched_pod p, const wasched_node *n, size_t len, int64_t *scores, size_t count) { \
    return wasched_call_score(fn, p, (wasched_nodes){n, len < count ? len : count}, scores); \
  }

// Takes a wasched_placed_fn and a wasched_notify_fn, which may be NULL.
#define WASCHED_RESERVE(fn, undo) \
  WASCHED_EXPORT_("reserve", "reserve", void *, reserve, wasched_pod p, wasched_node n) { \
    return wasched_call_placed(fn, p, n); \
  } \
  WASCHED_EXPORT_("reserve", "unreserve", void, unreserve, wasched_pod p, wasched_node n) { \
    wasched_call_notify(undo, p, n); \
  }

// These three take a wasched_placed_fn.
#define WASCHED_PERMIT(fn) \
  WASCHED_EXPORT_("permit", "permit", void *, permit, wasched_pod p, wasched_node n) { \
    return wasched_call_placed(fn, p, n); \
  }

#define WASCHED_PRE_BIND(fn) \
  WASCHED_EXPORT_("pre-bind", "pre-bind", void *, pre_bind, wasched_pod p, wasched_node n) { \
    return wasched_call_placed(fn, p, n); \
  }

#define WASCHED_BIND(fn) \
  WASCHED_EXPORT_("bind", "bind", void *, bind, wasched_pod p, wasched_node n) { \
    return wasched_call_placed(fn, p, n); \
  }

// Takes a wasched_notify_fn.
#define WASCHED_POST_BIND(fn) \
  WASCHED_EXPORT_("post-bind", "post-bind", void, post_bind, wasched_pod p, wasched_node n) { \
    wasched_call_notify(fn, p, n); \
  }

// What follows is only for those macros.

#ifdef __wasm__
#define WASCHED_EXPORT_(point, function, result, id, ...) \
  __attribute__((export_name("wasched:scheduler/" point "@0.1.0#" function))) result wasched_export_##id(__VA_ARGS__)
#else
#define WASCHED_EXPORT_(point, function, result, id, ...) result wasched_export_##id(__VA_ARGS__)
#endif

void *wasched_call_init(wasched_init_fn *init, wasched_text arguments);
void wasched_call_close(wasched_close_fn *close);
void *wasched_call_pod(wasched_pod_fn *fn, wasched_pod pod);
void *wasched_call_sort_key(wasched_sort_key_fn *fn, wasched_pod pod, wasched_millis queued_at);
void *wasched_call_interests(const wasched_interest *interests);
void *wasched_call_hint(wasched_hint_fn *fn, wasched_change change, wasched_pods pods);
void *wasched_call_pre_filter(wasched_pre_filter_fn *fn, wasched_pod pod);
void *wasched_call_imagine(wasched_imagine_fn *fn, wasched_pod pod, wasched_pod other, wasched_node node);
void *wasched_call_filter(wasched_filter_fn *fn, wasched_pod pod, wasched_nodes nodes);
void *wasched_call_pre_score(wasched_pre_score_fn *fn, wasched_pod pod, wasched_nodes nodes);
void *wasched_call_score(wasched_score_fn *fn, wasched_pod pod, wasched_nodes nodes, int64_t *scores);
void *wasched_call_placed(wasched_placed_fn *fn, wasched_pod pod, wasched_node node);
void wasched_call_notify(wasched_notify_fn *fn, wasched_pod pod, wasched_node node);

#endif
