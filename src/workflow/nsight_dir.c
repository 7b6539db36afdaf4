#include "workflow/nsight_dir.h"

const struct nsight *nsight_dir_load(struct arena *arena, const char *folder,
                                     const struct nsight_run *run, const struct control *control,
                                     struct error *err)
{
    (void)run;
    if (!control_continue(control, err))
        return NULL;
    if (!folder)
        return nsight_empty(arena, NSIGHT_UNAVAILABLE,
                            "no Nsight reports were given; name their folder with --nsight-dir");
    return nsight_empty(arena, NSIGHT_FAILED, "this build does not read Nsight reports");
}
