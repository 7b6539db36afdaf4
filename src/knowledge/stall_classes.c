#include "knowledge/stall_classes.h"

#include "knowledge/knowledge.h"

struct stall_classes stall_classes_load(struct arena *arena)
{
    const struct node *rule = node_items(document_load(arena, "knowledge/stalls.yaml"), "classes");
    struct stall_classes classes = {0};

    for (; rule; rule = rule->next)
        *VEC_PUSH(arena, &classes) = (struct stall_class){
            node_text(rule, "name"),   node_text(rule, "label"),          node_text(rule, "what"),
            node_text(rule, "advice"), node_member(rule, "busy") != NULL, rule};
    return classes;
}

uint32_t stall_class_of_instruction(const struct stall_classes *classes, const char *text)
{
    uint32_t i = 0;

    while (i + 1 < classes->count &&
           !knowledge_rule_matches(classes->items[i].rule, slice_of(text)))
        i++;
    return i;
}

uint32_t stall_class_of_reason(const struct stall_classes *classes, const char *reason)
{
    for (uint32_t i = 0; i < classes->count; i++)
        for (const struct node *word = node_items(classes->items[i].rule, "reasons"); word;
             word = word->next)
            if (strcmp(word->text, reason) == 0)
                return i;
    return classes->count - 1;
}
