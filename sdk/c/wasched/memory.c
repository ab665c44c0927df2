// An arena that holds all that crosses in one call from the host, so that a plugin has nothing to free.

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

enum { ALIGNMENT = 16, FIRST_BLOCK = 32 << 10 };

typedef struct block {
  struct block *previous;
  size_t size, used;
  _Alignas(ALIGNMENT) char bytes[];
} block;

static block *newest;
static bool call_ended;

void wasched_end_call(void) { call_ended = true; }

static void drop_newest(void) {
  block *previous = newest->previous;
  free(newest);
  newest = previous;
}

// Keeps only the newest block, which is the largest, so that a steady load soon stops calling malloc.
static void start_over(void) {
  call_ended = false;
  if (!newest) return;
  block *kept = newest;
  for (newest = kept->previous; newest;) drop_newest();
  *kept = (block){NULL, kept->size, 0};
  newest = kept;
}

static char *take(size_t size) {
  if (call_ended) start_over();
  if (size > SIZE_MAX / 4) abort();
  size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (!newest || size > newest->size - newest->used) {
    size_t capacity = size + (newest ? newest->size + newest->size / 2 : FIRST_BLOCK);
    block *added = malloc(sizeof(block) + capacity);
    if (!added) abort();
    *added = (block){newest, capacity, 0};
    newest = added;
  }
  newest->used += size;
  return newest->bytes + newest->used - size;
}

void *wasched_alloc(size_t count, size_t size) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total)) abort();
  return memset(take(total), 0, total);
}

void *wasched_mark(void) { return take(0); }

void wasched_release(void *mark) {
  while ((uintptr_t)mark - (uintptr_t)newest->bytes > newest->used) drop_newest();
  newest->used = (uintptr_t)mark - (uintptr_t)newest->bytes;
}

const char *wasched_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = wasched_alloc(size + 1, 1);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

// The host asks here for the memory of each list and string. It knows each size ahead, so it never resizes. The byte
// after is what makes its strings C strings.
__attribute__((export_name("cabi_realloc")))
void *wasched_allocate_for_host(void *old, size_t old_size, size_t alignment, size_t size) {
  (void)old, (void)old_size, (void)alignment;
  char *bytes = take(size + 1);
  bytes[size] = '\0';
  return bytes;
}

// The WASI adapter, which printf needs, keeps what it asks for.
__attribute__((export_name("cabi_realloc_adapter")))
void *wasched_allocate_for_adapter(void *old, size_t old_size, size_t alignment, size_t size) {
  (void)old_size, (void)alignment;
  void *bytes = realloc(old, size);
  if (!bytes) abort();
  return bytes;
}
