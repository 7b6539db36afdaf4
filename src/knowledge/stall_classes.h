/* The classes of knowledge/stalls.yaml, which explains them. */
#ifndef KNOWLEDGE_STALL_CLASSES_H
#define KNOWLEDGE_STALL_CLASSES_H

#include "knowledge/document.h"

struct stall_class {
    const char *name, *label, *what, *advice;
    bool is_busy;
    const struct node *rule;
};

struct stall_classes {
    struct stall_class *items;
    uint32_t count, capacity;
};

struct stall_classes stall_classes_load(struct arena *arena);

/* Each gives an index; that of the last class if no other fits. */
uint32_t stall_class_of_instruction(const struct stall_classes *classes, const char *text);
uint32_t stall_class_of_reason(const struct stall_classes *classes, const char *reason);

#endif
