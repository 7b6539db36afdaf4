#include "knowledge/collective.h"

#include <math.h>

#include "knowledge/symbol.h"

#define LONGEST_NAME 256

/* A word comes before any that it contains. */
static const struct {
    const char *word;
    enum collective_type type;
} words[] = {
    {"allreduce", ALL_REDUCE},
    {"crossdevicereduce", ALL_REDUCE},
    {"reducescatter", REDUCE_SCATTER},
    {"allgather", ALL_GATHER},
    {"alltoall", ALL_TO_ALL},
    {"broadcast", BROADCAST},
    {"bcast", BROADCAST},
    {"sendrecv", SEND_RECV},
    {"send", POINT_TO_POINT},
    {"recv", POINT_TO_POINT},
    {"gather", GATHER},
    {"scatter", SCATTER},
    {"reduce", REDUCE},
};

/* Keeps the letters alone, in lower case. */
static void simplify(struct slice name, char text[LONGEST_NAME])
{
    size_t size = 0;

    for (size_t i = 0; i < name.size && size + 1 < LONGEST_NAME; i++)
        if (is_word(name.at[i]) && name.at[i] != '_' && !is_digit(name.at[i]))
            text[size++] = (char)(name.at[i] | 0x20);
    text[size] = '\0';
}

enum collective_type collective_of_call(const char *name)
{
    char text[LONGEST_NAME];

    simplify(slice_of(name), text);
    const char *start = text_starts(text, "nccl") ? text + strlen("nccl") : text;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts(start, words[i].word))
            return words[i].type;
    return COLLECTIVE_UNKNOWN;
}

enum collective_type collective_of_kernel(const char *name)
{
    char text[LONGEST_NAME];

    simplify(symbol_function(name), text);
    if (text_starts(text, "deepep") && (strstr(text, "dispatch") || strstr(text, "combine")))
        return ALL_TO_ALL;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(text, words[i].word))
            return words[i].type;
    return COLLECTIVE_UNKNOWN;
}

const char *collective_name(enum collective_type type)
{
    static const char *const names[COLLECTIVE_TYPES] = {
        "Unknown",  "AllReduce", "ReduceScatter", "AllGather", "AllToAll", "Broadcast",
        "SendRecv", "SendRecv",  "Gather",        "Scatter",   "Reduce"};

    return names[type];
}

double collective_bus_factor(enum collective_type type, int64_t ranks)
{
    if (ranks == 1)
        return 0;
    if (type == BROADCAST || type == REDUCE || type == SEND_RECV || type == POINT_TO_POINT)
        return 1;
    return ranks == UNKNOWN ? NAN
                            : (type == ALL_REDUCE ? 2 : 1) * (double)(ranks - 1) / (double)ranks;
}
