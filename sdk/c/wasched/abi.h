// What the SDK's own files share.

#ifndef WASCHED_ABI_H
#define WASCHED_ABI_H

#include "wasched.h"

typedef struct { uint8_t code; wasched_texts reasons; } wit_status;

// The strings end with NULL.
wasched_texts wasched_lower_texts(const char *const *strings);

// The call from the host is over. Its memory stays readable for the host, and is taken back by the next allocation.
void wasched_end_call(void);

#endif
