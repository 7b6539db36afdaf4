/* The report contract's layer B: the same figures under the payload's keys, with nothing hidden. */
#ifndef SECTIONS_PAYLOAD_H
#define SECTIONS_PAYLOAD_H

#include "sections/report.h"

void payload_write(const struct report *report, struct sink *sink);

#endif
