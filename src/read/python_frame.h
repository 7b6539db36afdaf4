/* Picks the Python frames that a user can act on, out of PyTorch's "file(line): function". */
#ifndef READ_PYTHON_FRAME_H
#define READ_PYTHON_FRAME_H

#include "base/text.h"

/* The frame without the part of its path that could name a user or a machine. Empty for
 * built-ins, and for frames inside PyTorch or Python's own library. */
struct slice python_frame(struct slice frame);

/* The innermost such frame of a stack that is written innermost first, with semicolons. */
struct slice python_stack_top(struct slice stack);

#endif
