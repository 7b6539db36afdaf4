/* The rules that tie a description's lists together. */
#include <stdlib.h>

#include "record/run.h"

static int by_texts(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = strcmp(a->text[0], b->text[0]);

    return order ? order : strcmp(a->text[1], b->text[1]);
}

struct row *gsr_rows_sorted(const struct rows *rows)
{
    size_t size = (rows->count + 1) * sizeof(struct row);

    for (size_t i = 0; i < rows->count; i++)
        for (size_t j = 0; j < COUNT_OF(rows->items->text); j++)
            size += strlen(rows->items[i].text[j]) + 1;
    struct row *sorted = malloc(size);

    if (!sorted)
        return NULL;
    char *room = (char *)(sorted + rows->count);

    for (size_t i = 0; i < rows->count; i++) {
        sorted[i] = rows->items[i];
        for (size_t j = 0; j < COUNT_OF(sorted->text); j++) {
            sorted[i].text[j] = room;
            room = stpcpy(room, rows->items[i].text[j]) + 1;
        }
    }
    qsort(sorted, rows->count, sizeof *sorted, by_texts);
    return sorted;
}

static gpuscope_record_status no_memory(gpuscope_record_error *error)
{
    return gsr_error(error, GPUSCOPE_RECORD_NO_MEMORY, "out of memory while describing the run");
}

static gpuscope_record_status check_unique(const struct rows *rows, const char *what,
                                           gpuscope_record_error *error)
{
    struct row *sorted = gsr_rows_sorted(rows);
    gpuscope_record_status status = sorted ? GPUSCOPE_RECORD_OK : no_memory(error);

    for (size_t i = 1; sorted && i < rows->count && !status; i++)
        if (by_texts(&sorted[i - 1], &sorted[i]) == 0)
            status =
                gsr_error(error, GPUSCOPE_RECORD_INVALID, "the %s `%s%s%s` is given twice", what,
                          sorted[i].text[0], *sorted[i].text[1] ? "/" : "", sorted[i].text[1]);
    free(sorted);
    return status;
}

static gpuscope_record_status check_labels(const struct rows *labels, gpuscope_record_error *error)
{
    for (size_t i = 1; i < labels->count; i++)
        if (!labels->items[i].choice != !labels->items[0].choice)
            return gsr_error(error, GPUSCOPE_RECORD_INVALID,
                             "only one of the labels `%s` and `%s` is classified as GPU or "
                             "CPU-only: classify all labels, or none",
                             labels->items[0].text[0], labels->items[i].text[0]);
    return check_unique(labels, "required label", error);
}

static gpuscope_record_status check_family(const struct row *family, uint64_t members,
                                           gpuscope_record_error *error)
{
    bool is_inactive = family->choice == GPUSCOPE_FAMILY_INACTIVE;

    if (members == 0)
        return gsr_error(error, GPUSCOPE_RECORD_INVALID, "the gradient family `%s` has no member",
                         family->text[0]);
    if (is_inactive ? family->number != 0 : family->number == 0 || family->number > members)
        return gsr_error(error, GPUSCOPE_RECORD_INVALID,
                         "min_present of the gradient family `%s` must be %s", family->text[0],
                         is_inactive ? "0, as it is inactive" : "from 1 to its number of members");
    return GPUSCOPE_RECORD_OK;
}

static gpuscope_record_status check_members(const gpuscope_run *run, gpuscope_record_error *error)
{
    size_t count = run->families.count;
    struct row *families = gsr_rows_sorted(&run->families);
    uint64_t *members = calloc(count + 1, sizeof *members);
    gpuscope_record_status status = GPUSCOPE_RECORD_OK;

    if (!families || !members) {
        status = no_memory(error);
        goto out;
    }
    for (size_t i = 0; i < run->gradients.count && !status; i++) {
        struct row key = {.text = {run->gradients.items[i].text[2], "", ""}};
        const struct row *family = bsearch(&key, families, count, sizeof key, by_texts);

        if (family)
            members[family - families]++;
        else
            status = gsr_error(error, GPUSCOPE_RECORD_INVALID,
                               "the gradient family `%s` has no rule: give one with "
                               "gpuscope_run_plan_family()",
                               key.text[0]);
    }
    for (size_t i = 0; i < count && !status; i++)
        status = check_family(&families[i], members[i], error);
out:
    free(families);
    free(members);
    return status;
}

gpuscope_record_status gpuscope_run_check(const gpuscope_run *run, gpuscope_record_error *error)
{
    if (!run)
        return no_memory(error);
    if (error)
        *error = run->error;
    if (run->error.status)
        return run->error.status;
    if ((run->coverage[GPUSCOPE_EVIDENCE_GRADIENTS] == GPUSCOPE_COVERAGE_COMPLETE) !=
        (run->gradients.count > 0))
        return gsr_error(error, GPUSCOPE_RECORD_INVALID,
                         "the coverage of gradients is complete if and only if there is a "
                         "gradient plan: see gpuscope_run_plan_gradient()");
    gpuscope_record_status status = check_labels(&run->labels, error);

    status = status ? status : check_unique(&run->gradients, "planned gradient", error);
    status = status ? status : check_unique(&run->families, "gradient family", error);
    return status ? status : check_members(run, error);
}
