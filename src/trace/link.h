/* The steps of trace_finish() that work on sorted rows. */
#ifndef TRACE_LINK_H
#define TRACE_LINK_H

#include "trace/trace.h"

/* Gives each operation its call, and what the call's kind and arguments say about it. */
void link_ops_to_calls(struct trace *trace);

/* Shortens operations whose recorded duration runs across later work of their own stream. */
void cut_overlong_ops(struct trace *trace);

#endif
