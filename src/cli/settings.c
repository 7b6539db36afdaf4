#include "cli/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/common.h"

const char *setting(const char *name)
{
    static const char *const prefixes[] = {"GPUSCOPE_", "PERFXPERT_"};
    const char *value = NULL;
    char variable[64];

    for (size_t i = 0; i < COUNT_OF(prefixes) && !value; i++) {
        snprintf(variable, sizeof variable, "%s%s", prefixes[i], name);
        value = getenv(variable);
    }
    return value && *value ? value : NULL;
}

bool setting_is_on(const char *name)
{
    static const char *const words[] = {"1", "true", "yes", "on"};
    const char *value = setting(name);

    for (size_t i = 0; value && i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}
