#include "read/ncu_rules.h"

/* The digits that end at `end`. */
static int64_t number_before(const char *text, const char *end)
{
    const char *start = end;

    while (start > text && is_digit(start[-1]))
        start--;
    return start > text && start[-1] == ' ' ? slice_integer(slice_between(start, end)) : UNKNOWN;
}

void ncu_read_rule(struct ncu *ncu, uint32_t launch, const char *text)
{
    static const struct {
        const char *opening, *closing, *total, *ideal;
    } rules[] = {
        {" excessive sectors (", " sectors)", "memory_l2_theoretical_sectors_global",
         "memory_l2_theoretical_sectors_global_ideal"},
        {" excessive wavefronts (", " wavefronts)", "memory_l1_wavefronts_shared",
         "memory_l1_wavefronts_shared_ideal"},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *opening = strstr(text, rules[i].opening),
                   *closing = opening ? strstr(opening, rules[i].closing) : NULL;
        int64_t excess = closing ? number_before(text, opening) : UNKNOWN,
                total = closing ? number_before(text, closing) : UNKNOWN;

        if (excess < 0 || total <= excess)
            continue;
        ncu_add_number(ncu, launch, ncu_column(ncu, rules[i].total, SLICE("")), (double)total);
        ncu_add_number(ncu, launch, ncu_column(ncu, rules[i].ideal, SLICE("")),
                       (double)(total - excess));
    }
}
