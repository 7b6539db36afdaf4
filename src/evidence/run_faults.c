#include "evidence/run_faults.h"

#include "evidence/derivation.h"

/* Only the first steps of a packet are taken. The rest would cost more, and can fail. */
struct run_faults run_faults_find(struct arena *arena, const struct run_trace *run)
{
    struct arena *scratch = arena_child(arena);
    struct packet packet = {.provenance = &run->provenance};
    struct derivation d = {.arena = scratch, .scratch = scratch, .run = run, .packet = &packet};
    struct strings codes = {0};
    struct run_faults faults = {0};

    derive_links(&d);
    derive_storages(&d);
    derive_health(&d);
    for (uint32_t i = 0; i < packet.health.issues.count; i++) {
        const struct packet_issue *issue = &packet.health.issues.items[i];
        uint32_t row = strings_add(scratch, &codes, slice_of(issue->code));

        if (row >= faults.count)
            *VEC_PUSH(arena, &faults) =
                (struct run_fault){text_copy(arena, slice_of(issue->code)),
                                   text_copy(arena, slice_of(issue->message)), 0, issue->is_error};
        faults.items[row].count++;
    }
    arena_free(scratch);
    return faults;
}
