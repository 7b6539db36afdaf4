/* Files of the source tree that the build compiles in: knowledge tables, schemas and the viewer. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include "base/text.h"

/* The content of the file at `path`, such as "knowledge/kernels.yaml"; empty if there is none. */
struct slice embedded_file(const char *path);

#endif
