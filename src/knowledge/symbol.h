/* The parts of a C++ kernel name, mangled or not. Other names pass through whole. */
#ifndef KNOWLEDGE_SYMBOL_H
#define KNOWLEDGE_SYMBOL_H

#include "base/text.h"

/* The qualified function name: "ns::add" of "void ns::add<float>(float*)". */
struct slice symbol_function(const char *name);

/* The same with its template arguments: "ns::add<float>". */
struct slice symbol_with_templates(const char *name);

/* The last part of the function name: "add". Profilers filter kernels by this. */
struct slice symbol_base(const char *name);

/* The base without a code object's ".kd": the same however a profiler spells the kernel. */
struct slice symbol_stem(const char *name);

/* The stem and its template arguments, without the blanks, casts and suffixes that demanglers
 * differ in. */
const char *symbol_key(struct arena *arena, const char *name);

/* For a generic wrapper, such as PyTorch's elementwise kernels, the word among its template
 * arguments that says what it does. Otherwise empty. */
struct slice symbol_telling_argument(const char *name);

/* Whether it is such a wrapper, and no word says what it does. */
bool symbol_is_anonymous(const char *name);

/* A name for people: the base, with that word if there is one. */
const char *symbol_short(struct arena *arena, const char *name);

#endif
